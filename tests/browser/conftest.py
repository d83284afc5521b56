"""Fixtures for browser tests. One server and one Chromium serve the whole session.

    def test_typing_shows_tokens(app):           # also: dark_app, themed_app (runs in both themes)
        app.open("compare").pick("unigram", "b").type("Héllo")
        expect(app.main).to_contain_text("…")

See `harness.App` for what a visitor can do. A test fails if its page shows a Streamlit exception, logs a
console error, or tries to reach anything but the server.
"""

import contextlib

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.harness import App, launch, serve


@pytest.fixture(scope="session")
def server():
    with serve() as url:
        yield url


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright, contextlib.closing(launch(playwright)) as chromium:
        yield chromium


@pytest.fixture
def visit(browser, request):
    """Return a function that makes visitors: `visit(theme="dark")`, or `visit(url)` for another server."""
    with contextlib.ExitStack() as visitors:

        def new(url=None, **options):
            visitor = App(browser, url or request.getfixturevalue("server"), **options)
            return visitors.enter_context(contextlib.closing(visitor))

        yield new


@pytest.fixture
def app(server, visit):
    return visit()


@pytest.fixture
def dark_app(server, visit):
    return visit(theme="dark")


@pytest.fixture(params=["light", "dark"])
def themed_app(server, visit, request):
    return visit(theme=request.param)
