"""The sentences and counts of the vocabulary views are true."""

import pytest
from rich.cells import cell_len

import tokviz
from tests.support.sweeps import random_texts
from tokviz.views.core.marks import visible_bytes
from tokviz.views.vocabulary.columns import aligned, terminal_widths, visible_all
from tokviz.views.vocabulary.overlap import overlap_view
from tokviz.views.vocabulary.table import spelling_label

AWKWARD = "a ~é東👩❤\u200d\ufe0f\u0301\u3164\xa0\U000e0100␣"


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


def test_a_column_is_marked_as_each_cell_alone_would_be():
    texts = ["", *random_texts(AWKWARD + "\n\0", 500), " \udce6\udc9d", "é\udcff", ""]
    assert visible_all(texts) == [visible_bytes(text.encode(errors="surrogateescape")) for text in texts]


def test_a_column_is_measured_as_rich_measures_each_cell():
    cells = ["", *random_texts(AWKWARD, 500), "", "東", ""]
    assert terminal_widths(cells).tolist() == list(map(cell_len, cells))


def test_wide_characters_line_up_and_a_long_cell_is_not_cut():
    lines = aligned([["1", "22", "3"], ["東京", "a", "b"], ["x" * 30, "y", ""], ["", "z", ""]], right={0})
    assert list(lines) == [" 1  東京  " + "x" * 30, "22  a     y" + " " * 25 + "z", " 3  b"]
