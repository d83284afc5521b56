"""Comparing after an edit gives exactly what comparing the whole text gives."""

import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import tokviz
from tests.support import ROOT, generated
from tests.support.edits import edited_inputs, outcome
from tests.support.sentencepiece_models import trained
from tests.support.tiers import examples
from tokviz.analysis.compare import realign, stages
from tokviz.analysis.compare.comparison import recompare
from tokviz.engine import decoded_blocks, incremental
from tokviz.formats.encode_input import EncodeInput
from tokviz.views.compare.view import comparison_view


def described(comparison, pages=100):
    rows = comparison.rows
    arrays = (rows.starts, rows.ends, rows.a_bounds, rows.b_bounds, rows.kinds)
    return [array.tolist() for array in arrays], comparison_view(comparison, pages=pages).payload


def realigned_edits(a, b, seed):
    """Assert that each comparison after an edit equals a whole one. Return how many reused rows."""
    previous, tables, splice = None, [], realign._spliced
    for each in edited_inputs(a, seed, count=8, words=25):
        whole = outcome(tokviz.compare, a, b, *each.texts, add_special_tokens=each.add_special_tokens)
        if isinstance(whole, str):
            continue
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(incremental, "SPLICE_CHARS", 0)
            patch.setattr(decoded_blocks, "BLOCK_TOKENS", 8)
            patch.setattr(realign, "SHORTEST_CHARS", 0)
            patch.setattr(stages, "_HEAD_PIECES", 3)
            patch.setattr(realign, "_spliced", lambda *args: tables.append(splice(*args)) or tables[-1])
            previous = recompare(a, b, previous, each)
            found = described(previous)
        assert found == described(whole), each
    return sum(table is not None for table in tables)


@pytest.mark.parametrize(
    "names", [("byte-bpe", "wordpiece"), ("wordpiece", "wordpiece"), ("unigram", "sentencepiece-bpe")]
)
def test_the_samples_reuse_their_rows(names):
    a, b = map(tokviz.load, names)
    assert sum(realigned_edits(a, b, seed) for seed in range(4)) > 5


@pytest.mark.parametrize("name", ["tiktoken-ranks.tiktoken", "tekken.json", "gguf.gguf"])
def test_other_runtimes_reuse_their_rows(name):
    a, b = tokviz.load(ROOT / "sample_configs" / name), tokviz.load(trained("bpe"))
    assert sum(realigned_edits(a, b, seed) for seed in range(4)) > 5


def test_a_long_text_is_spliced_with_the_real_thresholds():
    a, b = tokviz.load("byte-bpe"), tokviz.load("wordpiece")
    text, comparison = "the quick brown fox, and the café's lazy dog.\n" * 250, None
    for place in (0, 0, 6_000, 6_001, len(text) + 4):
        text = f"{text[:place]}x{text[place:]}"
        comparison = recompare(a, b, comparison, EncodeInput(text))
        assert described(comparison, pages=1) == described(tokviz.compare(a, b, text), pages=1)
    assert comparison.a.is_spliced
    assert comparison.b.is_spliced


@examples(200)
@given(generated.configs, generated.configs, st.booleans(), st.integers(0, 10**6))
def test_generated_pipelines(first, second, share_model, seed):
    second = first | {"normalizer": second["normalizer"]} if share_model else second
    a, b = (outcome(tokviz.load, json.dumps(config).encode()) for config in (first, second))
    assume(not isinstance(a, str) and not isinstance(b, str))
    realigned_edits(a, b, seed)
