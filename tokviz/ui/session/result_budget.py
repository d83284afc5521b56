"""What each visitor's page has worked out from their text, bounded in size across all visitors.

A trace takes hundreds of bytes a character, and Streamlit keeps a closed tab's state for minutes. So when
there is too much, those who have been idle longest lose their results, and their next action rebuilds them.
"""

import threading
import weakref
from collections.abc import Hashable, Mapping
from typing import Any

from tokviz import limits


class Results(dict[str, tuple[object, Any]]):
    """One visitor's results by name, each with what it depends on."""

    def __init__(self) -> None:
        #: Estimated bytes, by what takes them. What visitors share has the same key, and counts once.
        self.sizes: dict[Hashable, int] = {}


class ResultBudget:
    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._holders: list[weakref.ref[Results]] = []  # the longest idle first
        self._lock = threading.Lock()

    def charge(self, results: Results, sizes: Mapping[Hashable, int]) -> None:
        """Note what `results` is about to hold, and empty others' until there is room for it."""
        with self._lock:
            results.sizes = dict(sizes)
            others = [held for ref in self._holders if (held := ref()) is not None and held is not results]
            while others and _total([*others, results]) > self._max_bytes:
                others.pop(0).clear()
            self._holders = [weakref.ref(held) for held in (*others, results)]


def _total(holders: list[Results]) -> int:
    return sum({key: size for held in holders for key, size in held.sizes.items()}.values())


RESULT_BUDGET = ResultBudget(limits.MAX_RESULT_BYTES)
