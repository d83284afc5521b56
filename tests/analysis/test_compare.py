import functools
import json

import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.support import ROOT, hub_file
from tests.support.tiers import examples

SAMPLES = ["wordpiece", "byte-bpe", "sentencepiece-bpe", "unigram", "wordlevel-stories"]
PADDING = {
    "strategy": {"Fixed": 12},
    "direction": "Right",
    "pad_id": 0,
    "pad_type_id": 0,
    "pad_token": "[PAD]",
}
TRUNCATION = {"max_length": 4, "stride": 0, "strategy": "LongestFirst", "direction": "Right"}


@functools.cache
def sample(name):
    return tokviz.load(name)


@functools.cache
def hub(name):
    return tokviz.load(hub_file(name))


@functools.cache
def library(name):
    return tokenizers.Tokenizer.from_file(str(ROOT / "sample_configs" / f"{name}.json"))


def word_level(vocabulary, **parts):
    model = {
        "type": "WordLevel",
        "vocab": {token: id for id, token in enumerate(vocabulary)},
        "unk_token": "?",
    }
    config = {"version": "1.0", "pre_tokenizer": {"type": "WhitespaceSplit"}, "model": model, **parts}
    return tokviz.load(json.dumps(config).encode())


def table(comparison):
    return [(row.text, row.a.tokens, row.b.tokens, row.kind) for row in comparison.rows]


@pytest.mark.hub
def test_bert_and_gpt2_line_up_word_by_word():
    comparison = tokviz.compare(hub("bert-base-uncased"), hub("gpt2"), "Héllo, 東京 🤗 مرحبا")
    assert comparison.same is False
    assert comparison.first_stage == "normalizer"
    assert [row.text for row in comparison.rows] == ["", "Héllo", ",", " 東京", " 🤗", " مرحبا", ""]
    assert comparison.rows[1].span == (0, 5)
    assert (comparison.rows[-1].a.tokens, comparison.rows[-1].b.tokens) == (["[SEP]"], [])
    assert comparison.counts == {"same": 0, "same_pieces": 1, "different": 6}


@pytest.mark.hub
@pytest.mark.parametrize(("other", "stored"), [("t5-small", "▁the"), ("bert-base-uncased", "the")])
def test_pieces_are_the_same_by_meaning(other, stored):
    comparison = tokviz.compare(hub("gpt2"), hub(other), "in the", add_special_tokens=False)
    assert table(comparison)[-1] == (" the", ["Ġthe"], [stored], "same_pieces")


@pytest.mark.hub
def test_a_prefix_space_makes_another_piece():
    spaced = hub("gpt2").edit("pre_tokenizer.add_prefix_space", True)
    comparison = tokviz.compare(hub("gpt2"), spaced, "Hello world")
    assert [row.kind for row in comparison.rows] == ["different", "same"]
    assert comparison.first_stage == "pre_tokenizer"


def test_unknown_tokens_are_the_same_piece():
    comparison = tokviz.compare(word_level(["?", "a"]), word_level(["a", "?"]), "a b")
    assert [row.kind for row in comparison.rows] == ["same_pieces", "same_pieces"]
    assert comparison.first_stage == "model"


@examples(120)
@given(
    names=st.tuples(st.sampled_from(SAMPLES), st.sampled_from(SAMPLES)),
    texts=st.lists(
        st.lists(st.sampled_from([*"ab ,\n\té東🤗ﬁ\u0301\u200b\0", "the", "[SEP]", "<s>"]), max_size=12).map(
            "".join
        ),
        min_size=1,
        max_size=2,
    ),
    special=st.booleans(),
    pre_split=st.booleans(),
)
def test_rows_contain_the_librarys_tokens_once_and_in_order(names, texts, special, pre_split):
    texts = [text.split(" ") for text in texts] if pre_split else texts
    comparison = tokviz.compare(*map(sample, names), *texts, add_special_tokens=special)
    expected = [
        library(n).encode(*texts, add_special_tokens=special, is_pretokenized=pre_split) for n in names
    ]
    rows = list(comparison.rows)
    for side, encoding in zip("ab", expected, strict=True):
        assert [id for row in rows for id in getattr(row, side).ids] == encoding.ids
        for row in (row for row in rows if row.span and not comparison.same):
            tokens = getattr(row, side)
            for start, end in encoding.offsets[tokens.start :][: len(tokens.ids)]:
                assert row.span[0] <= start <= end <= row.span[1]
    assert comparison.same == (expected[0].ids == expected[1].ids) == all(row.kind == "same" for row in rows)
    assert comparison.same == (comparison.first_stage in (None, "decoder"))
    assert all(row.text == comparison.a.sources[row.sequence][slice(*row.span)] for row in rows if row.span)


