"""The sentences and counts of the vocabulary views are true."""

import pytest

import tokviz
from tokviz.views.vocabulary.overlap import overlap_view
from tokviz.views.vocabulary.table import spelling_label


def words(*tokens):
    vocab = {token: id for id, token in enumerate(tokens)}
    return tokviz.Tokenizer({"model": {"type": "WordLevel", "vocab": vocab, "unk_token": "?"}})


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("THE", "The pipeline changes this text, and then encodes it as this token:"),
        ("🤗", "The vocabulary lacks this text. It is encoded as the unknown token:"),
        ("the cat", "No single token is this text. It is encoded as 2 tokens:"),
    ],
)
def test_a_text_that_is_no_token_is_described_by_what_it_becomes(text, label):
    assert spelling_label(tokviz.vocabulary("wordpiece").search(text)) == label


def test_a_better_match_in_another_group_is_pointed_out():
    comparison = tokviz.compare_vocabularies(words("cat", "dog", "cats"), words("cat", "cats", "bird"))

    def better(group, text):
        return overlap_view(comparison, group, text=text).payload["better"]

    assert (better("moved", "cat"), better("moved", "bird")) == ("same_id", "only_b")
    assert (better("same_id", "cat"), better("moved", "fish"), better("moved", "")) == (None, None, None)


def test_each_bar_of_the_overlap_chart_lists_as_many_tokens_as_it_says():
    comparison = tokviz.compare_vocabularies("wordpiece", "sentencepiece-bpe")
    for row in comparison.by_script:
        for group in ("shared", "only_a", "only_b"):
            assert overlap_view(comparison, group, script=row.script).payload["found"] == getattr(row, group)
