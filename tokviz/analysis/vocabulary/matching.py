"""Pairs each token of one vocabulary with the token of another vocabulary that has the same meaning."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

import numpy as np

from tokviz.analysis.reachability.proofs import Prover
from tokviz.analysis.vocabulary.table import Table
from tokviz.engine.text.arrays import Ints, distinct, ints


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
    # Several tokens can have one meaning, such as `A` and `<0x41>`. Reachable tokens are paired with
    # reachable ones, and the most similar are paired first.
    several = (count_a > 0) & (count_b > 0) & ~single
    rows_a, rows_b = np.flatnonzero(several[in_a]), np.flatnonzero(several[in_b])
    unused_a, unused_b = _unreachable(a, rows_a), _unreachable(b, rows_b)
    for tie_breaker in _TIE_BREAKERS:
        free_a, free_b = rows_a[found[rows_a] < 0].tolist(), np.setdiff1d(rows_b, found).tolist()
        _pair(
            found,
            ((row, (in_a[row], row in unused_a, tie_breaker(a, row))) for row in free_a),
            ((row, (in_b[row], row in unused_b, tie_breaker(b, row))) for row in free_b),
        )
    _pair(
        found,
        ((row, in_a[row]) for row in rows_a[found[rows_a] < 0].tolist()),
        ((row, in_b[row]) for row in np.setdiff1d(rows_b, found).tolist()),
    )
    _pair_added(a, b, found)
    _prefer_reachable(found, a, b)
    from_b = _inverse(found, len(b))
    _prefer_reachable(from_b, b, a)
    return _inverse(from_b, len(a))


_TIE_BREAKERS: tuple[Callable[[Table, int], Hashable], ...] = (
    lambda table, row: (table.stored[row], table.ids[row]),
    lambda table, row: table.stored[row],
    lambda table, row: table.is_byte[row],
    lambda table, row: None,
)


def _unreachable(table: Table, rows: Ints) -> set[int]:
    """Return the rows whose tokens no text can produce."""
    ids = table.ids[rows].tolist()
    proofs = Prover(table.tokenizer).find_all(ids)
    return {row for row, id in zip(rows.tolist(), ids, strict=True) if id in proofs}


def _prefer_reachable(found: Ints, a: Table, b: Table) -> None:
    """In `found`, move the partner of each unreachable token of `a` to the token that `a` really uses.

    BERT never produces `##.`: it has `.` both after a space and after a letter. So GPT-2's `.` is BERT's `.`.
    """
    if b.tokenizer.spelling.prefix or b.tokenizer.spelling.suffix:
        return
    single = a.texts.lengths == 1
    whole_words = {a.texts.strings[row]: row for row in np.flatnonzero(single & a.implies_space).tolist()}
    rows = np.flatnonzero(single & ~a.implies_space & (found >= 0))
    for row in _unreachable(a, ints(row for row in rows.tolist() if a.texts.strings[row] in whole_words)):
        found[whole_words[a.texts.strings[row]]], found[row] = found[row], -1


def _inverse(found: Ints, size: int) -> Ints:
    """Turn a map from A's rows to B's rows into its reverse: [2, -1] and `size` 3 give [-1, -1, 0]."""
    inverse = np.full(size, -1)
    inverse[found[found >= 0]] = np.flatnonzero(found >= 0)
    return inverse


def _pair(found: Ints, a: Iterable[tuple[int, Hashable]], b: Iterable[tuple[int, Hashable]]) -> None:
    """Match the (row, key) items of `a` and `b` by key, and set `found[row of a] = row of b`."""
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

    free_a, free_b = (
        [(row, table.stored[row]) for row in np.flatnonzero(free).tolist() if table.stored[row] in literal]
        for table, free in ((a, found < 0), (b, _inverse(found, len(b)) < 0))
    )
    _pair(found, free_a, free_b)
