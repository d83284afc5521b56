"""Editing, tracing, old spellings, and input that cannot be used."""

import json

import numpy as np
import pytest
import tokenizers

import tokviz
from tests.support import DATA, hub_file
from tests.support.reference import TEXTS, assert_same_encoding
from tokviz import TokvizError

WORDS = {"type": "WordLevel", "vocab": {"<unk>": 0, "a": 1, "b": 2, "▁a": 3}, "unk_token": "<unk>"}


def library_of(tok):
    return tokenizers.Tokenizer.from_str(tok.to_json())


def load(**config):
    return tokviz.load(json.dumps({"model": WORDS} | config).encode())


@pytest.fixture(scope="module")
def bert():
    return tokviz.load(hub_file("bert-base-uncased"))


@pytest.fixture(scope="module")
def gpt2():
    return tokviz.load(hub_file("gpt2"))


@pytest.mark.parametrize(
    ("sample", "path", "value"),
    [
        ("wordpiece", "normalizer.lowercase", False),
        ("wordpiece", "normalizer", None),
        ("wordpiece", "model.max_input_chars_per_word", 4),
        ("wordpiece", "added_tokens[2].lstrip", True),
        ("wordpiece", "truncation", {"max_length": 6, "strategy": "LongestFirst", "stride": 1}),
        ("byte-bpe", "pre_tokenizer.add_prefix_space", True),
        ("byte-bpe", "model.merges", []),
        ("byte-bpe", "model.merges[0]", None),
        ("byte-bpe", 'model.vocab["Ġthe"]', 70000),
        ("sentencepiece-bpe", "model.byte_fallback", False),
        ("unigram", "model.vocab[20][1]", -30.0),
    ],
)
def test_an_edit_acts_as_the_edited_file_does_and_leaves_the_original(sample, path, value):
    tok = tokviz.load(sample)
    before = tok.to_json()
    for text in TEXTS:
        tok.encode(text)  # fills the word cache, which the variant must not inherit
    edited = tok.edit(path, value)
    library = library_of(edited)
    for text in TEXTS:
        assert_same_encoding(edited, library, text)
    assert tok.to_json() == before != edited.to_json()


@pytest.mark.hub
def test_a_variant_shares_the_vocabulary_and_the_merges(gpt2):
    variant = gpt2.edit("model.ignore_merges", True).edit("pre_tokenizer.add_prefix_space", True)
    assert variant.model.vocabulary is gpt2.model.vocabulary
    assert variant.model.table is gpt2.model.table


@pytest.mark.hub
@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("normalizer.lowercas", False, 'did you mean "lowercase"'),
        ("normaliser", None, 'did you mean "normalizer"'),
        ("normalizer.lowercase", "no", 'normalizer.lowercase: "no" should be true or false'),
        ("truncation.max_length", 5, "truncation is null"),
        ("added_tokens[99].lstrip", True, "added_tokens has no 99"),
        ("a..b", 1, "is not a JSON path"),
        ("model.type", "Unigram", "model.vocab"),
    ],
)
def test_a_bad_edit_names_its_cause(bert, path, value, message):
    with pytest.raises(TokvizError, match=message):
        bert.edit(path, value)


@pytest.mark.hub
def test_each_member_of_a_sequence_is_a_step():
    tok = tokviz.load(hub_file("t5-small"))
    steps = tok.trace("ﬁne  day").steps
    assert [(step.stage, step.component, step.changed) for step in steps] == [
        ("input", None, False),
        ("added_tokens", None, False),
        ("normalizer", "Precompiled", True),
        ("pre_tokenizer", "WhitespaceSplit", True),
        ("pre_tokenizer", "Metaspace", True),
        ("model", "Unigram", True),
        ("post_processor", "TemplateProcessing", True),
        ("decoder", "Metaspace", True),
    ]
    assert steps[4].path == "pre_tokenizer.pretokenizers[1]"


