"""Lines up two encodings of the same text, in rows that each hold what both made of one stretch of it.

A row ends where both sides have a token boundary, except inside a short word. Rows keep the order of the ids,
and together hold every token of both sides once.
"""

import unicodedata
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, overload

import numpy as np

from tokviz.engine.encoding import Encoding
from tokviz.engine.text.arrays import Bools, Ints, group_index, group_starts, ints, ranges
from tokviz.engine.text.token_columns import TokenColumns
from tokviz.engine.tokenizer import Tokenizer

Kind = Literal["same", "same_pieces", "different"]
KINDS: tuple[Kind, ...] = ("same", "same_pieces", "different")

_LONGEST_WORD = 24
# Room on the axis, before and after the text, for a template's tokens and for padding.
_MARGIN = 4


@dataclass(frozen=True)
class Tokens:
    """One side of a row. `start` is the index of its first token in the encoding."""

    start: int
    ids: list[int]
    tokens: list[str]


@dataclass(frozen=True)
class AlignedRow:
    #: "same": the same ids. "same_pieces": tokens that mean the same, under other ids. "different": the rest.
    kind: Kind
    text: str
    #: Code points in the source text number `sequence`. Both are None for a template's tokens and padding.
    span: tuple[int, int] | None
    sequence: int | None
    a: Tokens
    b: Tokens


class AlignedRows(Sequence[AlignedRow]):
    """Rows held in arrays; a `AlignedRow` is made when it is asked for.

    `starts` and `ends` are positions in `text`, the sources joined by spaces; -1 where there is no text.
    Row `n` has the tokens from `a_bounds[n]` to `a_bounds[n + 1]`, and the kind `KINDS[kinds[n]]`.
    """

    def __init__(self, a: Encoding, b: Encoding) -> None:
        self._a, self._b = a.columns, b.columns
        self.text = " ".join(a.sources)
        self.bases = group_starts(ints(map(len, a.sources)) + 1)
        axis = _Axis(self.text, self.bases)
        left = axis.place(self._a)
        # Equal ids are no difference, even where the two sides give them other offsets.
        right = left if np.array_equal(self._a.id, self._b.id) else axis.place(self._b)
        lows, self.starts, self.ends = axis.cut(left, right)
        self.a_bounds, self.b_bounds = (np.r_[s.low.searchsorted(lows), len(s.low)] for s in (left, right))
        same_ids, same_pieces = self._agree(self._a.id, self._b.id), self._agree(*_meanings(a, b))
        self.kinds: Ints = np.where(same_ids, 0, np.where(same_pieces, 1, 2))

    def _agree(self, a: Ints, b: Ints) -> Bools:
        """For each row, whether its tokens on both sides have the same values."""
        sizes = np.diff(self.a_bounds)
        agree: Bools = sizes == np.diff(self.b_bounds)
        sizes = sizes * agree
        unequal = a[ranges(self.a_bounds[:-1], sizes)] != b[ranges(self.b_bounds[:-1], sizes)]
        agree[group_index(sizes)[unequal]] = False
        return agree

    def __len__(self) -> int:
        return len(self.kinds)

    @overload
    def __getitem__(self, index: int) -> AlignedRow: ...
    @overload
    def __getitem__(self, index: slice) -> list[AlignedRow]: ...
    def __getitem__(self, index: int | slice) -> AlignedRow | list[AlignedRow]:
        if isinstance(index, slice):
            return [self[number] for number in range(len(self))[index]]
        index = range(len(self))[index]
        a, b = _tokens(self._a, self.a_bounds, index), _tokens(self._b, self.b_bounds, index)
        kind, start, end = KINDS[self.kinds[index]], int(self.starts[index]), int(self.ends[index])
        if start < 0:
            return AlignedRow(kind, "", None, None, a, b)
        sequence = int(self.bases.searchsorted(start, "right")) - 1
        base = int(self.bases[sequence])
        return AlignedRow(kind, self.text[start:end], (start - base, end - base), sequence, a, b)

    def __repr__(self) -> str:
        return f"[{', '.join(map(repr, self[:4]))}{', …' if len(self) > 4 else ''}]"


def _tokens(columns: TokenColumns, bounds: Ints, row: int) -> Tokens:
    chosen = columns[bounds[row] : bounds[row + 1]]
    return Tokens(int(bounds[row]), chosen.id.tolist(), chosen.token.tolist())


class _Placed(NamedTuple):
    """Tokens as intervals [low, high) that overlap if they belong in one row, and their spans in the text."""

    low: Ints
    high: Ints
    start: Ints
    end: Ints


