import json

import pytest

from tests.support import DATA
from tokviz import limits
from tokviz.formats.sources.bundle import Bundle
from tokviz.ui.session.draft import Draft
from tokviz.ui.session.startup import starting_workspace
from tokviz.ui.session.workspace import LoadError, Origin, split_words

OPCODES = DATA / "starter" / "wordpiece-opcodes.txt"
UPLOAD = Origin("upload")


@pytest.fixture
def space():
    return starting_workspace()[0]


def test_visitors_share_a_parse_but_not_a_name_or_a_picker(space):
    other = starting_workspace()[0]
    mine = space.add(Bundle.of("secret.json", OPCODES.read_bytes()), UPLOAD).tokenizer()
    assert "secret.json" not in other.entries
    theirs = other.add(Bundle.of("theirs.json", OPCODES.read_bytes()), UPLOAD).tokenizer()
    assert (mine.name, theirs.name) == ("secret.json", "theirs.json")
    assert mine.model is theirs.model


def test_files_of_one_name_stay_apart_and_one_file_is_added_once(space):
    names = [space.add(Bundle.of("t.json", data), UPLOAD).name for data in (b"1", b"2", b"1", b"2")]
    assert names == ["t.json", "t.json (2)", "t.json", "t.json (2)"]


def test_a_file_that_does_not_load_keeps_its_bytes(space):
    entry = space.add(Bundle.of("bad.json", b"{}"), UPLOAD)
    with pytest.raises(LoadError) as raised:
        entry.tokenizer()
    assert (raised.value.name, str(raised.value), entry.data) == ("bad.json", entry.problem, b"{}")


@pytest.mark.parametrize(("limit", "value"), [("MAX_VISITOR_FILES", 3), ("MAX_VISITOR_BYTES", 30)])
def test_the_oldest_unused_files_make_room(space, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    for name in "vwxyz":
        space.add(Bundle.of(name, name.encode() * 10), UPLOAD)
    space.choose("v")
    assert space.trim(keep="z") == ["w", "x"]
    assert {"wordpiece", "v", "y", "z"} <= set(space.entries)


def test_edits_belong_to_the_tokenizer_they_were_made_on(space):
    space.edits["normalizer"] = None
    space.choose("wordpiece")
    assert space.edits
    space.swap()
    assert (space.a, space.b, space.edits) == ("byte-bpe", "wordpiece", {})
    space.swap()
    assert space.edits == {"normalizer": None}


def test_command_line_sources_come_first_and_bad_ones_are_reported(monkeypatch, tmp_path):
    monkeypatch.setenv("TOKVIZ_SOURCES", json.dumps([str(OPCODES), str(tmp_path / "gone.json"), "unigram"]))
    space, problems = starting_workspace()
    assert list(space.entries)[:2] == [space.a, space.b]
    assert (space.entry().data, space.b) == (OPCODES.read_bytes(), "unigram")
    assert len(problems) == 1 and "gone.json" in problems[0]


def test_a_malformed_list_of_sources_is_reported(monkeypatch):
    monkeypatch.setenv("TOKVIZ_SOURCES", "gpt2")
    space, problems = starting_workspace()
    assert space.a == "wordpiece" and "JSON list" in problems[0]


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("a  b\nc", ["a", "b", "c"]),
        ('["New York", ""]', ["New York", ""]),
        ("[1, 2]", ["[1,", "2]"]),
        ("", []),
    ],
)
def test_pre_split_words_are_typed_with_spaces_or_as_json(typed, words):
    assert split_words(typed) == words


def edit(draft, seq, head, tail, middle):
    return dict(session=draft.session, revision=draft.revision, seq=seq, head=head, tail=tail, middle=middle)  # noqa: C408


def test_an_edit_counts_utf16_units_and_may_split_a_surrogate_pair():
    draft = Draft("a🤗b")
    assert draft.take(edit(draft, 1, 2, 1, "\udd14!"))
    assert draft.text == "a🤔!b"


def test_repeated_and_outdated_edits_are_ignored():
    draft = Draft("a")
    first, late = edit(draft, 1, 1, 0, "b"), edit(draft, 2, 0, 0, "late")
    assert [draft.take(first), draft.take(first)] == [True, False]
    draft.replace("from Python")
    assert (draft.take(late), draft.text) == (False, "from Python")


def test_the_server_enforces_the_text_limit_too():
    draft = Draft("a")
    assert not draft.take(edit(draft, 1, 1, 0, "b" * limits.MAX_APP_TEXT_CHARS))
    assert draft.text == "a"


def test_a_wrong_file_is_called_by_each_visitors_own_name_for_it():
    for name in ("cat.png", "dog.png"):
        entry = starting_workspace()[0].add(Bundle.of(name, b"\x89PNG\r\n\x1a\n"), UPLOAD)
        assert entry.problem.startswith(f"{name} is a PNG image")
