"""Checks that apply to every section of every page."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from tokviz.ui.shell.navigation import PAGES

each_page = pytest.mark.parametrize("page", [spec.name for spec in PAGES])


@each_page
@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 640)])
def test_axe_finds_nothing_and_nothing_sticks_out(visit, page, theme, width):
    app = visit(theme=theme, size=(width, 720)).open(page)
    for title in app.each_section():
        found = Axe().run(app.page).response["violations"]
        assert [(each["id"], each["nodes"][0]["html"]) for each in found] == [], title
        assert app.main.evaluate("main => main.scrollWidth - main.clientWidth") == 0, title


@each_page
def test_an_empty_text_is_no_error(app, page):
    app.open().type("").goto(page.title())
    for title in app.each_section():
        if app.editor.count():
            app.type("")
        assert not app.main.locator(".tv-error").all_inner_texts(), title


@pytest.mark.parametrize("page", ["Pipeline", "Compare", "Mismatch", "Vocabulary"])
def test_a_file_that_does_not_load_leads_to_the_check_page(app, page):
    app.open().pick("bpe-broken").goto(page)
    app.main.get_by_role("button", name="Check").click()
    app.main.get_by_role("button", name="Open the repaired copy").wait_for()
