"""Each selector of Streamlit's own HTML still matches, and the app works if none does."""

from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from tokviz.ui.shell.streamlit_compat import RUN_STATE
from tokviz.ui.widgets.components import read_asset

# Watches the page, because some elements exist only during a run. `unmatched` shrinks as selectors match.
WATCH = """([css, runState]) => {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(css);
    const selectors = [...sheet.cssRules].flatMap((rule) => rule.selectorText.split(/,(?![^(]*\\))/));
    const running = `${runState.selector}[${runState.attribute}=${runState.busy[0]}]`;
    window.unmatched = new Set([...selectors, running, runState.downloads]);
    const look = () => unmatched.forEach((each) => document.querySelector(each) && unmatched.delete(each));
    new MutationObserver(look).observe(document, { subtree: true, childList: true, attributes: true });
    addEventListener("focusin", look);
    return sheet.cssRules.length;
}"""


def test_each_selector_matches_something(app):
    css = read_asset("ui/shell/streamlit_compat.css")
    assert app.open().page.evaluate(WATCH, [css, RUN_STATE]) == css.count("{")
    app.source_form("Upload").get_by_test_id("stCaptionContainer").wait_for()
    app.page.keyboard.press("Escape")
    app.type("one").section("What if").type("two").toggle("Text pair").pick("byte-bpe")
    app.main.get_by_role("slider").wait_for(state="attached")  # the scripts of these controls load late
    app.section("Table and export").main.get_by_test_id("stElementToolbar").wait_for(state="attached")
    app.goto("Compare").type("three").section("Corpus").goto("Vocabulary")
    app.main.get_by_text("Longest", exact=True).click()
    app.settle().goto("Check").pick("wordpiece").pick("bpe-broken").goto("Learn")
    app.main.get_by_role("tab", name="WordPiece").hover()
    app.section("WordPiece").pick("gguf").goto("Chat").main.get_by_text("Check your labels").wait_for()
    app.page.keyboard.press("Shift+Tab")
    app.page.get_by_test_id("stTopNavLink").filter(visible=True).first.focus()
    app.page.set_viewport_size({"width": 640, "height": 720})
    app.page.get_by_test_id("stExpandSidebarButton").wait_for()
    unmatched = app.page.evaluate("[...unmatched]")
    assert not unmatched, "\n".join(unmatched)


def test_the_harness_reads_streamlits_messages_by_the_right_numbers(app):
    assert app.page.evaluate("tokvizActivity.PROTOCOL") == {
        "rerun_script": BackMsg.RERUN_SCRIPT_FIELD_NUMBER,
        "new_session": ForwardMsg.NEW_SESSION_FIELD_NUMBER,
        "script_finished": ForwardMsg.SCRIPT_FINISHED_FIELD_NUMBER,
        "FINISHED_EARLY_FOR_RERUN": ForwardMsg.FINISHED_EARLY_FOR_RERUN,
    }


def test_typing_works_if_the_run_state_cannot_be_found(app):
    app.context.add_init_script(
        f"""const find = document.querySelector.bind(document);
        document.querySelector = (selector) =>
            selector === {RUN_STATE["selector"]!r} ? null : find(selector);"""
    )
    app.page.goto(app.url)
    app.editor.fill("")
    app.editor.press_sequentially("the cat")
    expect(app.main.locator(".tokens [data-token-id]")).to_contain_text(["[CLS]", "the", "cat", "[SEP]"])
