"""Hits and savings of new tokens, compared with counts by the library."""

import json

import pytest
import tokenizers

import tokviz
from tests.support import ROOT
from tests.support.cli import run
from tokviz import limits
from tokviz.analysis.savings import measure_savings, text_rows
from tokviz.analysis.what_if import apply_edits, new_tokens, with_new_tokens
from tokviz.engine.new_tokens import token_entries
from tokviz.formats.token_list import read_token_list

TOKENS = ["gizmo", "gizmology", "th", "absent"]
TEXTS = ["two gizmos and the other gizmo", "gizmology, they think", "nil"]


def library_ids(name, tokens, texts):
    library = tokenizers.Tokenizer.from_file(str(ROOT / f"sample_configs/{name}.json"))
    library.add_tokens(tokens)
    return library, [id for text in texts for id in library.encode(text, add_special_tokens=False).ids]


@pytest.mark.parametrize("name", ["byte-bpe", "sentencepiece-bpe", "wordpiece"])
def test_savings_equal_the_counts_of_the_library(name):
    result = tokviz.savings(name, TOKENS, texts=TEXTS)
    library, ids = library_ids(name, TOKENS, TEXTS)
    assert (result.before, result.after) == (len(library_ids(name, [], TEXTS)[1]), len(ids))
    for row in result.rows:
        without = library_ids(name, [token for token in TOKENS if token != row.content], TEXTS)[1]
        assert (row.id, row.saving) == (library.token_to_id(row.content), len(without) - len(ids))
        assert row.hits == ids.count(row.id) or not row.is_new_id


def test_a_long_text_is_counted_once(monkeypatch):
    monkeypatch.setattr(limits, "MAX_CORPUS_PART_CHARS", 5000)
    texts = ["two gizmos " * 2000]
    result = tokviz.savings("byte-bpe", "gizmo", texts=texts)
    assert (result.rows[0].hits, result.after) == (2000, len(library_ids("byte-bpe", ["gizmo"], texts)[1]))


def test_a_count_that_runs_out_of_time_says_so():
    result = measure_savings(tokviz.load("byte-bpe"), token_entries("gizmo"), [text_rows(TEXTS)], seconds=-1)
    assert (result.is_complete, result.rows[0].hits) == (False, 0)
    assert "time ran out" in result.summary


def test_what_if_edits_keep_tokens_and_flags_as_json():
    edits = with_new_tokens({"normalizer": None}, ["gizmo", {"content": "x y", "lstrip": True}])
    edits = json.loads(json.dumps(edits))
    assert [(entry["content"], entry["lstrip"]) for entry in new_tokens(edits)] == [
        ("gizmo", False),
        ("x y", True),
    ]
    assert apply_edits(tokviz.load("wordpiece"), edits).encode("gizmo x y").ids[1:-1] == [5000, 5001]
    assert with_new_tokens(edits, []) == {"normalizer": None}


@pytest.mark.parametrize(
    ("text", "contents"),
    [("a\r\n b\r\n\r\n", ["a", " b"]), ('["a\\n", {"content": "b"}]', ["a\n", "b"]), ("[1]", ["[1]"])],
)
def test_a_token_list_is_lines_or_json(text, contents):
    assert read_token_list(text, {"lstrip": True}) == [{"content": each, "lstrip": True} for each in contents]


def test_the_command_counts_a_corpus_and_writes_a_file_for_the_library(tmp_path):
    (corpus := tmp_path / "corpus.txt").write_text("\n".join(TEXTS))
    out = tmp_path / "out.json"
    done = run(
        "add-tokens", "byte-bpe", "gizmo", "čaj", "--single-word", "-c", str(corpus), "-o", str(out), "--json"
    )
    gizmo, garbled = json.loads(done.stdout)["tokens"]
    assert (gizmo["hits"], gizmo["flags"]) == (1, ["single_word", "normalized"])
    library = tokenizers.Tokenizer.from_file(str(out))
    assert library.encode("gizmo").ids == [gizmo["id"]]
    assert library.decode([garbled["id"]]) == "\raj"
    assert any(r'"\raj"' in problem for problem in garbled["problems"])
