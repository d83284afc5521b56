"""A limit on the memory of all visitors' results together.

A trace takes hundreds of bytes per character, and Streamlit keeps a closed tab's state for minutes. Over the
limit, the visitors who have been idle longest lose their results. Their next action builds them again.
"""

import threading
import weakref
from collections.abc import Hashable, Mapping
from typing import Any

from tokviz import limits

#: A trace with its views takes 170 bytes per character with WordPiece, and 530 with byte tokens.
BYTES_PER_CHARACTER = 400


class Results(dict[str, tuple[object, Any]]):
    """One visitor's results by name. Each value is a pair: what the result depends on, and the result."""

    def __init__(self) -> None:
        #: Estimated bytes, by owner. An object that visitors share has one key, so it counts once.
        self.sizes: dict[Hashable, int] = {}


class ResultBudget:
    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._visitors: list[weakref.ref[Results]] = []  # the visitor who has been idle longest is first
        self._lock = threading.Lock()

    def charge(self, results: Results, sizes: Mapping[Hashable, int]) -> None:
        """Record the memory that one visitor's `results` will use. Over the limit, clear other visitors'."""
        with self._lock:
            results.sizes = dict(sizes)
            others = [kept for ref in self._visitors if (kept := ref()) is not None and kept is not results]
            while others and _total([*others, results]) > self._max_bytes:
                others.pop(0).clear()
            self._visitors = [weakref.ref(kept) for kept in (*others, results)]


def _total(visitors: list[Results]) -> int:
    return sum({key: size for kept in visitors for key, size in kept.sizes.items()}.values())


RESULT_BUDGET = ResultBudget(limits.MAX_RESULT_BYTES)
