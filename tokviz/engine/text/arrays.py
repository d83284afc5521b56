"""Helpers for lists of lists, stored flat: one array of values, and the number of values in each group."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
AnyInts = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Strings = NDArray[np.object_]
T = TypeVar("T")


def ints(values: Iterable[int]) -> Ints:
    return np.fromiter(values, np.int64)


_COUNTED: WeakValueDictionary[int, Ints] = WeakValueDictionary()


def counting(length: int) -> Ints:
    """Return the numbers from 0 to `length - 1`, read-only. Arrays of a similar length share their memory."""
    size = (length | 0x3FFF) + 1
    if (numbers := _COUNTED.get(size)) is None:
        numbers = np.arange(size)
        numbers.flags.writeable = False
        _COUNTED[size] = numbers
    return numbers[:length]


def strings(values: Sequence[str]) -> Strings:
    array = np.empty(len(values), object)
    array[:] = values
    return array


def group_starts(counts: AnyInts) -> Ints:
    """Return the index at which each group starts: counts `[2, 0, 3]` give `[0, 2, 2]`."""
    begins: Ints = counts.cumsum(dtype=np.int64) - counts
    return begins


def group_index(counts: Ints) -> Ints:
    """Return the group of each value: counts `[2, 0, 1]` give `[0, 0, 2]`."""
    return np.arange(len(counts)).repeat(counts)


def ranges(starts: AnyInts, counts: AnyInts) -> Ints:
    """Return several ranges, joined: starts `[5, 0]` and counts `[2, 3]` give `[5, 6, 0, 1, 2]`."""
    positions: Ints = (starts - group_starts(counts)).repeat(counts)
    positions += np.arange(len(positions))
    return positions


def distinct(values: Sequence[T]) -> tuple[list[T], Ints]:
    """Return the different values, and each value's index among them: `a b a` gives `a b` and `[0, 1, 0]`."""
    seen: dict[T, int] = {}
    first_seen = np.fromiter(map(seen.setdefault, values, count()), np.int64, len(values))
    if len(seen) == len(values):
        return list(seen), first_seen
    return list(seen), ((first_seen == np.arange(len(values))).cumsum() - 1)[first_seen]