class _Axis:
    """Position p of the text is 2p + 1 on the axis, which leaves 2p for a token that is put in before it."""

    def __init__(self, text: str, bases: Ints) -> None:
        self._bases, self._length = bases, len(text)
        # One more character, so that the end of the text can be looked up too.
        points = np.frombuffer(f"{text} ".encode("utf-32-le"), np.uint32).astype(np.int64)
        present = np.flatnonzero(np.bincount(points))
        self._in_word = _where(points, present, _is_in_word)
        self._is_blank = points == ord(" ")
        spaces = _where(points, present, str.isspace)
        self._solid_end = np.r_[0, np.maximum.accumulate(np.where(spaces, 0, np.arange(1, len(points) + 1)))]

    def place(self, columns: TokenColumns) -> _Placed:
        textual = columns.source >= 0
        base = self._bases[columns.source[textual]]
        start, end = base + columns.source_start[textual], base + columns.source_end[textual]
        # Were its trailing space counted, a token would chain to the other side's next one, without end.
        solid = self._solid_end[end]
        reach = np.maximum(np.where(solid > start, solid, end), start + 1)
        # A template may give the texts in another order, or twice: each step back starts a new lap.
        follows_insert = np.diff(np.flatnonzero(textual)) > 1
        returns = (np.diff(start) < 0) & ((np.diff(base) < 0) | follows_insert | (start[1:] == start[:1]))
        lap = np.r_[0, returns.cumsum()][: len(start)] * (self._length + 2 * _MARGIN)
        low = 2 * self._inserted_at(columns, textual, lap, base)
        high, starts, ends = low + 1, np.full(len(low), -1), np.full(len(low), -1)
        low[textual], high[textual] = 2 * (lap + start) + 1, 2 * (lap + reach)
        starts[textual], ends[textual] = start, end
        low = np.maximum.accumulate(low)
        return _Placed(low, np.maximum(high, low + 1), starts, ends)

    def _inserted_at(self, columns: TokenColumns, textual: Bools, lap: Ints, base: Ints) -> Ints:
        """For a token without text: before the whole text, after it, or before the source that follows."""
        before, after = -1, int(lap.max(initial=0)) + self._length + 1
        places = np.r_[before, (lap + base)[1:], after][textual.cumsum()]
        real = (columns.attention > 0).cumsum()
        return np.where(columns.attention > 0, places, np.where(real > 0, after + 1, before - 1))

    def cut(self, a: _Placed, b: _Placed) -> tuple[Ints, Ints, Ints]:
        """Where each row begins on the axis, and its span in the text."""
        order = np.r_[a.low, b.low].argsort(kind="stable")
        low, high, start, end = (np.r_[x, y][order] for x, y in zip(a, b, strict=True))
        if not len(low):
            return low, start, end
        heads = np.flatnonzero(np.r_[True, low[1:] >= np.maximum.accumulate(high)[:-1]])
        heads = heads[~self._inside_short_word(start[heads], np.maximum.reduceat(end, heads))]
        starts = np.minimum.reduceat(np.where(start < 0, self._length, start), heads)
        ends = np.maximum.reduceat(end, heads)
        return low[heads], np.where(ends < 0, -1, starts), ends

    def _inside_short_word(self, starts: Ints, ends: Ints) -> Bools:
        """Which of these stretches carry on a word that is short enough to be shown whole."""
        touches = np.r_[False, (starts[1:] == ends[:-1]) & (starts[1:] > 0)]
        before = np.maximum(starts - 1, 0)
        # A space that is a token of its own belongs with the word after it, as it does inside `Ġthe`.
        after_space = self._is_blank[before] & (np.roll(starts, 1) == before)
        inside = touches & self._in_word[starts] & (self._in_word[before] | after_space)
        heads = np.flatnonzero(~inside)
        lengths = np.maximum.reduceat(ends, heads) - starts[heads]
        short: Bools = inside & (lengths <= _LONGEST_WORD)[(~inside).cumsum() - 1]
        return short


def _where(points: Ints, present: Ints, holds: Callable[[str], bool]) -> Bools:
    table = np.zeros(present[-1] + 1, bool)
    table[present] = [holds(chr(point)) for point in present.tolist()]
    return table[points]


def _is_in_word(character: str) -> bool:
    """Letters, marks and digits, and the symbols and joiners that emoji are made of."""
    category = unicodedata.category(character)
    return category[0] in "LMN" or (category in ("So", "Sk", "Cf", "Cn") and not character.isascii())


def _meanings(a: Encoding, b: Encoding) -> tuple[Ints, Ints]:
    """A number for each token of both sides, equal where two tokens stand for the same piece of text."""
    tokenizers: tuple[Tokenizer, ...] = (a.tokenizer, b.tokenizer)
    # A mark that only one side can write tells no pieces apart: BERT's `the` is GPT-2's `Ġthe`.
    spaces = all(
        t.byte_level or t.spelling.space_marker or t.token_to_id(" ") is not None for t in tokenizers
    )
    prefixes, suffixes = (all(getattr(t.spelling, mark) for t in tokenizers) for mark in ("prefix", "suffix"))
    numbers: dict[Hashable, int] = {}

    def meaning(tokenizer: Tokenizer, id: int, stored: str) -> Hashable:
        if id == tokenizer.unk_id:
            return None
        reading = tokenizer.spelling.read(stored)
        data = reading.data if spaces else reading.data.removeprefix(b" ")
        return data, prefixes and reading.continues, suffixes and reading.ends_word

    def numbered(encoding: Encoding) -> Ints:
        ids, first, places = np.unique(encoding.columns.id, return_index=True, return_inverse=True)
        tokens = zip(ids.tolist(), encoding.columns.token[first].tolist(), strict=True)
        return ints(numbers.setdefault(meaning(encoding.tokenizer, *t), len(numbers)) for t in tokens)[places]

    return numbered(a), numbered(b)
