"""Aligns two lists of ids by edit distance, so that equal ids are in the same column."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from tokviz.analysis.diagnose.given_ids import common_prefix
from tokviz.engine.text.arrays import Bools, Ints, ranges

#: Alignment takes quadratic time, so long lists are aligned one chunk at a time.
_CHUNK = 2_000
_FOLDED_FROM = 5
#: A span's start and end in our list, then its start and end in their list.
Block = tuple[int, int, int, int]


@dataclass(frozen=True, eq=False)
class Alignment:
    """Two aligned lists. For each column, `ours` and `theirs` give an index into a list, or -1 for a gap."""

    ours: Ints
    theirs: Ints
    same: Bools
    #: How many ids each column represents. A long run of one id, such as padding, is a single column.
    counts: Ints

    def __len__(self) -> int:
        return len(self.same)

    @property
    def differences(self) -> Ints:
        """The first column of each run of differing columns."""
        return np.flatnonzero(~self.same & np.r_[True, self.same[:-1]][: len(self)])


def align(ours: Ints, theirs: Ints) -> Alignment:
    """Align two lists: `[5, 6, 7]` and `[5, 7]` give `ours=[0, 1, 2]` and `theirs=[0, -1, 1]`."""
    a, a_end, b, b_end = np.array(list(_blocks(ours, theirs)), np.int64).T
    widths = np.maximum(a_end - a, b_end - b)
    places = [ranges(start, widths) for start in (a, b)]
    top, bottom = (
        np.where(p < end.repeat(widths), p, -1) for p, end in zip(places, (a_end, b_end), strict=True)
    )
    upper, lower = np.append(ours, -1)[top], np.append(theirs, -1)[bottom]
    heads = np.flatnonzero((np.diff(upper, prepend=-2) != 0) | (np.diff(lower, prepend=-2) != 0))
    lengths = np.diff(heads, append=len(top))
    is_folded = lengths >= _FOLDED_FROM
    kept = np.where(is_folded, 1, lengths)
    shown = ranges(heads, kept)
    return Alignment(
        top[shown], bottom[shown], (upper == lower)[shown], np.where(is_folded, lengths, 1).repeat(kept)
    )


def _blocks(ours: Ints, theirs: Ints) -> Iterator[Block]:
    """Yield the matching and the differing spans of the two lists, in order."""
    i = j = common_prefix(ours, theirs)
    tail = common_prefix(ours[i:][::-1], theirs[j:][::-1])
    a, b = ours[: len(ours) - tail].tolist(), theirs[: len(theirs) - tail].tolist()
    yield 0, i, 0, j
    while i < len(a) or j < len(b):
        steps = list(Levenshtein.opcodes(a[i : i + _CHUNK], b[j : j + _CHUNK]))
        if i + _CHUNK < len(a) or j + _CHUNK < len(b):
            # The alignment at a chunk's end is unreliable, so continue from an earlier match.
            sure = [n for n, s in enumerate(steps) if s.tag == "equal" and s.src_start < _CHUNK * 0.7]
            steps = steps[: sure[-1] + 1] if sure and steps[sure[-1]].src_end > _CHUNK // 10 else steps
        yield from ((i + s.src_start, i + s.src_end, j + s.dest_start, j + s.dest_end) for s in steps)
        i, j = i + steps[-1].src_end, j + steps[-1].dest_end
    yield len(a), len(ours), len(b), len(theirs)
