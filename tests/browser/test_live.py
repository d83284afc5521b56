"""Live typing in a browser. tests/ui/test_live.py has the route's guards."""

import contextlib
import json
from pathlib import Path

import pytest
from playwright.sync_api import expect
from tokenizers import Tokenizer

from tests.browser.harness import serve
from tests.support import ROOT
from tests.support.proxy import proxy

LIVE, STREAMLIT = "/_tokviz/live/", "/_stcore/stream"
# Lets a test hold back what the page sends on either socket, and see what it copies.
SOCKETS = """
window.sockets = { holds: null, held: [] };
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (message) {
    if (this.url.includes(sockets.holds)) sockets.held.push(() => send.call(this, message));
    else send.call(this, message);
};
navigator.clipboard.writeText = async (text) => (window.copied = text);
sockets.release = () => {
    sockets.holds = null;
    for (const send of sockets.held.splice(0)) send();
};
"""


def ids(text, sample="wordpiece"):
    return Tokenizer.from_file(str(ROOT / "sample_configs" / f"{sample}.json")).encode(text).ids


def watched(app, path=""):
    app.context.add_init_script(SOCKETS)
    return app.open(path)


def start(app, path="", text="a cat"):
    """Open a page with a text, put the caret at its end, and wait for the live route."""
    watched(app, path).type(text).editor.press("End")
    return connected(app)


def connected(app):
    app.page.wait_for_function("tokvizTyping.connect()")
    return app


def hold(app, socket):
    app.page.evaluate("socket => (sockets.holds = socket)", socket)


def release(app):
    app.page.evaluate("sockets.release()")
    return app.settle()


def expect_ids(app, expected, within=""):
    expect(app.main.locator(f"{within} [data-token-id] .id")).to_have_text(list(map(str, expected)))


def copied(app):
    app.page.wait_for_function("window.copied")
    return app.page.evaluate("copied")


def test_pipeline_follows_the_text_and_its_pair_without_streamlit(app):
    start(app).toggle("Text pair").page.get_by_role("textbox", name="Pair").fill("a dog")
    app.settle().editor.press("End")
    hold(app, STREAMLIT)
    app.editor.press_sequentially("s 🤗 sat")
    app.page.get_by_role("textbox", name="Pair").press_sequentially("?")
    pair = app.page.get_by_role("textbox", name="Pair").input_value()
    library = Tokenizer.from_file(str(ROOT / "sample_configs" / "wordpiece.json"))
    expect_ids(app, library.encode("a cats 🤗 sat", pair).ids)
    assert release(app).reload().token_ids() == library.encode("a cats 🤗 sat", pair).ids


def test_compare_follows_the_text_and_dims_its_charts_until_they_catch_up(app):
    charts = start(app, "compare").main.locator(".st-key-after-pause-charts")
    hold(app, STREAMLIT)
    app.editor.press_sequentially("s sat")
    expect_ids(app, ids("a cats sat", app.chosen("b")), "[data-side=b]")
    expect(charts).to_have_css("opacity", "0.4")
    release(app)
    expect(charts).to_have_css("opacity", "1")


@pytest.mark.parametrize(("path", "within"), [("", ".tokens"), ("compare", "[data-side=a]")])
def test_tokens_out_of_sight_are_drawn_when_the_page_catches_up(app, path, within):
    text = "the dog sat. " * (24 if path else 90) + "a cat"
    start(app, path, text).editor.press("Control+End")
    hold(app, STREAMLIT)
    app.editor.press("s")
    expect(app.main.locator(".tokviz.preview")).to_be_visible()
    expect(app.main.locator(".stepper.behind")).to_have_count(0 if path else 1)
    release(app)
    expect_ids(app, ids(text + "s"), within)
    expect(app.main.locator(".behind")).to_have_count(0)


def edit_template(app):
    watched(app, "chat").main.get_by_text("Template", exact=True).click()
    template = app.main.get_by_role("textbox", name="Jinja")
    template.fill("{% for m in messages %}{{ m.content }}{% endfor %}")
    connected(app.settle())
    return template


def test_chat_follows_a_message_and_the_template_without_streamlit(app):
    template, tokens = edit_template(app), app.main.locator(".chat-view")
    hold(app, STREAMLIT)
    template.press_sequentially("§")
    expect(tokens).to_contain_text("§")
    app.main.locator(".message-cards textarea").first.press_sequentially("¤")
    expect(tokens).to_contain_text("¤")
    live = app.token_ids()
    assert release(app).reload().token_ids() == live


def test_an_older_run_of_the_page_does_not_replace_newer_tokens(app):
    hold(start(app), STREAMLIT)
    app.editor.press("s")
    app.page.wait_for_function("sockets.held.length")
    app.editor.press("!")
    expect_ids(app, ids("a cats!"))
    app.page.evaluate("sockets.held.shift()()")
    app.page.wait_for_function(
        "tokvizLivePage.view.route.editors.text === tokvizTyping.shown[0].sync.aheadOf"
    )
    assert app.token_ids() == ids("a cats!")
    assert release(app).token_ids() == ids("a cats!")


def test_a_late_answer_does_not_replace_a_newer_text(app):
    start(app).page.evaluate(
        """() => {
            const { socket } = tokvizTyping.connection, receive = socket.onmessage;
            socket.onmessage = (event) => (window.answerLate = () => receive(event));
            Object.defineProperty(tokvizTyping.shown[0], "patienceMs", { value: 1e6 });
        }"""
    )
    app.editor.press("s")
    app.page.wait_for_function("'answerLate' in window")
    app.main.get_by_role("combobox").first.select_option(index=1)
    example = app.settle().editor.input_value()
    app.page.evaluate("answerLate()")
    assert app.settle().token_ids() == ids(example) != ids("a cats")