@pytest.mark.hub
def test_a_trace_ends_in_the_librarys_encoding_and_decoding():
    path = hub_file("all-MiniLM-L6-v2")
    library = tokenizers.Tokenizer.from_file(str(path))
    trace, expected = tokviz.load(path).trace(TEXTS[-1], TEXTS[3]), library.encode(TEXTS[-1], TEXTS[3])
    padded = next(step for step in trace.steps if step.stage == "padding")
    assert [(p.text, p.span, p.id) for p in padded.pieces] == list(
        zip(expected.tokens, expected.offsets, expected.ids, strict=True)
    )
    assert [piece.sequence for piece in padded.pieces] == expected.sequence_ids
    assert trace.decoded == library.decode(expected.ids)


@pytest.mark.hub
def test_pieces_say_which_pre_split_word_they_belong_to(bert):
    words = bert.trace(["Hi,", "you"]).words
    assert [(p.text, p.sequence, p.span) for p in words] == [
        ("hi", 0, (0, 2)),
        (",", 0, (2, 3)),
        ("you", 1, (0, 3)),
    ]


@pytest.mark.parametrize(
    "config",
    [
        {
            "pre_tokenizer": {
                "type": "Metaspace",
                "replacement": "▁",
                "add_prefix_space": True,
                "str_rep": "▁",
            }
        },
        {"normalizer": {"strip_left": True, "strip_right": False}},
        {"normalizer": {"normalizers": [{"type": "Lowercase"}]}},
        {"post_processor": {"type": "RobertaProcessing", "cls": ["<s>", 7], "sep": ["</s>", 8]}},
        {"decoder": {"suffix": "a"}},
        {"pre_tokenizer": {"type": "Punctuation"}},
        {"model": {"vocab": {"a": 0, "b": 1, "ab": 2}, "merges": ["#version: 0.2", "a b"]}},
        {"model": {"vocab": [["<unk>", 0], ["a", -1]], "unk_id": 0}},
    ],
)
def test_old_spellings(config):
    tok = load(**config)
    assert assert_same_encoding(tok, library_of(tok), " A ab, a", "a")


@pytest.mark.hub
def test_scores_are_rounded_as_the_library_rounds_them():
    path = hub_file("xlm-roberta-base")
    scores = tokviz.load(path).model.scores
    saved = json.loads(tokenizers.Tokenizer.from_file(str(path)).to_str())["model"]["vocab"]
    assert [scores[id] for id in range(len(saved))] == [score for _, score in saved]


@pytest.mark.parametrize("text", ["ab c", "a", "x", "é", ""])
def test_an_added_token_that_normalizes_to_nothing(text):
    tok = tokviz.load(DATA / "faulty" / "added-normalizes-to-empty.json")
    assert_same_encoding(tok, library_of(tok), text)


@pytest.mark.hub
def test_dropout_is_left_out_and_announced(gpt2):
    tok = gpt2.edit("model.dropout", 0.5)
    assert tok.encode(TEXTS[-1]).ids == library_of(gpt2).encode(TEXTS[-1]).ids
    assert "dropout" in tok.notices[0]


@pytest.mark.hub
def test_ids_do_not_wait_for_a_pairs_overflow():
    encoding = tokviz.load(hub_file("all-MiniLM-L6-v2")).encode("word " * 40_000, "other " * 40_000)
    assert len(encoding.ids) == 128
    with pytest.raises(TokvizError, match="overflow windows would pass the limit"):
        _ = encoding.overflowing


@pytest.mark.hub
@pytest.mark.parametrize(
    ("text", "message"),
    [(None, "is not a text"), (b"a", "is not a text"), ([1], "is not a text"), ("a\ud83d", "U.D83D")],
)
def test_what_is_not_text_is_refused(bert, text, message):
    with pytest.raises(TokvizError, match=message):
        bert.encode(text)


@pytest.mark.hub
def test_decode_takes_arrays_and_names_what_is_no_id(bert):
    assert bert.decode(np.array([7592, 2088, 99999])) == library_of(bert).decode([7592, 2088, 99999])
    with pytest.raises(TokvizError, match="-100 is not an id"):
        bert.decode([101, -100])
    with pytest.raises(TokvizError, match="is not a list of ids"):
        bert.decode(["101"])


def test_a_failing_decoder_leaves_the_rest_of_the_trace():
    trace = tokviz.load(DATA / "faulty" / "decoder-strip-overrun.json").trace("a")
    assert trace.encoding.ids == [1]
    assert trace.steps[-1].error.startswith("decoder.stop")
