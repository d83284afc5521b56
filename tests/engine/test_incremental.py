"""Tracing an edit gives exactly what tracing the whole text gives."""

import gc
import json
import pickle
import weakref

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import tokviz
from tests.support import ROOT, generated, hub_file, outside_file
from tests.support.edits import assert_retraces, edited_inputs, outcome
from tests.support.llama_cpp import SMALL_VOCABULARIES, write_gguf
from tests.support.sentencepiece_models import trained
from tests.support.tiers import examples, marked
from tokviz.engine import decoded_blocks, incremental
from tokviz.engine.incremental import retrace
from tokviz.formats.encode_input import EncodeInput

SAMPLES = ROOT / "sample_configs"
PROSE = "the quick brown fox jumps over the lazy dog. " * 5


@pytest.fixture(autouse=True, scope="module")
def splice_short_texts():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(incremental, "SPLICE_CHARS", 0)
        patch.setattr(decoded_blocks, "BLOCK_TOKENS", 8)
        yield


def spliced_edits(tok, seeds=2):
    return sum(assert_retraces(tok, edited_inputs(tok, seed)) for seed in range(seeds))


@examples(300)
@given(generated.configs, st.integers(0, 10**6))
def test_generated_pipelines(config, seed):
    tok = outcome(tokviz.load, json.dumps(config).encode())
    assume(not isinstance(tok, str))
    assert_retraces(tok, edited_inputs(tok, seed, count=6, words=25))


one, component = generated.one, generated.component
_piece_normalizers = component("PrefixSpace") | component(
    "Metaspace",
    replacement=one("▁", "_"),
    prepend=one("always", "first", "never"),
    whitespace_match=one("only_space", "any_unicode"),
)


def _in_format_2(value):
    """Return a component's JSON with its patterns as format 2.0 writes them."""
    if isinstance(value, list):
        return [_in_format_2(each) for each in value if each["type"] not in ("ByteLevel", "Metaspace")]
    if not isinstance(value, dict):
        return value
    if "Regex" in value:
        return {"Regex": {"pattern": value["Regex"], "syntax": "fancy_regex"}}
    return {key: _in_format_2(each) for key, each in value.items()}


@examples(200)
@given(generated.configs, st.none() | _piece_normalizers, st.booleans(), st.integers(0, 10**6))
def test_generated_pipelines_in_format_2(config, piece_normalizer, byte_level, seed):
    config = config | {"version": "2.0", "piece_normalizer": piece_normalizer, "post_processor": None}
    config |= {"decoder": None, "model": config["model"] | {"byte_level": byte_level}}
    for stage in ("normalizer", "pre_tokenizer"):
        config[stage] = next(iter(_in_format_2([config[stage]] if config[stage] else [])), None)
    tok = outcome(tokviz.load, json.dumps(config).encode())
    assume(not isinstance(tok, str))
    assert_retraces(tok, edited_inputs(tok, seed, count=6, words=25))


@pytest.mark.parametrize(
    ("name", "runtime"),
    [
        *(
            (f"{name}.json", "tokenizers")
            for name in ("byte-bpe", "sentencepiece-bpe", "unigram", "wordpiece")
        ),
        ("tiktoken-ranks.tiktoken", "tiktoken"),
        ("tekken.json", "mistral-common"),
        ("gguf.gguf", "llama.cpp"),
        *marked("slow", ("model-folder", "transformers")),
    ],
)
def test_the_samples_are_spliced(name, runtime):
    assert spliced_edits(tokviz.load(SAMPLES / name, runtime=runtime)) > 10


@pytest.mark.parametrize(
    ("model_type", "options", "is_spliced"),
    [
        ("bpe", {}, True),
        (
            "bpe",
            {"byte_fallback": True, "remove_extra_whitespaces": False, "user_defined_symbols": "ab,<b>"},
            True,
        ),
        ("bpe", {"treat_whitespace_as_suffix": True}, True),
        ("bpe", {"split_by_whitespace": False}, True),
        ("unigram", {}, False),
        ("word", {}, False),
    ],
)
def test_sentencepiece(model_type, options, is_spliced):
    assert bool(spliced_edits(tokviz.load(trained(model_type, **options)))) == is_spliced


@pytest.mark.parametrize("kind", SMALL_VOCABULARIES)
def test_llama_cpp(kind, tmp_path):
    tok = tokviz.load(write_gguf(tmp_path / "model.gguf", **SMALL_VOCABULARIES[kind]))
    assert bool(spliced_edits(tok)) == (kind != "t5")


