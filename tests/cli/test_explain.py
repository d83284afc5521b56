"""`tokviz trace` shows how words were split."""

import json

import pytest

from tests.support.cli import HOSTILE, reference, run

SAMPLES = ["byte-bpe", "sentencepiece-bpe", "wordpiece", "unigram", "wordlevel-stories"]
TEXT = "Héllo unbelievable 東京"


@pytest.mark.parametrize("name", SAMPLES)
def test_every_word_ends_in_the_librarys_ids(name):
    explanations = json.loads(run("trace", name, TEXT, "--explain", "--json").stdout)["explanations"]
    ids = [id for explanation in explanations for id in explanation["ids"]]
    assert ids == reference(name).encode(TEXT, add_special_tokens=False).ids
    assert any(explanation["decisions"] for explanation in explanations)


def test_one_word_is_explained_unasked():
    merges = json.loads(reference("byte-bpe").to_str())["model"]["merges"]
    printed = " ".join(run("trace", "byte-bpe", TEXT).stdout.split())
    assert f"rank {merges.index(['l', 'e'])} l + e beats u + n ({merges.index(['u', 'n'])})" in printed


def test_a_named_part_gets_its_cause_and_its_bytes():
    printed = run("trace", "wordpiece", "see New York", "--word", "New York").stdout
    assert "✗ pre_tokenizer: BertPreTokenizer splits it" in printed and "LATIN CAPITAL LETTER N" in printed
    answer = json.loads(run("trace", "wordpiece", "see New York", "--word", "New York", "--json").stdout)
    assert answer["one_token"]["causes"] == ["pre_tokenizer", "vocabulary"]


def test_a_word_that_is_not_in_the_text_is_refused():
    result = run("trace", "wordpiece", "abc", "--word", "x")
    assert result.exit_code == 2 and "not in the text" in result.stderr


@pytest.mark.parametrize("name", SAMPLES)
def test_controls_stay_text_and_a_huge_word_is_truncated(name):
    printed = run("trace", name, HOSTILE, "--explain", "--word", HOSTILE).stdout
    assert not set(printed) & set("\x1b\x07\x9b\u202e\r")
    assert len(run("trace", name, "unbelievable" * 900, "--explain").stdout) < 20_000
