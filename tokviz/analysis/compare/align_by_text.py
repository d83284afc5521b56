"""Aligns two encodings of the same text in rows. A row has both sides' tokens for one span of the text.

A row ends where both sides have a token boundary, except inside a short word. The rows keep the order of the
ids, and every token of both sides is in exactly one row.
"""

import unicodedata
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, overload

import numpy as np

from tokviz.engine.encoding import Encoding
from tokviz.engine.text.arrays import Bools, Ints, distinct, group_index, group_starts, ints, ranges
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
    """A span of the text, and the tokens that each side produces for it."""

    #: "same": equal ids. "same_pieces": tokens with equal meanings but other ids. "different": all other
    #: rows.
    kind: Kind
    text: str
    #: The code points in the source text at index `sequence`. Both are None for template tokens and padding.
    span: tuple[int, int] | None
    sequence: int | None
    a: Tokens
    b: Tokens


class Side(NamedTuple):
    """Some tokens, and the tokenizer that made them."""

    tokenizer: Tokenizer
    columns: TokenColumns


class RowTable(NamedTuple):
    """The arrays of `AlignedRows`."""

    starts: Ints
    ends: Ints
    a_bounds: Ints
    b_bounds: Ints
    kinds: Ints


class AlignedRows(Sequence[AlignedRow]):
    """The rows that align two encodings of one text. An `AlignedRow` is built when it is read.

    `text` is the source texts joined by spaces, and `bases` has the start of each. `starts` and `ends` are
    positions in `text`, or -1 for a row without text. Row `n` has A's tokens from `a_bounds[n]` to
    `a_bounds[n + 1]`, and the kind `KINDS[kinds[n]]`.
    """

    def __init__(self, a: Encoding, b: Encoding, table: RowTable | None = None) -> None:
        """Align the encodings, unless their rows are already known as `table`."""
        self.columns = a.columns, b.columns
        self.text = " ".join(a.sources)
        self.bases = group_starts(ints(map(len, a.sources)) + 1)
        if table is None:
            sides = Side(a.tokenizer, a.columns), Side(b.tokenizer, b.columns)
            table = align(self.text, self.bases, *sides, same_ids=np.array_equal(a.columns.id, b.columns.id))
        self.starts, self.ends, self.a_bounds, self.b_bounds, self.kinds = table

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
        a, b = _tokens(self.columns[0], self.a_bounds, index), _tokens(self.columns[1], self.b_bounds, index)
        kind, start, end = KINDS[self.kinds[index]], int(self.starts[index]), int(self.ends[index])
        if start < 0:
            return AlignedRow(kind, "", None, None, a, b)
        sequence = int(self.bases.searchsorted(start, "right")) - 1
        base = int(self.bases[sequence])
        return AlignedRow(kind, self.text[start:end], (start - base, end - base), sequence, a, b)

    def __repr__(self) -> str:
        return f"[{', '.join(map(repr, self[:4]))}{', …' if len(self) > 4 else ''}]"


def align(text: str, bases: Ints, a: Side, b: Side, *, same_ids: bool) -> RowTable:
    """Return the rows of two sides' tokens. `same_ids` says whether their whole encodings have equal ids."""
    axis = _Axis(text, bases)
    left = axis.place(a.columns)
    # Equal ids always align, even if the two sides give them different offsets.
    right = left if same_ids else axis.place(b.columns)
    lows, starts, ends = axis.split_into_rows(left, right)
    a_bounds, b_bounds = (np.append(side.low.searchsorted(lows), len(side.low)) for side in (left, right))
    equal = _agree(a.columns.id, b.columns.id, a_bounds, b_bounds)
    alike = _agree(*_meanings(a, b), a_bounds, b_bounds)
    return RowTable(starts, ends, a_bounds, b_bounds, np.where(equal, 0, np.where(alike, 1, 2)))


def _agree(a: Ints, b: Ints, a_bounds: Ints, b_bounds: Ints) -> Bools:
    """Return, for each row, whether A's tokens and B's tokens have the same values in the same order.

    `a` and `b` hold one value for each token of their side.
    """
    sizes = np.diff(a_bounds)
    agree: Bools = sizes == np.diff(b_bounds)
    sizes = sizes * agree
    unequal = a[ranges(a_bounds[:-1], sizes)] != b[ranges(b_bounds[:-1], sizes)]
    agree[group_index(sizes)[unequal]] = False
    return agree


def _tokens(columns: TokenColumns, bounds: Ints, row: int) -> Tokens:
    chosen = columns[bounds[row] : bounds[row + 1]]
    return Tokens(int(bounds[row]), chosen.id.tolist(), chosen.token.tolist())


class _Placed(NamedTuple):
    """Each token's interval [low, high) on the `_Axis`, and its span [start, end) in the text.

    Tokens whose intervals overlap belong in the same row.
    """

    low: Ints
    high: Ints
    start: Ints
    end: Ints


