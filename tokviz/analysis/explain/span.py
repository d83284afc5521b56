"""A stretch of a traced text, and what each step holds of it."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tokviz.engine.text.arrays import Ints
from tokviz.engine.text.pieces import Pieces
from tokviz.engine.text.token_columns import TokenColumns
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.trace import StepOutput, Trace
from tokviz.errors import TokvizError, quote

_SURVEYED_TOKENS = 300
_WORD_CHARS = 40


@dataclass(frozen=True)
class Slice:
    """Characters [first, stop) of a step's piece number `piece`, and the source position of each."""

    piece: int
    first: int
    stop: int
    text: str
    positions: list[int]


@dataclass(frozen=True)
class TracedSpan:
    """Code points [start, end) of `trace.sources[sequence]`."""

    trace: Trace
    start: int
    end: int
    sequence: int = 0

    @classmethod
    def of(cls, tokenizer: Tokenizer, text: str, span: tuple[int, int] | None = None) -> "TracedSpan":
        if not isinstance(text, str) or not text:
            raise TokvizError(f"{quote(text)} has nothing to look at. Give a string of some characters.")
        match (0, len(text)) if span is None else span:
            case (int(start), int(end)) if 0 <= start < end <= len(text):
                whole = tokenizer.with_config({**tokenizer.config, "truncation": None, "padding": None})
                return cls(whole.trace(text, add_special_tokens=False), start, end)
        raise TokvizError(
            f"{quote(span)} is not a span. Give (start, end) with 0 ≤ start < end ≤ {len(text)}."
        )

    @classmethod
    def find(cls, trace: Trace, text: str) -> "TracedSpan | None":
        """Where a text first stands as a word, or failing that anywhere."""
        for pattern in (rf"(?<!\w){re.escape(text)}(?!\w)", re.escape(text)) if text else ():
            for sequence, source in enumerate(trace.sources):
                if text in source and (match := re.search(pattern, source)):
                    return cls(trace, *match.span(), sequence)
        return None

    @property
    def source(self) -> str:
        return self.trace.sources[self.sequence]

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    @cached_property
    def tokens(self) -> TokenColumns:
        """The model's tokens that come from any of it, whether or not truncation kept them."""
        made = model_tokens(self.trace)
        return made[self._touching(made.source, made.source_start, made.source_end)]

    def pieces(self, pieces: StepOutput) -> Ints:
        """The numbers of the pieces that come from any of it."""
        return self._touching(pieces.sequences, pieces.starts, pieces.ends)

    def slices(self, pieces: StepOutput) -> list[Slice]:
        """What has become of it in a step before the model."""
        state, slices = pieces.state, []
        assert isinstance(state, Pieces)
        for number in self.pieces(pieces).tolist():
            text = state.texts[number]
            positions = state.char_start[state.base[number] :][: len(text)]
            if len(inside := np.flatnonzero((positions >= self.start) & (positions < self.end))):
                first, stop = int(inside[0]), int(inside[-1]) + 1
                slices.append(Slice(number, first, stop, text[first:stop], positions[first:stop].tolist()))
        return slices

    def whole_word(self, *, among_first: int | None = None) -> "TracedSpan":
        """The word that it starts in. Where the model sees a sentence as one word, white space ends it."""
        words, among = self.trace.words, slice(among_first)
        if not len(numbers := self._touching(words.sequences[among], words.starts[among], words.ends[among])):
            return self
        low = max(int(words.starts[numbers[0]]), self.start - _WORD_CHARS)
        high = min(int(words.ends[numbers[0]]), self.end + _WORD_CHARS)
        start, end = self.start, self.end
        while start > low and not self.source[start].isspace():
            start -= 1
        while end < high and not self.source[end].isspace():
            end += 1
        return replace(self, start=start, end=end)

    def _touching(self, sources: Ints, starts: Ints, ends: Ints) -> Ints:
        after_start = np.maximum(ends, starts + 1) > self.start
        return np.flatnonzero((sources == self.sequence) & (starts < self.end) & after_start)


def model_tokens(trace: Trace) -> TokenColumns:
    state = next(step.pieces.state for step in trace.steps if step.stage == "model")
    assert isinstance(state, TokenColumns)
    return state


def pick_example_word(trace: Trace, *, foreign: bool = False) -> TracedSpan | None:
    """A word near the start that is worth showing: a long one that was cut, or one with `foreign` letters."""
    first = model_tokens(trace)[:_SURVEYED_TOKENS]
    words: dict[tuple[int, int, int], list[int]] = {}
    rows = (first.id, first.source, first.source_start, first.source_end)
    for id_, source, start, end in zip(*(row.tolist() for row in rows), strict=True):
        if start < end:
            word = TracedSpan(trace, start, end, source).whole_word(among_first=_SURVEYED_TOKENS)
            words.setdefault((word.start, word.end, source), []).append(id_)

    def interest(word: tuple[int, int, int]) -> tuple[int, ...]:
        text, ids = trace.sources[word[2]][word[0] : word[1]], words[word]
        known = trace.tokenizer.unk_id not in ids
        return known, (len(text.encode()) - len(text)) * foreign, len(ids) > 1, len(text)

    return TracedSpan(trace, *max(words, key=interest)) if words else None
