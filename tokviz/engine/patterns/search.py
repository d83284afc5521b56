"""Running a translated pattern over one string, within a budget of CPU time.

After an empty match Python tries for a longer one at the same place, and the library does not. An atomic
group round the whole pattern leaves it no second try.
"""

import contextlib
import itertools
import re
import time
from array import array
from collections.abc import MutableSequence

import numpy as np
from numpy.typing import NDArray

from tokviz import limits

Spans = tuple[NDArray[np.int64], NDArray[np.int64]]

_TURN_SECONDS = 0.05  # how long a search may keep the interpreter to itself


class LinearSearch:
    """For patterns that cannot be slow: the standard engine is faster, but cannot be stopped."""

    def __init__(self, expression: str, *, can_be_empty: bool) -> None:
        self._can_be_empty = can_be_empty
        self._splitter = re.compile(f"((?>{expression}))" if can_be_empty else f"({expression})")

    def spans(self, text: str) -> Spans:
        parts = self._splitter.split(text)  # gaps and matches by turns, without an object for each match
        edges = np.fromiter(map(len, parts), np.int64, len(parts)).cumsum()
        spans = edges[:-1:2], edges[1::2]
        return _without_trailing_empties(*spans) if self._can_be_empty else spans


class TimedSearch:
    """Raises TimeoutError once this thread has used its seconds.

    A time-out of `regex` counts the CPU time of all threads, so here it only ends a turn. Turns hold the
    interpreter lock, as giving it up for each match would crawl in a busy server. A match that needs more
    than a turn is looked for without the lock, so that a costly pattern does not freeze other threads.
    """

    def __init__(self, expression: str) -> None:
        import regex  # takes longer than loading a small tokenizer, and few need it

        self._compiled = regex.compile(f"(?>{expression})", regex.V0, cache_pattern=False)

    def spans(self, text: str) -> Spans:
        start = time.thread_time()
        found = array("q")  # starts and ends by turns
        finished = False
        while not finished:
            deadline = start + limits.max_pattern_seconds(len(text), len(found) // 2)
            if time.thread_time() > deadline:
                raise TimeoutError
            finished = self._take_turn(text, found, deadline)
        edges = np.array(found, np.int64)
        return _without_trailing_empties(edges[::2], edges[1::2])

    def _take_turn(self, text: str, found: MutableSequence[int], deadline: float) -> bool:
        """Add the next matches to `found`, and say whether they were the last."""
        position = found[-1] if found else 0
        with contextlib.suppress(TimeoutError):
            matches = self._compiled.finditer(text, position, concurrent=False, timeout=_TURN_SECONDS)
            found.extend(itertools.chain.from_iterable(match.span() for match in matches))
            return True
        if found and found[-1] > position:
            return False
        if found and found[-2] == position:
            position += 1  # past the empty match that is already known
        span = self._slow_search(text, position, deadline) if position <= len(text) else None
        found.extend(span or ())
        return span is None

    def _slow_search(self, text: str, position: int, deadline: float) -> tuple[int, int] | None:
        allowance = 1.0
        while (left := deadline - time.thread_time()) > 0:
            start = time.thread_time()
            try:
                match = self._compiled.search(text, position, concurrent=True, timeout=left * allowance)
            except TimeoutError:
                # Other threads used part of the time: allow for their share in the next try.
                allowance *= 1.1 * left / max(time.thread_time() - start, left / 100)
            else:
                return match.span() if match else None
        raise TimeoutError


def _without_trailing_empties(starts: NDArray[np.int64], ends: NDArray[np.int64]) -> Spans:
    """The library skips an empty match where the last match ended. That also drops one found twice."""
    kept = starts < ends
    kept[:1] = True
    kept[1:] |= ends[1:] != ends[:-1]
    return starts[kept], ends[kept]
