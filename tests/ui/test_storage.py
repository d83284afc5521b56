"""The saved format. tests/browser/test_saved_work.py saves and restores it in a browser."""

import json

import pytest

from tokviz import limits
from tokviz.errors import TokvizError
from tokviz.formats.sources.bundle import Bundle
from tokviz.ui.pages.compare.corpus_files import Uploads
from tokviz.ui.session import undo
from tokviz.ui.session.startup import starting_workspace
from tokviz.ui.session.workspace import Options, Origin
from tokviz.ui.storage.routes import SNAPSHOT, Transfer
from tokviz.ui.storage.snapshot import Writer, restore

# Browsers keep snapshots of this form, so never change this one.
VERSION_1 = """{"version": 1, "files": ["d1", "d2"], "problem": "",
"workspace": {"a": "mine", "b": "unigram", "text": "my text", "pair": "my pair", "token_id": 7,
 "token_side": "b",
 "options": {"special_tokens": false, "paired": true, "pre_split": true, "overrides": {"truncation": null},
  "pad_tokens": {"mine": ["<pad>", 3]}},
 "edits_by_tokenizer": {"mine": {"decoder": null}}, "texts": {"decode": "[1]"}, "sections": {"learn": "BPE"},
 "subjects": {}, "views": {"pipeline": {"step": "model:1"}}, "opened_link": null,
 "replacements": [{"before": {"text": "older"}, "after": {}}]},
"entries": [{"name": "mine", "origin": {"kind": "upload", "reference": ""},
 "files": {"tokenizer.json": {"$file": "d1"}}}],
"records": {"corpus-files": {"files": {"a.csv": {"file": {"name": "a.csv", "data": {"$file": "d2"}},
 "column": "text"}}}}}"""


def new():
    return starting_workspace()[0]


def reloaded(space):
    writer, fresh = Writer(), new()
    snapshot = writer.write(space)
    return fresh, restore(fresh, snapshot, writer.files), json.loads(snapshot)["problem"]


@pytest.mark.parametrize("reloads", [0, 1])
def test_a_version_1_snapshot_opens_whole(reloads):
    space = new()
    assert restore(space, VERSION_1, {"d1": b"{}", "d2": b"text\nhi"}) == []
    for _ in range(reloads):
        space.records.get(Uploads)
        space = reloaded(space)[0]
    assert (space.entry().data, space.b, space.text, space.pair) == (b"{}", "unigram", "my text", "my pair")
    assert space.options == Options(False, True, True, {"truncation": None}, {"mine": ("<pad>", 3)})
    assert (space.edits, space.token_id, space.token_side) == ({"decoder": None}, 7, "b")
    assert (space.texts, space.sections) == ({"decode": "[1]"}, {"learn": "BPE"})
    assert space.views == {"pipeline": {"step": "model:1"}}
    (corpus,) = space.records.get(Uploads)[0].corpora
    assert (corpus.name, corpus.source, corpus.column) == ("a.csv", b"text\nhi", "text")
    undo.undo(space)
    assert space.text == "older"


def test_all_files_of_a_bundle_and_its_reading_are_kept():
    space, files = new(), {"tokenizer.json": b"{}", "tokenizer_config.json": b"[]"}
    entry = space.add(
        Bundle("folder", files).read_as(split_special_tokens=True), Origin("hub", "owner/model")
    )
    kept = reloaded(space)[0].entries["folder"]
    assert (kept.bundle.files, kept.bundle.reading, kept.origin) == (
        files,
        entry.bundle.reading,
        entry.origin,
    )
    assert kept.bundle.reading.split_special_tokens


def test_files_over_the_limit_are_named_before_and_after_a_reload_and_the_rest_stay(monkeypatch):
    monkeypatch.setattr(limits, "MAX_SAVED_FILE_BYTES", 10)
    space = new()
    uploads = space.records.get(Uploads)[0]
    uploads.add("big.txt", b"x" * 11)
    uploads.add("small.txt", b"x")
    fresh, problems, warning = reloaded(space)
    assert 'will lose "big.txt".' in warning and 'could not keep "big.txt".' in problems[0]
    assert list(fresh.records.get(Uploads)[0].files) == ["small.txt"]


@pytest.mark.parametrize(
    "change",
    [
        {"origin": {"kind": "command line", "reference": "owner/model"}},
        {"origin": {"kind": "hub", "reference": "tests/ui"}},
        {"reading": {"env": "python"}},
    ],
)
def test_a_snapshot_cannot_name_a_path_or_an_interpreter(change):
    content, space = json.loads(VERSION_1), new()
    content["entries"][0] |= change
    problems = restore(space, json.dumps(content), {"d1": b"{}", "d2": b""})
    assert "mine" not in space.entries and '"mine" is no longer open' in problems[0]


@pytest.mark.parametrize(
    ("old", "damaged", "message"),
    [
        ('"version": 1', '"version": 2', "newer tokviz"),
        ('"my text"', "5", "damaged"),
        ('{"truncation": null}', '{"truncation": {}}', "damaged"),
        ("}}}}}", "", "damaged"),
    ],
)
def test_a_snapshot_that_cannot_be_read_changes_nothing(old, damaged, message):
    space = new()
    with pytest.raises(TokvizError, match=message):
        restore(space, VERSION_1.replace(old, damaged), {})
    assert space.text == new().text


def test_a_tab_gets_only_its_own_files_and_nothing_before_it_is_restored():
    mine, theirs = Transfer(), Transfer()
    assert mine.read(SNAPSHOT) is None
    mine.space, theirs.space = new(), new()
    mine.space.add(Bundle.of("mine", b"secret"), Origin("upload"))
    (digest,) = json.loads(mine.read(SNAPSHOT))["files"]
    assert json.loads(theirs.read(SNAPSHOT))["files"] == []
    assert (mine.read(digest), theirs.read(digest)) == (b"secret", None)
