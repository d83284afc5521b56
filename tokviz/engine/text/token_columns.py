"""The tokens after the model, stored as one array for each property."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from tokviz.engine.text.arrays import Ints, Strings, strings

_ROWS = (
    "id",
    "start",
    "end",
    "word",
    "type_id",
    "special",
    "attention",
    "source",
    "source_start",
    "source_end",
)


class _Row:
    def __set_name__(self, owner: type, name: str) -> None:
        self._index = _ROWS.index(name)

    def __get__(self, columns: "TokenColumns", owner: type | None = None) -> Ints:
        row: Ints = columns.numbers[self._index]
        return row


@dataclass(frozen=True, eq=False)
class TokenColumns:
    """A list of tokens, stored as one array for each property, such as `id`, `start` and `type_id`."""

    token: Strings
    numbers: Ints

    id = _Row()
    #: The offsets that the library reports.
    start = _Row()
    end = _Row()
    #: The word id, or -1.
    word = _Row()
    type_id = _Row()
    special = _Row()
    attention = _Row()
    #: Which input text the token came from (or -1), and its span there before offsets are trimmed.
    source = _Row()
    source_start = _Row()
    source_end = _Row()

    @classmethod
    def of(cls, token: Strings, **rows: Any) -> "TokenColumns":
        return cls(token, np.zeros((len(_ROWS), len(token)), np.int64)).with_rows(**rows)

    @classmethod
    def inserted(
        cls, ids: Sequence[int], tokens: Sequence[str], type_id: int, *, attention: int = 1
    ) -> "TokenColumns":
        """Return tokens that come from no text, such as a template's special tokens or padding."""
        return cls.of(
            strings(tokens), id=ids, word=-1, type_id=type_id, special=1, attention=attention, source=-1
        )

    @classmethod
    def joined(cls, parts: Sequence["TokenColumns"]) -> "TokenColumns":
        if len(parts) == 1:
            return parts[0]
        parts = parts or [cls.of(strings([]))]
        return cls(
            np.concatenate([p.token for p in parts]), np.concatenate([p.numbers for p in parts], axis=1)
        )

    def with_rows(self, **rows: Any) -> "TokenColumns":
        """Return a copy in which the named properties have new values."""
        numbers = self.numbers.copy()
        for name, values in rows.items():
            numbers[_ROWS.index(name)] = values
        return TokenColumns(self.token, numbers)

    def move(self, tokens: slice, chars: int, words: int) -> None:
        """Add to the positions and the word ids of some tokens, in place. This is for columns being built."""
        for row in (self.start, self.end, self.source_start, self.source_end):
            row[tokens] += chars
        if words:
            self.word[tokens] += words

    def __len__(self) -> int:
        return len(self.token)

    def __getitem__(self, index: slice | Ints) -> "TokenColumns":
        return TokenColumns(self.token[index], self.numbers[:, index])


@dataclass(frozen=True, eq=False)
class TokenSequence:
    """A list of tokens, with the index range of each input text and the overflow windows of truncation.

    The windows are built only when they are read, because a pair can have very many. Their number and their
    greatest length are known before that.
    """

    columns: TokenColumns
    ranges: Mapping[int, tuple[int, int]] = field(default_factory=dict)
    window_count: int = 0
    window_length: int = 0
    build_windows: Callable[[], list["TokenSequence"]] = list

    def __len__(self) -> int:
        return len(self.columns)

    @cached_property
    def windows(self) -> list["TokenSequence"]:
        return self.build_windows()

    def as_sequence(self, sequence: int) -> "TokenSequence":
        """Return a copy in which all the tokens belong to text number `sequence`."""
        return replace(self, ranges={**self.ranges, sequence: (0, len(self))})

    def with_type_id(self, type_id: int) -> "TokenSequence":
        if (self.columns.type_id == type_id).all():
            return self
        return replace(self, columns=self.columns.with_rows(type_id=type_id))

    def with_windows_changed(
        self, change: Callable[["TokenSequence"], "TokenSequence"], *, growth: int = 0
    ) -> "TokenSequence":
        """Return a copy that applies `change` to each window, which adds `growth` tokens."""
        if not self.window_count:
            return self
        length = self.window_length + growth
        return replace(self, window_length=length, build_windows=lambda: list(map(change, self.windows)))

    def all_changed(
        self, change: Callable[["TokenSequence"], "TokenSequence"], *, growth: int = 0
    ) -> "TokenSequence":
        """Apply `change` to the tokens and to each overflow window."""
        return change(self.with_windows_changed(change, growth=growth))


def join(runs: Sequence[TokenSequence]) -> TokenSequence:
    """Concatenate token sequences, such as the two texts of a pair.

    The result has one overflow window for each other way to combine the sequences and their own windows.
    """
    ranges: dict[int, tuple[int, int]] = {}
    length, combinations = 0, 1
    for run in runs:
        ranges |= {sequence: (length + a, length + b) for sequence, (a, b) in run.ranges.items()}
        length, combinations = length + len(run), combinations * (run.window_count + 1)
    longest = sum(max(len(run), run.window_length) for run in runs)
    columns = TokenColumns.joined([run.columns for run in runs])
    return TokenSequence(
        columns, ranges, combinations - 1, longest, lambda: _combinations(runs) if combinations > 1 else []
    )


def _combinations(runs: Sequence[TokenSequence]) -> list[TokenSequence]:
    """Return the windows of joined sequences in the library's order. The library joins two at a time."""
    if len(runs) == 1:
        return runs[0].windows
    if len(runs) > 2:
        head = runs[0]
        for run in runs[1:]:
            head = join([head, run])
            _ = head.windows  # built level by level, so that a long template does not recurse
        return head.windows
    first, second = runs
    windows = [join([window, other]) for window in first.windows for other in (second, *second.windows)]
    return windows + [join([first, other]) for other in second.windows]
