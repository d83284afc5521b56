"""The editor, on a page that only shows what the server has received."""

import hashlib
import json

import pytest
from playwright.sync_api import expect

from tests.browser.harness import serve
from tests.support import ROOT

PAGE = f"""
import hashlib, json, sys, time
sys.path.insert(0, {str(ROOT)!r})
import streamlit as st
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.editor import editor, set_text
from tokviz.ui.shell.guard import guarded_fragment

st.sidebar.selectbox("Any", ["one"])
st.button("Reset", on_click=set_text, args=("own", "from Python"))
moved = st.checkbox("Move")

@guarded_fragment
def body():
    with st.expander("Box", expanded=True) if moved else st.container():
        text = editor("own", "start", examples={{"Lines": "a\\r\\nb"}})
    st.session_state.runs = st.session_state.get("runs", 0) + 1
    time.sleep(float(st.query_params.get("delay", 0)))
    safe.text(json.dumps(text) if len(text) < 200 else hashlib.sha256(text.encode()).hexdigest())
    safe.caption(str(st.session_state.runs))

body()
st.button(safe.label(st.query_params.get("label", "")), key="labelled")
"""


@pytest.fixture(scope="module")
def echo_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("echo")
    (folder / "echo.py").write_text(PAGE)
    with serve(script=folder / "echo.py") as url:
        yield url


@pytest.fixture
def app(echo_server, visit):
    return visit(echo_server)


def expect_received(app, text):
    shown = json.dumps(text) if len(text) < 200 else hashlib.sha256(text.encode()).hexdigest()
    expect(app.page.locator(".tv-text")).to_have_text(shown)


def paste(app, text):
    app.page.evaluate("text => navigator.clipboard.writeText(text)", text)
    app.editor.press("ControlOrMeta+a")
    app.editor.press("ControlOrMeta+v")


def open_file(app, data):
    app.page.locator("input[type=file]").set_input_files(
        {"name": "a.txt", "mimeType": "text/plain", "buffer": data}
    )


def test_keystrokes_gather_while_the_server_is_busy_and_none_is_lost(app):
    typed = "the quick 🤗 brown fox jumps over the lazy dog "
    app.open("?delay=0.5").editor.press("Home")
    app.editor.press_sequentially(typed + "xx", delay=5)
    app.editor.press("Backspace")
    app.editor.press("Backspace")
    expect_received(app, typed + "start")
    expect(app.editor).to_have_value(typed + "start")
    assert int(app.page.locator(".tv-caption").inner_text()) < len(typed) / 2


def test_a_composition_is_sent_only_when_it_is_finished(app):
    app.open().editor.press("End")
    devtools = app.context.new_cdp_session(app.page)
    devtools.send("Input.imeSetComposition", {"text": "とうきょう", "selectionStart": 5, "selectionEnd": 5})
    expect_received(app.settle(), "start")
    devtools.send("Input.insertText", {"text": "東京"})
    expect_received(app, "start東京")


def test_escapes_enter_and_show_invisible_characters(app):
    app.open().type("a\u200b\\n").page.get_by_role("button", name="Escapes").click()
    expect(app.editor).to_have_value("a\\u200b\\\\n")
    expect_received(app.type("\\r\\t\\x00\\U0001F917\\ud83e\\udd17\\q\\ud800"), "\r\t\0🤗🤗\\q\ufffd")


def test_carriage_returns_survive_a_paste_a_file_and_an_example(app):
    paste(app.open(), "one\r\ntwo\\")
    expect_received(app, "one\r\ntwo\\")
    expect(app.editor).to_have_value("one\\r\ntwo\\\\")
    open_file(app, "\ufeffé\r".encode())
    expect_received(app, "\ufeffé\r")
    app.page.get_by_label("Examples").select_option("Lines")
    expect_received(app, "a\r\nb")


def test_a_file_that_is_not_utf8_or_too_long_is_refused_and_the_text_kept(app):
    open_file(app.open(), "é".encode("utf-16"))
    expect(app.page.locator(".note")).to_contain_text("a.txt is not UTF-8")
    open_file(app, b"a" * 2_000_001)
    expect(app.page.locator(".note")).to_contain_text("limit is 2,000,000")
    expect(app.editor).to_have_value("start")


@pytest.mark.parametrize(
    ("encoding", "text", "said"),
    [("latin-1", "café au lait", "is not UTF-8"), ("utf-16-le", "no mark", "If it is UTF-16, save it as")],
)
def test_a_file_in_another_encoding_never_passes_in_silence(app, encoding, text, said):
    open_file(app.open(), text.encode(encoding))
    app.settle()
    expect(app.page.locator(".note.problem")).to_contain_text(said)


def test_a_long_text_is_edited_by_small_messages_and_survives_a_rebuild(app):
    text, sizes = "a line of text\n" * 4000, []
    app.page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sizes.append(len(frame))))
    paste(app.open(), text)
    expect_received(app, text)
    sizes.clear()
    app.editor.press("x")
    expect_received(app, text + "x")
    assert max(sizes) < 2000
    app.toggle("Move")
    expect(app.editor).to_have_value(text + "x")


def test_python_can_replace_the_text(app):
    app.open().type("typed").page.get_by_role("button", name="Reset").click()
    expect(app.editor).to_have_value("from Python")
    app.editor.press("End")
    app.editor.press("!")
    expect_received(app, "from Python!")


def test_a_label_shows_markdown_as_text(app):
    label = "`` ![a](b.png) *c* :red[d] :smile: $e$ -> <s> www.example.com `"
    app.open(f"?label={label}")
    expect(app.page.locator(".st-key-labelled button")).to_have_text(label)
