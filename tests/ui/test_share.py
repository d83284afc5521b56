"""Links opened without a browser. tests/browser/features/test_share.py makes them with the Share button."""

import pytest

from tests.released.stored import STORED, STORED_CODE
from tests.support import ROOT
from tests.support.apptest import open_link, record_of, share_link, shown_text, workspace_of
from tests.support.share import code_of
from tokviz.analysis.vocabulary.query import Query
from tokviz.errors import TokvizError
from tokviz.formats.sources.bundle import Bundle
from tokviz.formats.sources.samples import read_sample
from tokviz.ui.pages.learn.layout import LearnState
from tokviz.ui.pages.vocabulary import VocabularyState
from tokviz.ui.session.workspace import Entry, Origin
from tokviz.ui.share import links


@pytest.fixture(autouse=True)
def hub(monkeypatch):
    def read_hub(hub_id, progress=None):
        if "gpt2" not in hub_id:
            raise TokvizError(f"The Hub has no model {hub_id}.")
        return Bundle.of(hub_id, read_sample("byte-bpe").data)

    monkeypatch.setattr("tokviz.runtimes.load.read_hub", read_hub)


def follow(code):
    at = open_link(code if isinstance(code, str) else code_of({"page": "pipeline", **code}))
    return at, workspace_of(at)


def test_the_stored_version_1_link_restores_everything():
    at, space = follow(STORED_CODE)
    assert (space.a, space.b) == ("byte-bpe", "openai-community/gpt2@main")
    for name in ("text", "pair", "edits", "token_id", "sections", "texts"):
        assert getattr(space, name) == STORED[name]
    options = vars(space.options).copy()
    overrides = options.pop("overrides")
    assert options.pop("pad_tokens") == {"byte-bpe": ("<pad>", 7)}
    assert options | overrides == STORED["options"]
    assert record_of(at, LearnState) == LearnState(**STORED["choices"])
    assert record_of(at, VocabularyState).query == Query("the", ignore_case=True, length=(2, None))
    assert at.select_slider[0].value == 100  # the what-if panel is open
    assert share_link(at).views["pipeline"].step == "model"


def test_a_link_is_taken_once_so_later_changes_are_kept():
    at, space = follow({"options": {"paired": True}})
    at.toggle(key="option-paired").set_value(False).run()
    assert not space.options.paired


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"a": {"kind": "hub", "name": "no/such"}}, "The Hub has no model no/such. You are seeing wordpiece"),
        ({"a": {"kind": "hub", "name": "sample_configs/unigram.json"}}, "The Hub has no model"),
        ({"a": {"kind": "file", "name": str(ROOT / "sample_configs/unigram.json")}}, "cannot travel"),
        ({"edits": {"normalizer.lowercase": "maybe"}}, "edits do not fit"),
        ({"edits": {"not a path": 1}}, "edits do not fit"),
        ({"edits": {"model": None}}, "edits do not fit"),
        ({"search": {"mode": "psychic"}}, "search was not applied"),
    ],
)
def test_a_part_that_cannot_be_restored_is_named_and_the_rest_opens(content, message):
    at, space = follow({"text": "kept", "edits": {"decoder": None}, **content})
    assert message in shown_text(at)
    assert (space.a, space.text) == ("wordpiece", "kept")
    assert space.edits == ({"decoder": None} if "search" in content else {})


@pytest.mark.parametrize("code", [STORED_CODE[:-20], "7.abc", "", code_of({"page": "../app"})], ids=range(4))
def test_a_bad_link_gets_a_message_above_a_working_page(code):
    at, space = follow(code)
    assert "This link cannot be opened" in shown_text(at)
    assert space.a == "wordpiece"
    assert "This link" not in shown_text(at.button(key="dismiss-link").click().run())


@pytest.mark.parametrize("panel", ["explain", "ladder", "what-if", "no such panel"])
def test_places_that_do_not_exist_do_no_harm(panel):
    far = {"page": 10**9, "step": 10**9, "selection": {"start": 10**9, "end": 0, "index": 10**9}}
    at, _ = follow({"views": {"pipeline": {"panel": panel, **far}, "explain": far}, "token_id": 10**9})
    assert "link" not in shown_text(at)


@pytest.mark.parametrize(
    ("source", "kind", "name"),
    [
        ("unigram", "sample", "unigram"),
        ("openai-community/gpt2", "hub", "openai-community/gpt2"),
        (str(ROOT / "sample_configs" / "unigram.json"), "file", "unigram.json"),
    ],
)
def test_a_command_line_source_travels_unless_it_is_a_file(source, kind, name):
    reference = links._reference(Entry(source, Origin("command line", source), Bundle.of(source, b"{}")))
    assert (reference.kind, reference.name) == (kind, name)
