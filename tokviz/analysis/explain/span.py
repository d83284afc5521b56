"""A span of a traced text, and its pieces and tokens at each step."""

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
    """The characters [first, stop) of the piece at index `piece`, and the source position of each."""

    piece: int
    first: int
    stop: int
    text: str
    positions: list[int]


@dataclass(frozen=True)
class TracedSpan:
    """A span of a traced text: the code points [start, end) of `trace.sources[sequence]`."""

    trace: Trace
    start: int
    end: int
    sequence: int = 0

    @classmethod
    def of(cls, tokenizer: Tokenizer, text: str, span: tuple[int, int] | None = None) -> "TracedSpan":
        """Trace a text without special tokens or length limits, and select `span` or the whole text."""
        if not isinstance(text, str) or not text:
            raise TokvizError(f"{quote(text)} has nothing to explain. Give a string that is not empty.")
        match (0, len(text)) if span is None else span:
            case (int(start), int(end)) if 0 <= start < end <= len(text):
                whole = tokenizer.without_length_limits()
                return cls(whole.trace(text, add_special_tokens=False), start, end)
        raise TokvizError(
            f"{quote(span)} is not a span. Give (start, end) with 0 ≤ start < end ≤ {len(text)}."
        )

    @classmethod
    def find(cls, trace: Trace, text: str) -> "TracedSpan | None":
        """Return the first occurrence of `text` as a whole word, or else its first occurrence anywhere."""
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
        """The model's tokens that overlap the span, including those that truncation removes later."""
        tokens = model_tokens(self.trace)
        return tokens[self._overlapping(tokens.source, tokens.source_start, tokens.source_end)]

    def pieces(self, pieces: StepOutput) -> Ints:
        """Return the indices of the pieces that overlap the span."""
        return self._overlapping(pieces.sequences, pieces.starts, pieces.ends)

    def slices(self, pieces: StepOutput) -> list[Slice]:
        """Return the parts of the pieces that come from the span. The step must be before the model."""
        state, slices = pieces.state, []
        assert isinstance(state, Pieces)
        for index in self.pieces(pieces).tolist():
            text = state.texts[index]
            positions = state.char_start[state.char_offset[index] :][: len(text)]
            if len(inside := np.flatnonzero((positions >= self.start) & (positions < self.end))):
                first, stop = int(inside[0]), int(inside[-1]) + 1
                slices.append(Slice(index, first, stop, text[first:stop], positions[first:stop].tolist()))
        return slices

    def whole_word(self, *, among_first: int | None = None) -> "TracedSpan":
        """Return the span extended to the word in which it starts.

        Whitespace also ends a word, because some models get a whole sentence as one word. `among_first`
        limits the search to that many words.
        """
        words, among = self.trace.words, slice(among_first)
        if not len(
            indices := self._overlapping(words.sequences[among], words.starts[among], words.ends[among])
        ):
            return self
        low = max(int(words.starts[indices[0]]), self.start - _WORD_CHARS)
        high = min(int(words.ends[indices[0]]), self.end + _WORD_CHARS)
        start, end = self.start, self.end
        while start > low and not self.source[start].isspace():
            start -= 1
        while end < high and not self.source[end].isspace():
            end += 1
        return replace(self, start=start, end=end)

    def _overlapping(self, sources: Ints, starts: Ints, ends: Ints) -> Ints:
        """Return the indices of the ranges that overlap the span. An empty range counts as one character."""
        after_start = np.maximum(ends, starts + 1) > self.start
        return np.flatnonzero((sources == self.sequence) & (starts < self.end) & after_start)


def model_tokens(trace: Trace) -> TokenColumns:
    """Return the tokens as the model produced them, before truncation and post-processing."""
    state = next(step.pieces.state for step in trace.encoding_steps if step.stage == "model")
    assert isinstance(state, TokenColumns)
    return state


def pick_example_word(trace: Trace, *, foreign: bool = False) -> TracedSpan | None:
    """Return a word near the start that makes a good example, preferably a long word of several tokens.

    With `foreign`, words with non-ASCII characters are preferred.
    """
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
