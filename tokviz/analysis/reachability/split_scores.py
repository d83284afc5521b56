"""Finds the few Unigram tokens whose parts may score higher together, without tokenizing every token."""

from collections.abc import Iterator, Sequence
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.text.arrays import Bools, Ints, group_starts, ints
from tokviz.engine.unicode import code_points

_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
#: The work grows with the square of a token's length, so a longer token is not examined.
_LONGEST = 32
#: Each score is moved by this share of its size, which is far more than rounding can change a sum.
_MARGIN = 1e-9


def may_lose_to_parts(entries: Sequence[tuple[str, float]]) -> Bools:
    """Return, for each (token, score), False if it is certain that the token beats every split of its text.

    This is the Viterbi algorithm on all tokens at once. It compares hashes instead of texts. If two hashes
    are equal by chance, a split can only seem better than it is.
    """
    tokens, scores = list(map(itemgetter(0), entries)), np.fromiter(map(itemgetter(1), entries), float)
    lengths, points = ints(map(len, tokens)), code_points("".join(tokens))
    starts, examined = group_starts(lengths), np.flatnonzero((lengths > 0) & (lengths <= _LONGEST))
    result = np.ones(len(tokens), bool)
    if not len(examined):
        return result
    starts, scores = starts[examined], scores[examined]
    ends = starts + lengths[examined]
    hashes = np.zeros(len(examined), np.uint64)
    for rows, _, prefixes in _prefix_hashes(points, starts, ends):
        hashes[rows] = prefixes
    with np.errstate(all="ignore"):
        margins = _MARGIN * abs(scores)
        table = _ScoreTable(hashes, scores + margins)
        result[examined] = ~(_best_splits(table, points, starts, ends) < scores - margins)
    return result


class _ScoreTable:
    """The highest score of the tokens that have each hash."""

    def __init__(self, hashes: NDArray[np.uint64], scores: NDArray[np.float64]) -> None:
        self.hashes, place = np.unique(hashes, return_inverse=True)
        self.scores = np.full(len(self.hashes), -np.inf)
        np.maximum.at(self.scores, place, scores)

    def find(self, hashes: NDArray[np.uint64]) -> NDArray[np.float64]:
        """Return the score of each hash, or minus infinity if no token has it."""
        place = self.hashes[:-1].searchsorted(hashes)
        return np.where(self.hashes[place] == hashes, self.scores[place], -np.inf)


def _best_splits(
    table: _ScoreTable, points: NDArray[np.uint32], starts: Ints, ends: Ints
) -> NDArray[np.float64]:
    """Return the best score of splitting each text `points[start:end]` into two or more tokens."""
    best = np.full(len(points), -np.inf)  # the best score of a text up to and including each character
    for _, last, hashes in _prefix_hashes(points, starts, ends - 1):
        best[last] = table.find(hashes)
    for skipped in range(1, _LONGEST):
        texts = np.flatnonzero(starts + skipped < ends)
        texts = texts[best[starts[texts] + skipped - 1] != -np.inf]
        before = best[starts[texts] + skipped - 1]
        for rows, last, hashes in _prefix_hashes(points, starts[texts] + skipped, ends[texts]):
            best[last] = np.maximum(best[last], before[rows] + table.find(hashes))
    return best[ends - 1]


def _prefix_hashes(
    points: NDArray[np.uint32], starts: Ints, ends: Ints
) -> Iterator[tuple[Ints, Ints, NDArray[np.uint64]]]:
    """Yield the prefixes of the texts `points[start:end]`, for the lengths 1, 2, 3…

    A result has the texts that are long enough, each prefix's last position, and each prefix's hash.
    """
    rows, last, hashes = np.arange(len(starts)), starts, np.ones(len(starts), np.uint64)
    while (inside := last < ends[rows]).any():
        rows, last = rows[inside], last[inside]
        hashes = hashes[inside] * _HASH_FACTOR + points[last]
        yield rows, last, hashes
        last = last + 1
