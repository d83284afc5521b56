"""Runs the app's pages without a browser. JS components are not run: set their text through the workspace.

at = open_page("compare", text="Héllo", b="unigram")
at.toggle(key="option-paired").set_value(True).run()
assert not at.exception and "tokens" in shown_text(at)
"""

import html
import json
import re

from streamlit.testing.v1 import AppTest

from tests.support import ROOT
from tokviz.formats.share import PARAMETER, unpack
from tokviz.ui.session.startup import starting_workspace
from tokviz.ui.session.visit import Visit


def _script(folder):
    from pathlib import Path

    from tokviz.ui.shell import navigation

    navigation.run(Path(folder))


def open_page(page=None, *, folder=ROOT / "pages", **fields):
    """Run a page for a new visitor whose workspace has these fields."""
    at = AppTest.from_function(_script, args=(str(folder),), default_timeout=120)
    space, _ = starting_workspace()
    for name, value in fields.items():
        assert hasattr(space, name), name
        setattr(space, name, value)
    at.session_state["workspace"] = space
    at.run()
    if page and visit_of(at).page != page:
        at.switch_page(str(folder / f"{page}.py")).run()
    assert not at.exception, at.exception
    return at


def open_link(code):
    """Open a share link as a new visitor."""
    at = AppTest.from_function(_script, args=(str(ROOT / "pages"),), default_timeout=120)
    at.query_params[PARAMETER] = code
    assert not at.run().exception, at.exception
    return at


def share_link(at):
    """Open the Share panel, and return the content of its link."""
    at.session_state["share-panel"] = True
    address = next(view["address"] for view in view_payloads(at.run()) if "address" in view)
    return unpack(address.partition(f"?{PARAMETER}=")[2])


def workspace_of(at):
    return at.session_state["workspace"]


def visit_of(at):
    return at.session_state[f"{Visit.__module__}.Visit"]


def record_of(at, kind):
    """Return the visitor's page record of this class."""
    return workspace_of(at).records.get(kind)[0]


def shown_text(at):
    """Return all the text that `tokviz.ui.widgets.safe` has put on the page."""
    bodies = (element.proto.body for element in at.get("html"))
    return "\n".join(html.unescape(re.sub("<[^>]*>", " ", body)) for body in bodies if "<style>" not in body)


def view_payloads(at):
    """Return the data of each view on the page, in the order of the page."""
    components = (json.loads(element.proto.json) for element in at.get("bidi_component"))
    return [json.loads(data["json"]) for data in components if "json" in data]
