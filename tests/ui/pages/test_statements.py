"""What a page says about the real library, or about a clicked token, is true."""

import json

import pytest
import tokenizers

import tokviz
from tests.support.apptest import open_page, shown_text
from tokviz import limits
from tokviz.analysis.check.library import try_loading
from tokviz.views.core.paging import Axis
from tokviz.views.trace.selection import read_selection

LIBRARY = f"tokenizers {tokenizers.__version__}"


def test_the_repair_panel_names_the_library_that_loaded_the_copy(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(limits.CHILD_START_SECONDS, "tokenizers", 0)
        at = open_page("check", a="bpe-broken")
    assert "(timed out)" in shown_text(at) and "loads the copy" not in shown_text(at)
    at.button(key="retry-repair-load").click().run()
    assert f"The installed {LIBRARY} loads the copy." in shown_text(at)


def test_a_file_that_the_installed_library_refuses_is_not_said_to_load():
    model = {"type": "WordLevel", "vocab": {"?": 0}, "unk_token": "?"}
    text = json.dumps({"version": "2.0", "model": model})
    with pytest.raises(Exception, match="version") as refusal:
        tokenizers.Tokenizer.from_str(text)
    attempt = try_loading(text.encode(), "the copy")
    assert not attempt.loaded and "needs tokenizers 1.0" in attempt.message
    assert attempt.message.startswith(f"The installed {LIBRARY} refuses the copy: {refusal.value}")


def test_a_token_without_text_selects_no_word():
    trace = tokviz.load("wordpiece").trace("hello")
    selection = read_selection(trace, Axis.of(trace.sources), {"index": 0, "id": trace.encoding.ids[0]})
    assert selection.text == "" and selection.origin.startswith('"[CLS]" comes from no text.')
