"""Finds the gaps (source text that has no token), and inserts them among the tokens."""

import itertools
from collections.abc import Iterator

import numpy as np

from tokviz.engine.text.arrays import Bools, Ints
from tokviz.views.core.paging import Axis, Part
from tokviz.views.elements.token_chip import Record

_SHOWN_CHARS = 200


def covered(part: Part, starts: Ints, ends: Ints) -> Bools:
    """Return a mask of the characters of `part` that are inside one of the spans.

    For the part [0, 4), the spans (0, 1) and (2, 4) give `[True, False, True, True]`.
    """
    near = np.flatnonzero((starts < part.end) & (ends > part.start))
    size = part.end - part.start
    opened, closed = (
        np.bincount(np.minimum(np.maximum(edges[near] - part.start, 0), size), minlength=size + 1)
        for edges in (starts, ends)
    )
    return np.cumsum(opened - closed)[:size] > 0


def find_gaps(axis: Axis, part: Part, kept: Bools, before_truncation: Bools) -> Iterator[Record]:
    """Yield a record for each span of a part that has no token. `kept` marks the characters that have one.

    The kind is "cut" if the span had tokens before truncation, and "dropped" if it never had any.
    """
    free = ~kept
    free[[separator - part.start for separator in axis.separators(part.start, part.end)]] = False
    edges = np.flatnonzero(np.diff(free, prepend=False, append=False)).tolist()
    for first, last in zip(edges[::2], edges[1::2], strict=True):
        start, end = part.start + first, part.start + last
        kind = "cut" if before_truncation[first:last].any() else "dropped"
        yield {
            "kind": kind,
            "text": axis.text[start : min(end, start + _SHOWN_CHARS)],
            "start": start,
            "end": end,
        }


def with_gaps(tokens: list[Record], gaps: list[Record]) -> list[Record]:
    """Return the tokens with the gaps inserted.

    A gap goes after the token that ends where the gap starts, or else before the next token in the source.
    """
    if not gaps:
        return tokens
    placed = [(i, token) for i, token in enumerate(tokens) if "start" in token]
    ending = {token["end"]: i for i, token in placed}
    starting = {token["start"]: i for i, token in reversed(placed)}
    slots: list[list[Record]] = [[] for _ in range(len(tokens) + 1)]
    for gap in gaps:
        before, after = ending.get(gap["start"]), starting.get(gap["end"])
        if before is not None and after is not None and _word(tokens[before]) == _word(tokens[after]):
            gap = {**gap, **_word(tokens[before])}  # A gap inside a word stays under its bracket.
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
