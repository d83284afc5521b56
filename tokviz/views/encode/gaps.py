"""Finds the source text that has no token, and puts it among the tokens where it would have been."""

import itertools
from collections.abc import Iterator

import numpy as np

from tokviz.engine.text.arrays import Bools, Ints
from tokviz.views.core.paging import Axis, Part
from tokviz.views.elements.token_chip import Record

_SHOWN_CHARS = 200


def covered(part: Part, starts: Ints, ends: Ints) -> Bools:
    """For each character of the part, whether one of the spans holds it."""
    near = (starts >= 0) & (starts < part.end) & (ends > part.start)
    size = part.end - part.start
    opened, closed = (
        np.bincount(np.clip(edges[near] - part.start, 0, size), minlength=size + 1)
        for edges in (starts, ends)
    )
    return np.cumsum(opened - closed)[:size] > 0


def find_gaps(axis: Axis, part: Part, kept: Bools, modelled: Bools) -> Iterator[Record]:
    """Stretches outside `kept`. They were cut if the model had made tokens of them, and dropped otherwise."""
    free = ~kept
    free[[joint - part.start for joint in axis.joints(part.start, part.end)]] = False
    edges = np.flatnonzero(np.diff(free, prepend=False, append=False)).tolist()
    for first, last in zip(edges[::2], edges[1::2], strict=True):
        start, end = part.start + first, part.start + last
        kind = "cut" if modelled[first:last].any() else "dropped"
        yield {
            "kind": kind,
            "text": axis.text[start : min(end, start + _SHOWN_CHARS)],
            "start": start,
            "end": end,
        }


def with_gaps(tokens: list[Record], gaps: list[Record]) -> list[Record]:
    """Each gap after the token that it follows in the source, or else before the first that it precedes."""
    placed = [(i, token) for i, token in enumerate(tokens) if "start" in token]
    ending = {token["end"]: i for i, token in placed}
    starting = {token["start"]: i for i, token in reversed(placed)}
    slots: list[list[Record]] = [[] for _ in range(len(tokens) + 1)]
    for gap in gaps:
        before, after = ending.get(gap["start"]), starting.get(gap["end"])
        if before is not None and after is not None and _word(tokens[before]) == _word(tokens[after]):
            gap = {**gap, **_word(tokens[before])}  # a hole in a word does not break its bracket
        if before is None and after is None:
            later = (i for i, token in placed if token["start"] >= gap["end"])
            after = next(later, placed[-1][0] + 1 if placed else (len(tokens) + 1) // 2)
        slots[after or 0 if before is None else before + 1].append(gap)
    return [
        *itertools.chain(*([*slot, token] for slot, token in zip(slots, tokens, strict=False))),
        *slots[-1],
    ]


def _word(token: Record) -> Record:
    return {"word": token.get("word"), "sequence": token["sequence"]}
