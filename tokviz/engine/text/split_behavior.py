"""Turns the matches of a pattern into pieces, by each of the five split behaviours."""

from typing import Literal

import numpy as np

from tokviz.engine.text.arrays import Bools, Ints, group_index, group_starts, ints
from tokviz.engine.text.pieces import Splits

Behavior = Literal["Removed", "Isolated", "MergedWithPrevious", "MergedWithNext", "Contiguous"]


def whole(texts: list[str]) -> Splits:
    """Return `Splits` in which each text is one span, so that nothing is split."""
    lengths = ints(map(len, texts))
    return Splits(np.ones_like(lengths), np.zeros_like(lengths), lengths)


def char_matches(texts: list[str], mask: Bools) -> Splits:
    """Return each marked character as a span. `mask` has a flag for each character of the joined texts."""
    lengths = ints(map(len, texts))
    positions = np.flatnonzero(mask)
    owner = np.searchsorted(lengths.cumsum(), positions, side="right")
    starts = positions - group_starts(lengths)[owner]
    return Splits(np.bincount(owner, minlength=len(texts)), starts, starts + 1)


def runs(texts: list[str], labels: Ints, alone: Bools | None = None) -> Splits:
    """Return the spans of neighbouring characters that have the same label. Label 0 is left out.

    The labels `[1, 1, 0, 2]` give the spans (0, 2) and (3, 4). A character marked in `alone` starts a new
    span.
    """
    lengths = ints(map(len, texts))
    opens = np.ones(len(labels) + 1, bool)
    opens[1:-1] = labels[1:] != labels[:-1]
    opens[lengths.cumsum()] = True
    if alone is not None:
        opens[:-1] |= alone
    bounds = np.flatnonzero(opens)
    kept = labels[bounds[:-1]] != 0
    counts, starts, _ = char_matches(texts, opens[:-1] & (labels != 0))
    return Splits(counts, starts, starts + np.diff(bounds)[kept])


def split(texts: list[str], matches: Splits, behavior: Behavior, *, invert: bool = False) -> Splits:
    """Split the texts at the matches. `behavior` says whether a match is dropped, kept alone or joined.

    With the pattern `-`, the five behaviours turn `a--b` into `a b`, `a - - b`, `a- - b`, `a - -b` and `a --
    b`.
    """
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
    return Splits(np.bincount(owner, minlength=len(texts)), starts, ends)


def _segments(texts: list[str], matches: Splits) -> tuple[Ints, Ints, Ints, Bools]:
    """Return every match and every gap between matches: its text's index, start, end, and whether it matched.

    `a--b` gives the spans (0, 1), (1, 2), (2, 3) and (3, 4), of which the middle two are matches.
    """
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
