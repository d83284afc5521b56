"""Splits a long text into parts that are small enough for a browser to draw quickly.

An input can have several source texts: a pair, or pre-split words. Views join them with spaces into one
string, the axis, and give all positions on that axis.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tokviz.engine.text.arrays import Ints, group_starts, ints

PART_CHARS = 2_000
PART_TOKENS = 500
# The end of a part may move back by this many characters to fall between two words.
_LOOKBACK_CHARS = 100
# A notebook is saved with its outputs, so it gets only the first parts of a long text.
NOTEBOOK_PAGES = 3


@dataclass(frozen=True)
class Axis:
    """All source texts joined by spaces. Source n starts at `bases[n]`.

    The sources `("ab", "c")` give the text `"ab c"` and the bases `[0, 3]`.
    """

    text: str
    bases: Ints

    @classmethod
    def of(cls, sources: Sequence[str]) -> "Axis":
        return cls(" ".join(sources), group_starts(ints(map(len, sources or [""])) + 1))

    def place(self, sequences: Ints, positions: Ints) -> Ints:
        """Convert positions in their sources to positions on the axis. The result is -1 for no source."""
        if len(self.bases) == 1:
            return positions if sequences.min(initial=0) >= 0 else np.where(sequences >= 0, positions, -1)
        known = (sequences >= 0) & (positions >= 0)
        return np.where(known, self.bases[np.where(known, sequences, 0)] + positions, -1)

    def locate(self, position: int) -> tuple[int, int]:
        """Return the source that contains a position of the axis, and the position in that source."""
        sequence = int(np.searchsorted(self.bases, position, "right")) - 1
        return sequence, position - int(self.bases[sequence])

    def separators(self, start: int, end: int) -> set[int]:
        """Return the positions, from `start` to `end`, of the spaces that join the sources."""
        if len(self.bases) == 1:
            return set()
        first, last = np.searchsorted(self.bases[1:], [start + 1, end + 1])
        return set((self.bases[1:][first:last] - 1).tolist())


@dataclass(frozen=True)
class Part:
    """One page of a long text: the span [start, end) of the `Axis`. `last` is true for the final part."""

    page: int
    start: int
    end: int
    last: bool

    def token_indices(self, starts: Ints) -> Ints:
        """Return the indices of the tokens that start in this part.

        A token without a source has the start -1, and belongs to the part of the token before it. For the
        part [3, 6), the starts `[0, 3, -1, 6]` give `[1, 2]`.
        """
        inside = starts >= self.start if self.last else (starts >= self.start) & (starts < self.end)
        if len(inserted := np.flatnonzero(starts < 0)):
            # Each run of such tokens follows the token before the run. The first run is at position 0.
            is_first = np.append(True, inserted[1:] > inserted[:-1] + 1)
            before = np.maximum.accumulate(np.where(is_first, inserted, 0)) - 1
            inside[inserted] = np.where(before < 0, self.start == 0, inside[before])
        return np.flatnonzero(inside)


def split_into_parts(length: int, token_starts: Ints, word_starts: Ints) -> list[Part]:
    """Return parts of limited size. A part ends between words if it can, or else between tokens."""
    tokens, words = _sorted_positions(token_starts), _sorted_positions(word_starts)
    parts: list[Part] = []
    while not parts or not parts[-1].last:
        start = parts[-1].end if parts else 0
        end = start + PART_CHARS
        if (beyond := bisect_left(tokens, start) + PART_TOKENS) < len(tokens):
            end = max(start + 1, min(end, tokens[beyond]))
        if end < length:
            end = _start_near(words, start, end) or _start_near(tokens, start, end) or end
        parts.append(Part(len(parts), start, min(end, length), end >= length))
    return parts


def _sorted_positions(positions: Ints) -> Sequence[int]:
    """Return the positions in order, without -1. A memoryview is quicker to search for one value."""
    if not (positions[:-1] <= positions[1:]).all():
        positions = np.sort(positions, kind="stable")
    return np.ascontiguousarray(positions[positions.searchsorted(0) :]).data


def _start_near(starts: Sequence[int], start: int, end: int) -> int | None:
    """Return the last of `starts` that is at or shortly before `end`, if it is after `start`."""
    before = bisect_right(starts, end) - 1
    return starts[before] if before >= 0 and starts[before] > max(start, end - _LOOKBACK_CHARS) else None


def chosen_pages(pages: int, page: object, count: int) -> range:
    """Return the page numbers to draw: `count` pages from `page` on, where `pages` is the total.

    `page` comes from the browser, so it can have any type, or be past the end of a text that was shortened.
    """
    first = min(max(page, 0), pages - 1) if isinstance(page, int) else 0
    return range(first, min(first + count, pages))