class _Axis:
    """A number line that orders all tokens, including those without text.

    Character p is at 2p + 1, which leaves 2p for a token that is inserted before it. For "ab", the tokens
    [CLS], a, b, [SEP] get the intervals [-2, -1), [1, 2), [3, 4) and [6, 7).
    """

    def __init__(self, text: str, bases: Ints) -> None:
        self._bases, self._length = bases, len(text)
        # One more character, so that the end of the text can be looked up too.
        points = np.frombuffer(f"{text} ".encode("utf-32-le"), np.uint32).astype(np.int64)
        present = np.flatnonzero(np.bincount(points))
        self._in_word = _where(points, present, is_in_word)
        self._is_blank = points == ord(" ")
        spaces = _where(points, present, str.isspace)
        # For each end position, that position without the whitespace before it: "a  b" -> [0, 1, 1, 1, 4].
        self._trimmed_end = np.r_[
            0, np.maximum.accumulate(np.where(spaces, 0, np.arange(1, len(points) + 1)))
        ]

    def place(self, columns: TokenColumns) -> _Placed:
        """Return each token's interval on this axis, and its span in the text."""
        textual = columns.source >= 0
        base = self._bases[columns.source[textual]]
        start, end = base + columns.source_start[textual], base + columns.source_end[textual]
        # Ignore trailing spaces. Otherwise "a " would overlap the other side's " b", and so on through the
        # text.
        trimmed = self._trimmed_end[end]
        reach = np.maximum(np.where(trimmed > start, trimmed, end), start + 1)
        # A template may reorder or repeat the texts. Each jump back starts a new copy of the axis: a "lap".
        follows_insert = np.diff(np.flatnonzero(textual)) > 1
        jumps_back = (np.diff(start) < 0) & ((np.diff(base) < 0) | follows_insert | (start[1:] == start[:1]))
        lap = np.r_[0, jumps_back.cumsum()][: len(start)] * (self._length + 2 * _MARGIN)
        low = 2 * self._inserted_at(columns, textual, lap, base)
        high, starts, ends = low + 1, np.full(len(low), -1), np.full(len(low), -1)
        low[textual], high[textual] = 2 * (lap + start) + 1, 2 * (lap + reach)
        starts[textual], ends[textual] = start, end
        low = np.maximum.accumulate(low)
        return _Placed(low, np.maximum(high, low + 1), starts, ends)

    def _inserted_at(self, columns: TokenColumns, textual: Bools, lap: Ints, base: Ints) -> Ints:
        """Return the axis position of each inserted token: the start, the end, or before the next text."""
        before, after = -1, int(lap.max(initial=0)) + self._length + 1
        places = np.r_[before, (lap + base)[1:], after][textual.cumsum()]
        real = (columns.attention > 0).cumsum()
        return np.where(columns.attention > 0, places, np.where(real > 0, after + 1, before - 1))

    def split_into_rows(self, a: _Placed, b: _Placed) -> tuple[Ints, Ints, Ints]:
        """Return each row's start on the axis, and its start and end in the text.

        Overlapping intervals are joined: [1, 4), [5, 8) and [1, 2), [3, 4), [5, 8) give rows at 1 and 5.
        """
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
        """Return which of these spans continue a word that is short enough to be shown in one row."""
        touches = np.r_[False, (starts[1:] == ends[:-1]) & (starts[1:] > 0)]
        before = np.maximum(starts - 1, 0)
        # A space that is a token of its own belongs with the word after it, as it does inside `Ġthe`.
        after_space = self._is_blank[before] & (np.roll(starts, 1) == before)
        inside = touches & self._in_word[starts] & (self._in_word[before] | after_space)
        heads = np.flatnonzero(~inside)
        lengths = np.maximum.reduceat(ends, heads) - starts[heads]
        short: Bools = inside & (lengths <= _LONGEST_WORD)[(~inside).cumsum() - 1]
        return short


def _where(points: Ints, present: Ints, test: Callable[[str], bool]) -> Bools:
    """Return `test(character)` for each code point. `present` has the distinct ones, each tested once."""
    table = np.zeros(present[-1] + 1, bool)
    table[present] = [test(chr(point)) for point in present.tolist()]
    return table[points]


def is_in_word(character: str) -> bool:
    """Return whether a character is a letter, a mark, a digit, or a symbol or joiner as used in emoji."""
    category = unicodedata.category(character)
    return category[0] in "LMN" or (category in ("So", "Sk", "Cf", "Cn") and not character.isascii())


def _meanings(a: Side, b: Side) -> tuple[Ints, Ints]:
    """Return a number for each token of both sides. Tokens with the same meaning get the same number."""
    tokenizers: tuple[Tokenizer, ...] = (a.tokenizer, b.tokenizer)
    # Ignore markers that only one side has, so that BERT's `the` equals GPT-2's `Ġthe`.
    spaces = all(
        t.byte_level or t.spelling.space_marker or t.token_to_id(" ") is not None for t in tokenizers
    )
    prefixes, suffixes = (all(getattr(t.spelling, mark) for t in tokenizers) for mark in ("prefix", "suffix"))
    numbers: dict[Hashable, int] = {}

    def meaning(tokenizer: Tokenizer, stored: str) -> Hashable:
        parsed = tokenizer.spelling.read(stored)
        data = parsed.data if spaces else parsed.data.removeprefix(b" ")
        return data, prefixes and parsed.continues, suffixes and parsed.ends_word

    def numbered(tokenizer: Tokenizer, columns: TokenColumns) -> Ints:
        tokens, places = distinct(columns.token.tolist())
        found = ints(numbers.setdefault(meaning(tokenizer, token), len(numbers)) for token in tokens)[places]
        return np.where(columns.id == tokenizer.unk_id, -1, found) if tokenizer.unk_id is not None else found

    return numbered(*a), numbered(*b)