@pytest.mark.parametrize("failure", ["tokvizTyping.connection.socket.close()", f"sockets.holds = '{LIVE}'"])
def test_no_key_is_lost_when_the_route_drops_or_hangs_and_it_is_used_again_later(app, failure):
    start(app).editor.press_sequentially(" sat")
    app.page.evaluate(failure)
    app.editor.press_sequentially(" on a mat", delay=20)
    assert app.settle().token_ids() == ids("a cat sat on a mat")
    hold(connected(app), STREAMLIT)
    app.editor.press("s")
    expect_ids(app, ids("a cat sat on a mats"))


def test_a_template_that_fails_shows_its_error_and_typing_goes_on(app):
    template = edit_template(app)
    template.press_sequentially("{{")
    expect(app.main.locator(".tv-error")).to_be_visible()
    template.press_sequentially(" '§' }}")
    expect(app.main.locator(".chat-view")).to_contain_text("§")


def test_a_download_and_a_copy_wait_for_the_last_key(app):
    start(app).section("Table and export").editor.press("End")
    hold(app, STREAMLIT)
    app.editor.press("s")
    with app.page.expect_download() as download:
        app.main.get_by_role("button", name="JSON").click()
        release(app)
    assert json.loads(Path(download.value.path()).read_text())["ids"] == ids("a cats")
    app.editor.press("End")
    hold(app, STREAMLIT)
    app.editor.press("!")
    app.main.get_by_role("button", name="Copy all ids").click()
    assert json.loads(copied(release(app))) == ids("a cats!")


def test_the_last_key_reaches_the_next_page_and_a_link(app, visit):
    start(app).goto("Compare").editor.press("End")
    connected(app).editor.press("s")
    app.page.go_back()  # unlike a click, this does not take the focus from the editor first
    expect(app.page).to_have_title("Pipeline · tokviz")
    assert app.settle().token_ids() == ids("a cats")
    app.editor.press("End")
    app.editor.press("!")
    app.page.get_by_role("button", name="Share").click()
    app.page.get_by_role("button", name="Copy link").click()
    assert visit().open(copied(app).removeprefix(f"{app.url}/")).token_ids() == ids("a cats!")


def test_a_tap_right_after_a_key_has_its_effect(app):
    start(app).editor.press("s")
    app.page.get_by_role("button", name="Share").evaluate("button => (button.focus(), button.click())")
    expect(app.page.get_by_role("button", name="Copy link")).to_be_visible()
    assert app.settle().token_ids() == ids("a cats")


def test_composition_undo_and_the_caret_survive_redraws_and_runs(app):
    start(app).editor.press("ArrowLeft")
    app.editor.press("r")
    keyboard = app.context.new_cdp_session(app.page)
    keyboard.send("Input.imeSetComposition", {"text": "とう", "selectionStart": 2, "selectionEnd": 2})
    assert app.settle().token_ids() == ids("a cart")
    keyboard.send("Input.insertText", {"text": "東"})
    app.settle().editor.press("x")
    assert (app.editor.input_value(), app.settle().token_ids()) == ("a car東xt", ids("a car東xt"))
    for _ in range(3):
        if app.editor.input_value() != "a cat":
            app.editor.press("ControlOrMeta+z")
    assert (app.editor.input_value(), app.settle().token_ids()) == ("a cat", ids("a cat"))


def test_the_view_follows_an_edit_at_the_end_of_a_long_text(app):
    start(app, text="a cat sat. " * 1000).editor.press("ControlOrMeta+End")
    hold(app, STREAMLIT)
    app.editor.press("x")
    expect(app.main.locator("[data-token-id]").nth(-2)).to_contain_text("x")
    live = app.main.locator(".tokens .pager").inner_text()
    assert release(app).main.locator(".tokens .pager").inner_text() == live


@pytest.fixture
def servers():
    """Return a stack for servers. Ask for it before `visit`, so that the visitors leave first."""
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.mark.parametrize("who_handles_it", ["proxy", "streamlit"])
def test_the_route_works_behind_a_proxy_with_a_base_path(servers, visit, server, who_handles_it):
    if who_handles_it == "proxy":
        url = servers.enter_context(proxy(server, removes="/tools/tokviz"))
    else:
        prefixed = servers.enter_context(serve(env={"STREAMLIT_SERVER_BASE_URL_PATH": "tools/tokviz"}))
        url = servers.enter_context(proxy(prefixed))
    app = start(visit(f"{url}/tools/tokviz"), "compare").goto("Pipeline")
    hold(connected(app), STREAMLIT)
    app.editor.press("End")
    app.editor.press("s")
    expect_ids(app, ids("a cats"))
    assert release(app).reload().token_ids() == ids("a cats")


def test_typing_works_behind_a_proxy_that_refuses_the_route(servers, visit, server):
    app = visit(servers.enter_context(proxy(server, refuses=LIVE))).open().type("a cat")
    app.editor.press_sequentially(" sat", delay=20)
    assert app.settle().token_ids() == ids("a cat sat")
    app.page.goto("about:blank")  # so that it does not try the route again
    assert {LIVE in problem for problem in app.problems} == {True}
    app.problems.clear()
