"""The trace view's data is complete across its parts, and each part has a limited size."""

import functools
import json

import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.support import DATA, ROOT
from tests.support.tiers import examples
from tokviz.analysis.duplicate_special_tokens import duplicate_notice
from tokviz.views.core import paging
from tokviz.views.core.marks import visible, visible_bytes
from tokviz.views.core.view import View
from tokviz.views.encode.tokens import tokens_view
from tokviz.views.trace.selection import Selection, first_difference, read_selection
from tokviz.views.trace.view import TraceViews, trace_view

SAMPLES = ["wordpiece", "byte-bpe", "sentencepiece-bpe", "unigram"]
load = functools.cache(tokviz.load)
TEXTS = st.lists(
    st.sampled_from([*"ab ,\né東🤗\u0301\u200b", "token", "[SEP]", "<s>", "  "]), max_size=30
).map("".join)


@functools.cache
def library(name):
    return tokenizers.Tokenizer.from_file(str(ROOT / "sample_configs" / f"{name}.json"))


def all_parts(trace):
    return json.loads(trace_view(trace, pages=10**6).to_json())["parts"]


def ids_in(parts):
    tokens = [token for part in parts for token in part["tokens"] if "id" in token]
    return [token["id"] for token in tokens for _ in range(token.get("count", 1))]


@pytest.mark.parametrize("name", SAMPLES)
@examples(60)
@given(text=TEXTS, pair=st.none() | TEXTS, split=st.booleans())
def test_the_parts_contain_every_token_and_every_character_once(name, text, pair, split):
    inputs = [value.split(" ") if split else value for value in (text, pair) if value is not None]
    trace = load(name).trace(*inputs)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(paging, "PART_CHARS", 9)
        patch.setattr(paging, "PART_TOKENS", 5)
        parts = all_parts(trace)
    assert ids_in(parts) == library(name).encode(*inputs, is_pretokenized=split).ids
    for index, step in enumerate(trace.steps):
        if (stages := [part["stages"][index] for part in parts])[0] and step.stage != "decoder":
            pieces = [piece["text"] for stage in stages for piece in stage.get("pieces", [])]
            assert "tokens" in stages[0] or "".join(pieces) == "".join(piece.text for piece in step.pieces)


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("unit", ["a", " ", "東", "🤗", "a\n"])
def test_the_payload_does_not_grow_with_the_text(name, unit):
    short, long = (
        TraceViews(load(name).trace(unit * size)).view(page=1).to_json() for size in (6_000, 60_000)
    )
    assert len(long) < min(1.05 * len(short), 400_000)


def test_long_padding_is_one_record():
    padding = {"strategy": {"Fixed": 500_000}, "direction": "Left", "pad_id": 0, "pad_type_id": 0}
    tokenizer = load("wordpiece").edit(
        "padding", {**padding, "pad_token": "[PAD]", "pad_to_multiple_of": None}
    )
    (part,) = all_parts(tokenizer.trace("a"))
    assert [token.get("count", 1) for token in part["tokens"]] == [499_997, 1, 1, 1]


@pytest.mark.parametrize(
    ("direction", "shown"),
    [("Right", ["[CLS]", "a", "cut", "[SEP]"]), ("Left", ["[CLS]", "cut", "c", "[SEP]"])],
)
def test_truncated_text_is_put_where_it_was_removed(direction, shown):
    settings = {"max_length": 3, "stride": 0, "strategy": "LongestFirst", "direction": direction}
    (part,) = all_parts(load("wordpiece").edit("truncation", settings).trace("a b c"))
    assert [token.get("stored") or token["kind"] for token in part["tokens"]] == shown


@pytest.mark.parametrize("texts", [[""], [[]], ["", ""], [[""], []]])
@pytest.mark.parametrize("name", SAMPLES)
def test_empty_input_has_a_view(name, texts):
    expected = library(name).encode(*texts, is_pretokenized=isinstance(texts[0], list)).ids
    assert ids_in(all_parts(load(name).trace(*texts))) == expected


def test_a_decoder_that_fails_is_reported_at_its_step():
    cases = map(json.loads, (DATA / "faulty" / "index.jsonl").read_text(encoding="utf-8").splitlines())
    case = next(case for case in cases if "decoder-strip-overrun" in json.dumps(case))
    trace = tokviz.load(DATA / "faulty" / "decoder-strip-overrun.json").trace(case["text"])
    payload = trace_view(trace).payload
    assert len(payload["parts"][0]["stages"]) == len(payload["steps"])
    assert payload["steps"][-1]["error"] == trace.steps[-1].error


def test_bare_ids_are_paged_and_missing_ones_are_marked():
    ids = [*range(600), 99_999]
    parts = tokens_view(load("wordpiece"), ids, pages=5).payload["parts"]
    assert (len(parts), ids_in(parts)) == (2, ids)
    assert parts[-1]["tokens"][-1]["kind"] == "missing"


def test_a_selection_names_its_source_and_lapses_outside_the_text():
    views = TraceViews(load("wordpiece").trace("one", "a two"))
    read = functools.partial(read_selection, views.trace, views.axis)
    two = library("wordpiece").token_to_id("two")
    assert read({"start": 6, "end": 9, "index": 4, "id": two}) == Selection(1, 2, 5, "two", 4)
    assert read({"start": 1, "end": 9, "index": 99}) == Selection(0, 1, 3, "ne")
    assert [read(sent) for sent in (None, {"start": 9, "end": 10}, {"start": "1", "end": 2})] == [None] * 3


def test_first_difference():
    pairs = [("abc", "abc"), ("abc", "axc"), ("ab", "abc"), ("abc", "")]
    assert [first_difference(*pair) for pair in pairs] == [None, 1, 2, 0]


@pytest.mark.parametrize(
    ("text", "doubled"),
    [("[CLS] a", '"[CLS]" is'), ("[CLS] a [SEP]", '"[CLS]" and "[SEP]" are'), ("a [CLS] [CLS] a", None)],
)
def test_a_token_from_both_text_and_template_is_noticed(text, doubled):
    notice = duplicate_notice(load("wordpiece").encode(text))
    assert notice is None if doubled is None else notice.startswith(doubled)


def test_plain_text_marks():
    assert visible(" a\n\u00a0\u202e\x01é") == "␣a↵⟨NBSP⟩⟨RLO⟩⟨U+0001⟩é"
    assert visible_bytes(" 東".encode()[:3]) == "␣⟨E6⟩⟨9D⟩"


@pytest.mark.parametrize("text", ["é😀\u2028", "\ud800", "NaN and Infinity"])
def test_a_payload_keeps_any_text(text):
    assert json.loads(View("trace/view", {"text": text}).to_json().encode()) == {"text": text}


def test_a_payload_refuses_a_number_that_json_does_not_have():
    with pytest.raises(ValueError, match="JSON"):
        View("trace/view", {"score": float("-inf")}).to_json()
