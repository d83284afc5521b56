"""Labels for pre-split words, and the warnings about such input."""

import json

import numpy as np
import pytest
import tokenizers

import tokviz
from tests.support import ROOT
from tests.support.cli import run
from tokviz.analysis.labels import align, spread_labels
from tokviz.formats.presplit import split_labels

WORDS = ["Ada", "Lovelace", "wrote"]


def test_each_label_goes_to_the_first_token_of_its_word():
    library = tokenizers.Tokenizer.from_file(str(ROOT / "sample_configs/wordpiece.json"))
    encoding = library.encode(WORDS, is_pretokenized=True)
    expected = [-100] * len(encoding)
    for word, label in enumerate([1, 2, 0]):
        expected[encoding.word_to_tokens(word)[0]] = label
    result = tokviz.label_words("wordpiece", WORDS, np.array([1, 2, 0]))
    assert (result.labels, result.warnings) == (expected, ())


@pytest.mark.parametrize(
    ("label", "spread"),
    [("B-X", "B-X I-X I-X"), ("S-X", "B-X I-X E-X"), ("L-X", "I-X I-X L-X"), ("SYM", "SYM SYM SYM")],
)
def test_every_subword_keeps_the_scheme_valid(label, spread):
    assert align([None, 0, 0, 0, 1], [label, label], every_subword=True) == [-100, *spread.split(), label]


def test_the_second_text_of_a_pair_gets_no_labels():
    encoding = tokviz.load("wordpiece").encode(["the"], ["the", "the"])
    assert spread_labels(encoding, ["the"], [7], every_subword=True).labels == [-100, 7, *[-100] * 4]


def test_a_word_without_tokens_and_a_truncated_word_get_different_warnings():
    tok = tokviz.load("wordpiece").edit(
        "truncation", {"max_length": 4, "strategy": "LongestFirst", "stride": 0}
    )
    empty, truncated = tokviz.label_words(tok, ["the", "\u200b", "the", "end"], [0] * 4).warnings
    assert "Word 1" in empty and "no token" in empty
    assert "Word 3" in truncated and "truncation" in truncated


def test_a_byte_level_model_needs_a_prefix_space():
    tok, labels = tokviz.load("byte-bpe"), [0, 0]
    assert "add_prefix_space" in tokviz.label_words(tok, ["in", "the"], labels).warnings[0]
    assert "Put a space" in tokviz.label_words("tiktoken-ranks", ["in", "the"], labels).warnings[0]
    assert not tokviz.label_words(tok, ["in", " the"], labels).warnings
    assert not tokviz.label_words(
        tok.edit("pre_tokenizer.add_prefix_space", True), ["in", "the"], labels
    ).warnings


def test_the_number_of_labels_must_fit():
    with pytest.raises(tokviz.TokvizError, match="3 words and 1 label"):
        tokviz.label_words("wordpiece", WORDS, ["O"])


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("B-X, O", ["B-X", "O"]),
        ("['B-X', ',']", ["B-X", ","]),
        ("NN , NN", ["NN", ",", "NN"]),
        ("[3,-100]", [3, -100]),
    ],
)
def test_labels_are_read_as_typed(text, labels):
    assert split_labels(text) == labels


def test_the_command_prints_labels_and_warns_without_them():
    done = run("encode", "wordpiece", "in the", "--labels", "O B-X", "--json")
    assert json.loads(done.stdout)["labels"] == [-100, "O", "B-X", -100]
    assert "without their spaces" in run("encode", "byte-bpe", "in the", "--pre-split").stderr
