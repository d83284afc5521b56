"""Many short strings as one array of code points, so that a question about all of them is one pass."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.text.arrays import Ints, group_starts
from tokviz.engine.unicode import code_points

if TYPE_CHECKING:
    from tokviz.analysis.vocabulary.regexes import RegexIndex


class PackedStrings:
    def __init__(self, strings: list[str]) -> None:
        self.strings = strings
        self.lengths: Ints = np.fromiter(map(len, strings), np.int64, len(strings))
        self.starts = group_starts(self.lengths)
        self.points = code_points("".join(strings))

    def reduce(self, how: np.ufunc, values: NDArray[Any]) -> NDArray[Any]:
        """Fold one value a code point into one a string. An empty string gets 0."""
        result = np.zeros(len(self.strings), values.dtype)
        filled = self.lengths > 0
        result[filled] = how.reduceat(values, self.starts[filled])
        return result

    def find(self, needle: str) -> tuple[Ints, Ints]:
        """Every occurrence of a needle that is not empty: the string that it is in, and where in that."""
        wanted = code_points(needle)
        places = np.flatnonzero(self.points[: max(len(self.points) - len(wanted) + 1, 0)] == wanted[0])
        for offset in range(1, len(wanted)):
            places = places[self.points[places + offset] == wanted[offset]]
        rows = self.starts.searchsorted(places, "right") - 1
        places = places - self.starts[rows]
        inside = places + len(wanted) <= self.lengths[rows]
        return rows[inside], places[inside]

    @cached_property
    def folded(self) -> "PackedStrings":
        """The same strings, for comparing without regard to case."""
        return PackedStrings(list(map(str.casefold, self.strings)))

    @cached_property
    def alphabetical(self) -> Ints:
        """Each string's position when they are sorted."""
        positions = np.empty(len(self.strings), np.int64)
        positions[sorted(range(len(positions)), key=self.strings.__getitem__)] = np.arange(len(positions))
        return positions

    @cached_property
    def regexes(self) -> "RegexIndex":
        from tokviz.analysis.vocabulary.regexes import RegexIndex  # `regex` is slow to import

        return RegexIndex(self)
