"""Stores many short strings in one array of code points, so that numpy can search them all at once."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.text.arrays import Ints, group_starts
from tokviz.engine.unicode import code_points


class PackedStrings:
    """Strings, and their code points joined in one array.

    ["ab", "", "c"] has `points` [97, 98, 99], `starts` [0, 2, 2] and `lengths` [2, 0, 1].
    """

    def __init__(self, strings: list[str]) -> None:
        self.strings = strings
        self.lengths: Ints = np.fromiter(map(len, strings), np.int64, len(strings))
        self.starts = group_starts(self.lengths)
        self.points = code_points("".join(strings))

    def reduce(self, how: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        """Combine the `values` of each string's code points into one value. An empty string gets 0.

        For ["ab", "", "c"], `reduce(np.add, [1, 2, 4])` -> [3, 0, 4].
        """
        result = np.zeros(len(self.strings), values.dtype)
        filled = self.lengths > 0
        result[filled] = how.reduceat(values, self.starts[filled])
        return result

    def find(self, needle: str) -> tuple[Ints, Ints]:
        """Return the string index and the offset of every occurrence of `needle`, which must not be empty.

        For ["aba", "b", "ca"], `find("a")` -> [0, 0, 2], [0, 2, 1].
        """
        wanted = code_points(needle)
        offsets = np.flatnonzero(self.points[: max(len(self.points) - len(wanted) + 1, 0)] == wanted[0])
        for offset in range(1, len(wanted)):
            offsets = offsets[self.points[offsets + offset] == wanted[offset]]
        rows = self.starts.searchsorted(offsets, "right") - 1
        offsets = offsets - self.starts[rows]
        inside = offsets + len(wanted) <= self.lengths[rows]
        return rows[inside], offsets[inside]

    @cached_property
    def folded(self) -> "PackedStrings":
        """The strings after case folding, for searches that ignore case."""
        return PackedStrings(list(map(str.casefold, self.strings)))

    @cached_property
    def alphabetical(self) -> Ints:
        """The position of each string in sorted order: ["b", "c", "a"] -> [1, 2, 0]."""
        positions = np.empty(len(self.strings), np.int64)
        positions[sorted(range(len(positions)), key=self.strings.__getitem__)] = np.arange(len(positions))
        return positions
