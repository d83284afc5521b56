"""Pairs each token of one vocabulary with the token of another vocabulary that has the same meaning."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

import numpy as np

from tokviz.analysis.vocabulary.table import Table
from tokviz.engine.text.arrays import Ints, distinct


def partners(a: Table, b: Table) -> Ints:
    """Return, for each row of `a`, the matching row of `b`, or -1. No row of `b` is used twice.

    For a = ["Ġthe", "x"] and b = ["y", "z", "▁the"], the result is [2, -1].
    """
    if a.stored == b.stored:
        # The vocabularies are equal, even if other components make the two files interpret them differently.
        return np.arange(len(a))
    unique, numbers = distinct([*a.meanings(), *b.meanings()])
    in_a, in_b = numbers[: len(a)], numbers[len(a) :]
    count_a, count_b = (np.bincount(side, minlength=len(unique)) for side in (in_a, in_b))
    row_in_b = np.full(len(unique), -1)
    row_in_b[in_b] = np.arange(len(b))
    single = (count_a == 1) & (count_b == 1)
    found = np.where(single[in_a], row_in_b[in_a], -1)
    # Several tokens can have one meaning, such as `A` and `<0x41>`. The most similar are paired first.
    several = (count_a > 0) & (count_b > 0) & ~single
    rows_a, rows_b = np.flatnonzero(several[in_a]), np.flatnonzero(several[in_b])
    for tie_breaker in _TIE_BREAKERS:
        _pair(
            found,
            ((row, (in_a[row], tie_breaker(a, row))) for row in rows_a[found[rows_a] < 0].tolist()),
            ((row, (in_b[row], tie_breaker(b, row))) for row in np.setdiff1d(rows_b, found).tolist()),
        )
    _pair_added(a, b, found)
    return found


_TIE_BREAKERS: tuple[Callable[[Table, int], Hashable], ...] = (
    lambda table, row: (table.stored[row], table.ids[row]),
    lambda table, row: table.stored[row],
    lambda table, row: table.is_byte[row],
    lambda table, row: None,
)


def _pair(found: Ints, a: Iterable[tuple[int, Hashable]], b: Iterable[tuple[int, Hashable]]) -> None:
    """Pair rows that have equal keys, in order, and write the pairs to `found`. The items are (row, key)."""
    waiting: dict[Hashable, list[int]] = defaultdict(list)
    for row, key in reversed(list(b)):
        waiting[key].append(row)
    for row, key in a:
        if waiting.get(key):
            found[row] = waiting[key].pop()


def _pair_added(a: Table, b: Table, found: Ints) -> None:
    """Pair the remaining tokens by stored form, if either file lists them as added or special.

    Such a token is interpreted literally in one file but not in the other, so its meanings can differ.
    """
    literal = {t.stored[row] for t in (a, b) for row in np.flatnonzero(t.is_added | t.is_special).tolist()}
    taken = np.zeros(len(b), bool)
    taken[found[found >= 0]] = True
    free_a, free_b = (
        [(row, table.stored[row]) for row in np.flatnonzero(free).tolist() if table.stored[row] in literal]
        for table, free in ((a, found < 0), (b, ~taken))
    )
    _pair(found, free_a, free_b)
