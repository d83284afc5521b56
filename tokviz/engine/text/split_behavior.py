"""From the matches in a text to its pieces, under each of the five behaviours."""

from typing import Literal

import numpy as np

from tokviz.engine.text.arrays import Bools, Ints, group_index, group_starts, ints
from tokviz.engine.text.pieces import Cuts

Behavior = Literal["Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"]


def whole(texts: list[str]) -> Cuts:
    lengths = ints(map(len, texts))
    return Cuts(np.ones_like(lengths), np.zeros_like(lengths), lengths)


def char_matches(texts: list[str], mask: Bools) -> Cuts:
    """Each marked character as a match. `mask` covers the texts end to end."""
    lengths = ints(map(len, texts))
    positions = np.flatnonzero(mask)
    owner = np.searchsorted(lengths.cumsum(), positions, side="right")
    starts = positions - group_starts(lengths)[owner]
    return Cuts(np.bincount(owner, minlength=len(texts)), starts, starts + 1)


def runs(texts: list[str], labels: Ints, alone: Bools | None = None) -> Cuts:
    """Runs of characters with the same label, leaving out label 0. Characters marked `alone` join no run."""
    lengths = ints(map(len, texts))
    opens = np.ones(len(labels) + 1, bool)
    opens[1:-1] = labels[1:] != labels[:-1]
    opens[lengths.cumsum()] = True
    if alone is not None:
        opens[:-1] |= alone
    bounds = np.flatnonzero(opens)
    kept = labels[bounds[:-1]] != 0
    counts, starts, _ = char_matches(texts, opens[:-1] & (labels != 0))
    return Cuts(counts, starts, starts + np.diff(bounds)[kept])


def split(texts: list[str], matches: Cuts, behavior: Behavior, *, invert: bool = False) -> Cuts:
    """With `-` as the pattern, `a--b` gives `a b`, `a - - b`, `a- - b`, `a - -b` or `a -- b`."""
    owner, starts, ends, is_match = _segments(texts, matches)
    is_match ^= invert
    if behavior == "Removed":
        owner, starts, ends = owner[~is_match], starts[~is_match], ends[~is_match]
    elif behavior != "Isolated":
        before, after = is_match[:-1], is_match[1:]
        joined = {"MergedWithPrevious": after & ~before, "MergedWithNext": before & ~after}
        apart = np.ones(len(owner) + 1, bool)
        apart[1:-1] = ~joined.get(behavior, before == after) | (owner[:-1] != owner[1:])
        owner, starts, ends = owner[apart[:-1]], starts[apart[:-1]], ends[apart[1:]]
    return Cuts(np.bincount(owner, minlength=len(texts)), starts, ends)


def _segments(texts: list[str], matches: Cuts) -> tuple[Ints, Ints, Ints, Bools]:
    """The matches, empty ones included, and the stretches between them."""
    counts = 2 * matches.counts + 1
    owner = group_index(counts)
    slots = 2 * np.arange(len(matches.starts)) + group_index(matches.counts) + 1
    starts, ends = np.zeros_like(owner), np.zeros_like(owner)
    starts[slots] = ends[slots - 1] = matches.starts
    ends[slots] = starts[slots + 1] = matches.ends
    ends[counts.cumsum() - 1] = ints(map(len, texts))
    is_match = np.zeros(len(owner), bool)
    is_match[slots] = True
    kept = is_match | (ends > starts)
    return owner[kept], starts[kept], ends[kept], is_match[kept]