@pytest.mark.hub
@pytest.mark.parametrize(
    ("path", "value", "stage"),
    [
        ("normalizer.lowercase", False, "normalizer"),
        ("pre_tokenizer", {"type": "WhitespaceSplit"}, "pre_tokenizer"),
        ("model.max_input_chars_per_word", 2, "model"),
        ("truncation", TRUNCATION, "truncation"),
        ("post_processor", None, "post_processor"),
        ("padding", PADDING, "padding"),
        ("decoder", None, "decoder"),
        ("added_tokens", [], "added_tokens"),
        ("normalizer.handle_chinese_chars", False, None),
    ],
)
def test_the_first_stage_is_the_one_that_was_edited(path, value, stage):
    bert = hub("bert-base-uncased")
    assert tokviz.compare(bert, bert.edit(path, value), "Hello, [MASK] tokenizers").first_stage == stage


def test_a_difference_that_a_later_stage_undoes_is_not_where_they_part():
    stripped = word_level(
        ["?", "b", "a"], normalizer={"type": "Strip", "strip_left": True, "strip_right": True}
    )
    assert tokviz.compare(word_level(["?", "a", "b"]), stripped, " a b ").first_stage == "model"


@pytest.mark.hub
def test_templates_line_up_around_a_pair_and_padding_is_separate():
    padded = hub("bert-base-uncased").edit("padding", PADDING)
    assert [row[1:3] for row in table(tokviz.compare(padded, hub("roberta-base"), "one", "two"))] == [
        (["[CLS]"], ["<s>"]),
        (["one"], ["one"]),
        (["[SEP]"], ["</s>", "</s>"]),
        (["two"], ["two"]),
        (["[SEP]"], ["</s>"]),
        (["[PAD]"] * 7, []),
    ]


def test_a_template_that_swaps_the_texts_still_lines_up():
    pieces = [{"Sequence": {"id": name, "type_id": 0}} for name in "BA"]
    template = {"type": "TemplateProcessing", "single": pieces[1:], "pair": pieces, "special_tokens": {}}
    a, b = (word_level(words, post_processor=template) for words in ("?abc", "?cab"))
    rows = tokviz.compare(a, b, "a b", "c").rows
    assert [(row.text, row.sequence) for row in rows] == [("c", 1), ("a", 0), ("b", 0)]


def test_spaces_kept_on_opposite_sides_do_not_chain_the_text_into_one_row():
    def keeping(behavior, words):
        split = {"type": "Split", "pattern": {"String": " "}, "behavior": behavior, "invert": False}
        return word_level(words, pre_tokenizer=split)

    a, b = keeping("MergedWithPrevious", ["?", "a "]), keeping("MergedWithNext", [" a", "?"])
    assert len(tokviz.compare(a, b, "a a a a").rows) == 4


def test_a_space_token_goes_with_the_word_after_it():
    rows = tokviz.compare("wordpiece", "sentencepiece-bpe", "a 🤗", add_special_tokens=False).rows
    assert [(row.text, len(row.b.ids)) for row in rows] == [("a", 1), (" 🤗", 5)]


def test_a_long_word_is_split_where_both_sides_split_it():
    rows = tokviz.compare("byte-bpe", "sentencepiece-bpe", "東京" * 500).rows
    assert max(len(row.text) for row in rows) == 1


def test_an_empty_text_has_no_rows():
    comparison = tokviz.compare("byte-bpe", "wordpiece", "", add_special_tokens=False)
    assert (comparison.same, list(comparison.rows), comparison.first_stage) == (True, [], None)
