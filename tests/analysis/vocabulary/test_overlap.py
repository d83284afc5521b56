import csv
import io
import json

import pytest

import tokviz
from tokviz.analysis.vocabulary.overlap import compare_tables
from tokviz.views.vocabulary.overlap import id_map_csv


@pytest.mark.parametrize(
    ("a", "b", "verdict", "shift"),
    [
        ("a b c", "a b c", "identical", (None, None, 0)),
        ("a b c", "a b c d", "extended", (None, None, 0)),
        ("a b c", "a b", "reduced", (None, None, 0)),
        ("a b c", "c a b", "reordered", (None, None, 0)),
        ("a b c", "a b d", "partial", (None, None, 0)),
        ("a b c", "d e", "disjoint", (None, None, 0)),
        ("a b c", "<pad> a b c", "shifted", (1, 0, 0)),
        ("<pad> <s> a b c", "a b c", "shifted", (-2, 0, 0)),
        ("<unk> <s> </s> a b c", "<s> <pad> </s> <unk> a b c", "shifted", (1, 0, 3)),
        ("a b c d", "a b x y c d", "shifted", (2, 2, 0)),
        ("a b c d", "a b d c", "reordered", (None, None, 0)),
    ],
)
def test_verdicts_and_shifts(words, a, b, verdict, shift):
    found = tokviz.compare_vocabularies(words(a.split()), words(b.split()))
    assert (found.verdict, (found.shift, found.shift_from, found.shift_exceptions)) == (verdict, shift)
    assert found.id_map == {i: b.split().index(t) for i, t in enumerate(a.split()) if t in b.split()}
    assert json.loads(json.dumps(found.summary()))["verdict"] == verdict


@pytest.mark.hub
@pytest.mark.parametrize(
    ("a", "token_a", "b", "token_b"),
    [
        ("gpt2", "Ġthe", "t5-small", "▁the"),
        ("gpt2", "Ġthe", "bert-base-uncased", "the"),
        ("gpt2", "ing", "bert-base-uncased", "##ing"),
        ("gpt2", "ĠÃ©", "phi3.json", "▁é"),
        ("gpt2", "Ġthe", "clip.json", "the</w>"),
        ("gpt2", "æ", "phi3.json", "<0xE6>"),
        ("gpt2", "A", "phi3.json", "A"),
        ("gpt2", "Ċ", "phi3.json", "<0x0A>"),
    ],
)
def test_tokens_are_matched_by_meaning(real, a, token_a, b, token_b):
    first, second = real(a).table, real(b).table
    id_map = compare_tables(first, second).id_map
    assert id_map[first.tokenizer.token_to_id(token_a)] == second.tokenizer.token_to_id(token_b)
    assert len(set(id_map.values())) == len(id_map)


@pytest.mark.hub
def test_one_convention_gives_the_library_s_intersection(real, library):
    a, b = library("gpt2").get_vocab(), library("roberta-base").get_vocab()
    found = compare_tables(real("gpt2").table, real("roberta-base").table)
    assert found.id_map == {a[token]: b[token] for token in a.keys() & b.keys()}
    assert {row.token for _, row in found.pairs("only_b")} == b.keys() - a.keys()
    for name in ("shared", "only_a", "only_b"):
        assert sum(getattr(script, name) for script in found.by_script) == getattr(found, name)


def test_a_change_of_components_leaves_the_vocabulary_identical():
    tokenizer = tokviz.load("byte-bpe")
    bare = tokenizer.edit("pre_tokenizer", None).edit("decoder", None)
    assert tokviz.compare_vocabularies(tokenizer, bare).same


def test_a_token_is_shared_though_only_one_file_lists_it_as_special(words):
    plain = words(["a", "<s>", "b"]).edit("added_tokens", [])
    assert tokviz.compare_vocabularies(words(["a", "<s>"]), plain).verdict == "extended"


def test_the_id_map_file_has_every_token_of_both(words):
    data = id_map_csv(tokviz.compare_vocabularies(words(["a", "=b", "c"]), words(["a", "d", "=b"])))
    assert list(csv.reader(io.StringIO(data.decode("utf-8-sig")))) == [
        ["id_a", "id_b", "status", "token_a", "token_b"],
        ["0", "0", "same_id", "a", "a"],
        ["", "1", "only_b", "", "d"],
        ["1", "2", "moved", "'=b", "'=b"],
        ["2", "", "only_a", "c", ""],
    ]


@pytest.mark.hub
@pytest.mark.parametrize("names", [("bert-base-uncased", "gpt2"), ("gpt2", "bert-base-uncased")])
def test_a_reachable_token_is_paired_before_an_unreachable_one(real, library, names):
    id_map = compare_tables(*(real(name).table for name in names)).id_map
    for mark in ".,!(":
        # The id that each library really gives the mark when it follows a letter.
        a, b = (library(name).encode(f"a{mark}", add_special_tokens=False).ids[1] for name in names)
        assert id_map[a] == b
    assert len(set(id_map.values())) == len(id_map)


def test_of_two_equal_entries_the_one_that_is_used_is_paired():
    a, b = (
        tokviz.Tokenizer({"model": {"type": "Unigram", "vocab": [[token, -1.0] for token in tokens]}})
        for tokens in ("aba", "ab")
    )
    assert tokviz.compare_vocabularies(a, b).id_map == {a.encode("a").ids[0]: 0, 1: 1}
