"""Cuts a text of any length into parts that a browser draws at once.

Views give all the texts of an input (a pair, or pre-split words) one axis, as if joined by spaces.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tokviz.engine.text.arrays import Ints

PART_CHARS = 2_000
PART_TOKENS = 500
# How far a cut may move back to fall between words.
_WORD_CHARS = 100
# A notebook is saved with its outputs, so it gets only the first parts of a long text.
NOTEBOOK_PAGES = 3


@dataclass(frozen=True)
class Axis:
    """`text[bases[n]:]` begins with source n."""

    text: str
    bases: Ints

    @classmethod
    def of(cls, sources: Sequence[str]) -> "Axis":
        sizes = np.fromiter(map(len, sources), np.int64, len(sources)) + 1
        return cls(" ".join(sources), np.cumsum(np.r_[0, sizes[:-1]], dtype=np.int64))

    def place(self, sequences: Ints, positions: Ints) -> Ints:
        """Positions in their own sources as positions on the axis; -1 where there is no source."""
        known = (sequences >= 0) & (positions >= 0)
        return np.where(known, self.bases[np.where(known, sequences, 0)] + positions, -1)

    def locate(self, position: int) -> tuple[int, int]:
        """The source that holds a position on the axis, and the position in it."""
        sequence = int(np.searchsorted(self.bases, position, "right")) - 1
        return sequence, position - int(self.bases[sequence])

    def joints(self, start: int, end: int) -> set[int]:
        """The positions in a stretch that lie between two sources, and so are not text."""
        first, last = np.searchsorted(self.bases[1:], [start + 1, end + 1])
        return set((self.bases[1:][first:last] - 1).tolist())


@dataclass(frozen=True)
class Part:
    """The stretch [start, end) of the axis."""

    page: int
    start: int
    end: int
    last: bool

    def holding(self, starts: Ints) -> Ints:
        """The indices of the tokens that begin here. One without a source goes with the token before it."""
        known = starts >= 0
        anchors = np.where(known, starts, 0)[
            np.maximum.accumulate(np.where(known, np.arange(len(starts)), 0))
        ]
        return np.flatnonzero((anchors >= self.start) & ((anchors < self.end) | self.last))


def cut(length: int, token_starts: Ints, word_starts: Ints) -> list[Part]:
    """Parts of bounded size that end between words where they can, and between tokens otherwise."""
    tokens, words = np.sort(token_starts[token_starts >= 0]), np.sort(word_starts[word_starts >= 0])
    parts: list[Part] = []
    while not parts or not parts[-1].last:
        start = parts[-1].end if parts else 0
        end = start + PART_CHARS
        if (beyond := int(tokens.searchsorted(start)) + PART_TOKENS) < len(tokens):
            end = max(start + 1, min(end, int(tokens[beyond])))
        if end < length:
            end = _start_near(words, start, end) or _start_near(tokens, start, end) or end
        parts.append(Part(len(parts), start, min(end, length), end >= length))
    return parts


def _start_near(starts: Ints, start: int, end: int) -> int | None:
    before = int(starts.searchsorted(end, "right")) - 1
    return int(starts[before]) if before >= 0 and starts[before] > max(start, end - _WORD_CHARS) else None


def chosen_pages(pages: int, page: object, count: int) -> range:
    """`count` pages from `page` on. The page comes from the browser, and may be past a shortened text."""
    first = min(max(page, 0), pages - 1) if isinstance(page, int) else 0
    return range(first, min(first + count, pages))
