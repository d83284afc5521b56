"""Decode traces, and their stream, which must emit what the library's `DecodeStream` emits."""

import json
import random

import pytest
import tokenizers
from tokenizers.decoders import DecodeStream

import tokviz
from tests.support import hub_file
from tests.support.reference import TEXTS
from tests.support.tiers import marked
from tokviz import limits
from tokviz.formats.sources.model_info import ModelInfo

BYTES = [f"<0x{byte:02X}>" for byte in b"\xe6\x9d\xb1 A\xff"]
TOKENS = ["<pad>", "l", "o", "|", "▁", "▁a", "##s", ".", "'", "b</w>", "Ġ", "Ġæ", "Ŀ", "±", "\ufffd", *BYTES]
REPLACE = {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}
STRIP = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
CTC = {"type": "CTC", "pad_token": "<pad>", "word_delimiter_token": "|", "cleanup": True}
LLAMA = {"type": "Sequence", "decoders": [REPLACE, {"type": "ByteFallback"}, {"type": "Fuse"}, STRIP]}
WORDPIECE = {"type": "WordPiece", "prefix": "##", "cleanup": True}
DECODERS = [
    *(None, CTC, LLAMA, WORDPIECE, {"type": "BPEDecoder", "suffix": "</w>"}),
    {"type": "ByteLevel", "add_prefix_space": True, "trim_offsets": True, "use_regex": True},
    {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True},
]


def with_decoder(decoder):
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    model = {"type": "WordLevel", "vocab": {t: id for id, t in enumerate(TOKENS)}, "unk_token": "<pad>"}
    added = [{"id": 0, "content": "<pad>", "special": True, **flags}]
    return tokviz.Tokenizer({"version": "1.0", "added_tokens": added, "model": model, "decoder": decoder})


def stream_of(decoder, *tokens, skip=True):
    return with_decoder(decoder).trace_decode(map(TOKENS.index, tokens), skip_special_tokens=skip).stream


def assert_same_stream(tok, library, ids, skip):
    trace, stream = tok.trace_decode(ids, skip_special_tokens=skip), DecodeStream(skip_special_tokens=skip)
    assert trace.text == library.decode(ids, skip_special_tokens=skip)
    assert [entry.alone for entry in trace.stream] == [library.decode([id], skip) for id in ids]
    for entry in trace.stream:
        if entry.error:
            with pytest.raises(Exception, match="Invalid prefix"):
                stream.step(library, entry.id)
            return
        assert entry.emitted == (stream.step(library, entry.id) or ""), ids


@pytest.mark.parametrize("decoder", DECODERS, ids=lambda decoder: decoder and decoder["type"])
def test_random_ids_are_emitted_as_by_the_library(decoder):
    tok, rng = with_decoder(decoder), random.Random(0)
    library = tokenizers.Tokenizer.from_str(json.dumps(tok.config))
    for _ in range(150):
        pool = rng.sample(range(len(TOKENS) + 1), rng.randint(2, 8))
        assert_same_stream(tok, library, rng.choices(pool, k=rng.randint(0, 14)), rng.random() < 0.5)


@pytest.mark.parametrize(
    "name", ["byte-bpe", "sentencepiece-bpe", *marked("hub", "gpt2", "xlm-roberta-base")]
)
def test_real_texts_are_emitted_as_by_the_library(name):
    tok = tokviz.load(name if "bpe" in name else hub_file(name))
    library = tokenizers.Tokenizer.from_str(tok.to_json())
    for number, text in enumerate(TEXTS[:15]):
        assert_same_stream(tok, library, library.encode(text).ids, bool(number % 2))


@pytest.mark.parametrize("name", ["spm-model", "gguf", "tekken", "tiktoken-ranks"])
def test_in_other_runtimes_the_stream_adds_up_to_the_text(name):
    tok = tokviz.load(name)
    for skip in (True, False):
        ids = [*tok.added.by_id][:2] + tok.encode("Hello wide 東京 🤗 world").ids
        trace = tok.trace_decode(ids, skip_special_tokens=skip)
        assert (
            "".join(e.emitted for e in trace.stream)
            == trace.text
            == tok.decode(ids, skip_special_tokens=skip)
        )


@pytest.mark.hub
def test_gpt2_holds_the_bytes_of_a_split_character():
    stream = tokviz.load(hub_file("gpt2")).trace_decode([64, 12520, 99, 232]).stream
    assert [(e.emitted, e.held) for e in stream] == [
        ("a", b""),
        ("", " 🦊".encode()[:3]),
        ("", " 🦊".encode()[:4]),
        (" 🦊", b""),
    ]
    assert ["part of a character" in (e.problem or "") for e in stream] == [False, True, True, True]


@pytest.mark.parametrize(
    ("decoder", "tokens", "words"),
    [
        (LLAMA, ["▁a", "▁a"], "loses its space. The Strip decoder"),
        (LLAMA, ["l", *BYTES[:3]], "only a part of a character"),
        (CTC, ["l", "l"], "The CTC decoder merges it with the same token before it. A double"),
        (CTC, ["l", "<pad>", "l"], 'skipping special tokens first removed the "<pad>"'),
        (WORDPIECE, ["l", "##s"], 'The WordPiece decoder treats it differently after other tokens: "s"'),
        (None, ["l", "o"], "With no decoder"),
    ],
)
def test_a_mark_says_why_decoding_alone_goes_wrong(decoder, tokens, words):
    stream = stream_of(decoder, *tokens)
    assert stream[0].problem is None and words in stream[-1].problem


def test_nothing_is_marked_where_decoding_alone_is_right():
    assert [entry.problem for entry in stream_of(CTC, "l", "<pad>", "l", "o", skip=False)] == [None] * 4


def test_a_long_run_that_emits_nothing_stays_fast_or_stops_at_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_STREAM_CONTEXT_IDS", 20)
    assert stream_of(LLAMA, "l", *["<pad>"] * 100, "o")[-1].emitted == "o"
    assert [bool(entry.error) for entry in stream_of(CTC, *["l"] * 30)].count(True) == 1


def test_the_steps_start_from_the_tokens():
    steps = with_decoder(LLAMA).trace_decode([0, 5, 5]).steps
    assert [step.component for step in steps] == [None, "Replace", "ByteFallback", "Fuse", "Strip"]
    assert [list(step.pieces.texts) for step in steps[::2]] == [["▁a", "▁a"], [" a", " a"], ["a a"]]


def test_an_unknown_id_is_never_dropped_without_a_notice():
    tok = tokviz.Tokenizer(with_decoder(LLAMA).config, info=ModelInfo(embedding_rows=32))
    spare, foreign = (tok.trace_decode([1, id]).notice for id in (30, 99))
    assert "id 30" in spare and "spare row" in spare and "id 99" in foreign and "spare" not in foreign
    with pytest.warns(UserWarning, match="id 99"):
        assert tok.decode([1, 99]) == "l"


def test_a_trace_decodes_only_when_its_steps_are_read():
    trace = with_decoder(LLAMA).trace("l")
    assert len(trace.words) == 1 and "steps" not in vars(trace)
    assert trace.steps[: len(trace.encoding_steps)] == trace.encoding_steps and trace.decoded == "l"