@pytest.mark.parametrize(
    "name",
    [
        *marked("hub", "gpt2", "bert-base-uncased", "roberta-base", "t5-small", "ModernBERT-base"),
        *marked("outside_data", "phi3.json", "falcon.json", "clip.json"),
    ],
)
def test_published_tokenizers_are_spliced(name):
    tok = tokviz.load(outside_file(f"tokenizers/{name}") if name.endswith(".json") else hub_file(name))
    assert spliced_edits(tok, seeds=6) > 20


@pytest.mark.hub
def test_a_removed_first_character_moves_every_offset_after_a_character_map():
    tok = tokviz.load(hub_file("t5-small"))
    texts = [PROSE, f"\x01{PROSE}", f"\x01{PROSE}a", PROSE, f"{PROSE}a"]
    assert assert_retraces(tok, map(EncodeInput, texts)) == 1


@pytest.mark.parametrize(
    "pattern", [r"(?<=o) \w+", r"\w+ \w+", r"\w+(?= [a-z ]*!)", r"(\w)\1", r"\w*", "^.."]
)
def test_a_pattern_that_reads_across_words_is_not_spliced_there(pattern):
    split = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
    tok = tokviz.load(SAMPLES / "wordpiece.json").edit("pre_tokenizer", split)
    text = "go to a zoo " * 9
    assert assert_retraces(tok, map(EncodeInput, [text, f"a {text}", f"a {text}!", f"{text}!"])) == 0


def test_typing_decodes_nothing_until_it_is_read_and_then_only_near_the_edit(monkeypatch):
    tok, counts = tokviz.load(SAMPLES / "byte-bpe.json"), []
    decode = type(tok.parts.decoders[0]).decode

    def counted(self, tokens):
        counts.append(len(tokens))
        return decode(self, tokens)

    monkeypatch.setattr(type(tok.parts.decoders[0]), "decode", counted)
    trace = tok.trace(PROSE * 10)
    assert not counts
    assert trace.decoded == PROSE * 10
    counts.clear()
    edited = f"{PROSE * 5}and {PROSE * 5}"
    trace = retrace(tok, trace, EncodeInput(edited))
    assert (trace.decoded, trace.steps[-1].changed) == (edited, True)
    assert sum(counts) < len(trace.encoding) / 10


def test_blocks_do_not_hide_a_decoded_text_that_grows_past_the_limit():
    grow = {"type": "Replace", "pattern": {"String": "t"}, "content": "t" * 5_000}
    trace = tokviz.load(SAMPLES / "wordpiece.json").edit("decoder", grow).trace(PROSE * 5)
    assert "limit on growth" in trace.steps[-1].error


@pytest.mark.parametrize("name", ["byte-bpe", "sentencepiece-bpe", "unigram", "wordpiece"])
def test_a_tokenizer_can_still_be_pickled_after_an_edit(name):
    tok = tokviz.load(name)
    trace = retrace(tok, tok.trace(PROSE), EncodeInput(f"a {PROSE}"))
    assert trace.is_spliced
    assert pickle.loads(pickle.dumps(tok)).encode(f"a {PROSE}").ids == trace.encoding.ids


def test_a_trace_of_another_tokenizer_or_shape_is_not_reused():
    tok = tokviz.load(SAMPLES / "wordpiece.json")
    other = tok.edit("normalizer", None).trace(PROSE.upper())
    assert retrace(tok, other, EncodeInput(PROSE.upper())).encoding.ids == tok.encode(PROSE.upper()).ids
    shapes = [(PROSE,), (PROSE, PROSE), ([PROSE, PROSE],), (PROSE, PROSE), ([PROSE],), (PROSE,)]
    assert assert_retraces(tok, (EncodeInput(*texts) for texts in shapes)) == 0


def test_typing_keeps_no_earlier_trace_and_no_growing_array():
    tok = tokviz.load(SAMPLES / "wordpiece.json")
    trace = tok.trace(PROSE, f"  {PROSE}")
    first = weakref.ref(trace.words.state)
    for key in range(60):
        trace = retrace(tok, trace, EncodeInput(PROSE, f"  {'ab'[key % 2]}{PROSE}"))
        assert trace.is_spliced
    gc.collect()
    assert first() is None
    assert len(trace.words.state.char_start) <= sum(map(len, trace.sources))
    assert len(trace.words.state.unique_texts) <= len(trace.words)
