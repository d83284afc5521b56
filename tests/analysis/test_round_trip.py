"""A round trip that changes the text names the step and the setting at each place."""

import pytest
import tokenizers

import tokviz
from tests.support import hub_file
from tests.support.damage import added
from tests.support.sentencepiece_models import generated_texts
from tests.support.tiers import marked
from tokviz import limits
from tokviz.analysis.decode.round_trip import round_trip_changes

TRUNCATION = {"max_length": 3, "stride": 0, "strategy": "LongestFirst", "direction": "Right"}
CTC = {"type": "CTC", "pad_token": "_", "word_delimiter_token": "|", "cleanup": True}


def found(tok, *texts):
    changes = round_trip_changes(tok.trace(*texts))
    return [
        (c.span[0], c.original, c.decoded, c.blame.component or c.blame.stage, *c.blame.settings)
        for c in changes
    ]


def with_token(tok, content, **flags):
    token = added(content, tok.vocab_size, special=False, normalized=False, **flags)
    return tok.edit("added_tokens", [*tok.config["added_tokens"], token])


@pytest.mark.parametrize("name", ["byte-bpe", *marked("hub", "gpt2")])
def test_a_prefix_space_is_named_at_the_start_and_after_an_added_token(name):
    tok = tokviz.load(hub_file(name) if name == "gpt2" else name).edit("pre_tokenizer.add_prefix_space", True)
    tok = with_token(tok, "gizmo")
    library = tokenizers.Tokenizer.from_str(tok.to_json())
    assert library.decode(library.encode("two gizmos").ids) == " two gizmo s"
    assert found(tok, "two gizmos") == [(at, "", " ", "ByteLevel", "add_prefix_space") for at in (0, 9)]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("wordpiece", "the Cat", [(4, "C", "c", "BertNormalizer", "lowercase")]),
        ("wordpiece", "café", [(3, "é", "e", "BertNormalizer", "strip_accents")]),
        ("wordpiece", "a  b", [(2, " ", "", "BertPreTokenizer")]),
        ("wordpiece", "a , b", [(1, " ", "", "WordPiece", "cleanup")]),
        ("wordpiece", "a-b", [(1, "", " ", "WordPiece"), (2, "", " ", "WordPiece")]),
        ("wordpiece", "abΩ ab", [(0, "abΩ", "", "WordPiece", "vocab"), (3, " ", "", "BertPreTokenizer")]),
        ("sentencepiece-bpe", " a", [(0, " ", "", "Strip", "start")]),
        ("sentencepiece-bpe", "s<s>s", [(1, "<s>", "", "decoder", "skip_special_tokens")]),
        ("unigram", "ﬁt", [(0, "ﬁ", "fi", "NFKC")]),
        ("spm-model", "aΩ", [(1, "Ω", " ⁇ ", "SentencePieceUnigram", "vocab")]),
        ("spm-model", "a ", [(1, " ", "", "RemoveExtraWhitespaces")]),
        ("tiktoken-ranks", "a 東京", []),
    ],
)
def test_the_step_and_its_setting_are_named(name, text, expected):
    assert found(tokviz.load(name), text) == expected


def test_added_tokens_truncation_and_decoders_are_named():
    tok = tokviz.load("byte-bpe")
    assert found(with_token(tok, "<x>", lstrip=True), "a <x>") == [(1, " ", "", "added_tokens", "lstrip")]
    assert found(with_token(tok, "<x>", rstrip=True), "<x> a") == [(3, " ", "", "added_tokens", "rstrip")]
    assert found(with_token(tok, "čaj"), "čaj") == [(0, "č", "\r", "ByteLevel")]
    assert found(tok.edit("truncation", TRUNCATION), "a a a a") == [(5, " a", "", "truncation", "max_length")]
    letters = tokviz.Tokenizer(
        {"model": {"type": "BPE", "vocab": {"a": 0, "l": 1}, "merges": []}, "decoder": CTC}
    )
    assert "double letter" in round_trip_changes(letters.trace("all"))[0].blame.sentence


def test_a_change_in_a_pair_names_its_text():
    (change,) = round_trip_changes(tokviz.load("wordpiece").trace("a", "b C"))
    assert (change.sequence, change.span) == (1, (2, 3))


@pytest.mark.parametrize(
    "name", ["wordpiece", "sentencepiece-bpe", "unigram", "spm-model", "wordlevel-stories"]
)
def test_the_changes_turn_the_text_into_the_decoded_text(name):
    tok = tokviz.load(name)
    for text in generated_texts(30, longest=6):
        trace, changed = tok.trace(text), text
        for change in reversed(round_trip_changes(trace)):
            assert text[slice(*change.span)] == change.original
            changed = changed[: change.span[0]] + change.decoded + changed[change.span[1] :]
        assert changed == trace.decoded


def test_in_a_long_text_only_the_chosen_span_is_examined(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROUND_TRIP_CHARS", 8)
    trace = tokviz.load("wordpiece").trace("A cat and A dog and A cow")
    assert [change.span for change in round_trip_changes(trace, 9, 16)] == [(10, 11)]
