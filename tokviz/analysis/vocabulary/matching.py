"""Pairs each token of one vocabulary with the token of another that means the same, if there is one."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

import numpy as np

from tokviz.analysis.vocabulary.table import Table
from tokviz.engine.text.arrays import Ints, distinct


def partners(a: Table, b: Table) -> Ints:
    """For each row of `a`, its row in `b` or -1. No row is used twice."""
    if a.stored == b.stored:
        # One vocabulary, even where a change of components makes the two files read it differently.
        return np.arange(len(a))
    unique, numbers = distinct([*a.meanings(), *b.meanings()])
    in_a, in_b = numbers[: len(a)], numbers[len(a) :]
    count_a, count_b = (np.bincount(side, minlength=len(unique)) for side in (in_a, in_b))
    row_in_b = np.full(len(unique), -1)
    row_in_b[in_b] = np.arange(len(b))
    single = (count_a == 1) & (count_b == 1)
    found = np.where(single[in_a], row_in_b[in_a], -1)
    # One meaning can have several tokens, such as `A` and `<0x41>`. The most alike are paired first.
    several = (count_a > 0) & (count_b > 0) & ~single
    rows_a, rows_b = np.flatnonzero(several[in_a]), np.flatnonzero(several[in_b])
    for likeness in _LIKENESSES:
        _pair(
            found,
            ((row, (in_a[row], likeness(a, row))) for row in rows_a[found[rows_a] < 0].tolist()),
            ((row, (in_b[row], likeness(b, row))) for row in np.setdiff1d(rows_b, found).tolist()),
        )
    _pair_added(a, b, found)
    return found


_LIKENESSES: tuple[Callable[[Table, int], Hashable], ...] = (
    lambda table, row: (table.stored[row], table.ids[row]),
    lambda table, row: table.stored[row],
    lambda table, row: table.is_byte[row],
    lambda table, row: None,
)


def _pair(found: Ints, a: Iterable[tuple[int, Hashable]], b: Iterable[tuple[int, Hashable]]) -> None:
    waiting: dict[Hashable, list[int]] = defaultdict(list)
    for row, key in reversed(list(b)):
        waiting[key].append(row)
    for row, key in a:
        if waiting.get(key):
            found[row] = waiting[key].pop()


def _pair_added(a: Table, b: Table, found: Ints) -> None:
    """A token that one file lists as added or special is read literally there, but not in the other."""
    literal = {t.stored[row] for t in (a, b) for row in np.flatnonzero(t.is_added | t.is_special).tolist()}
    taken = np.zeros(len(b), bool)
    taken[found[found >= 0]] = True
    free_a, free_b = (
        [(row, table.stored[row]) for row in np.flatnonzero(free).tolist() if table.stored[row] in literal]
        for table, free in ((a, found < 0), (b, ~taken))
    )
    _pair(found, free_a, free_b)
