"""Run a translated pattern on one string, with a limit on CPU time.

After an empty match, Python tries to find a longer match at the same position. The library does not. An
atomic group around the whole pattern prevents that second try.
"""

import contextlib
import itertools
import re
import time
from array import array
from collections.abc import Callable, Iterator, MutableSequence
from contextvars import ContextVar

import numpy as np
from numpy.typing import NDArray

from tokviz import limits

Spans = tuple[NDArray[np.int64], NDArray[np.int64]]
#: A function that gives the result of `TimedSearch(expression).spans(text)`.
SlowSearch = Callable[[str, str], Spans]

_TURN_SECONDS = 0.05  # how long a search may keep the interpreter lock
_slow_search: ContextVar[SlowSearch | None] = ContextVar("slow_search", default=None)


@contextlib.contextmanager
def slow_searches_by(search: SlowSearch) -> Iterator[None]:
    """Within the block, hand each search that proves slow to this function. The app runs it in a worker."""
    token = _slow_search.set(search)
    try:
        yield
    finally:
        _slow_search.reset(token)


class LinearSearch:
    """A search for patterns that cannot be slow. It uses `re`, which is faster but cannot be interrupted."""

    def __init__(self, expression: str, *, can_be_empty: bool) -> None:
        self._can_be_empty = can_be_empty
        self._splitter = re.compile(f"((?>{expression}))" if can_be_empty else f"({expression})")

    def spans(self, text: str) -> Spans:
        parts = self._splitter.split(text)  # gaps and matches alternate; no Match objects are created
        edges = np.fromiter(map(len, parts), np.int64, len(parts)).cumsum()
        spans = edges[:-1:2], edges[1::2]
        return _without_trailing_empties(*spans) if self._can_be_empty else spans


class TimedSearch:
    """A search that raises TimeoutError when the current thread has used too much CPU time.

    The timeout of `regex` counts the CPU time of all threads, so it cannot enforce the limit directly. The
    search runs in short turns instead, and checks this thread's time after each turn. A turn keeps the
    interpreter lock, because releasing it for each match is very slow in a busy server. If one match needs
    more than a turn, the lock is released for it, so that an expensive pattern does not block other threads.
    """

    def __init__(self, expression: str) -> None:
        import regex  # imported here because the import is slow and few patterns need it

        self._expression = expression
        self._compiled = regex.compile(f"(?>{expression})", regex.V0, cache_pattern=False)

    def spans(self, text: str) -> Spans:
        if (slow_search := _slow_search.get()) is None:
            return self._spans(text, limits.max_pattern_seconds)
        with contextlib.suppress(TimeoutError):
            return self._spans(text, limits.server_pattern_seconds)
        return slow_search(self._expression, text)

    def _spans(self, text: str, seconds: Callable[[int, int], float]) -> Spans:
        start = time.thread_time()
        found = array("q")  # start, end, start, end…
        finished = False
        while not finished:
            deadline = start + seconds(len(text), len(found) // 2)
            if time.thread_time() > deadline:
                raise TimeoutError
            finished = self._take_turn(text, found, deadline)
        edges = np.array(found, np.int64)
        return _without_trailing_empties(edges[::2], edges[1::2])

    def _take_turn(self, text: str, found: MutableSequence[int], deadline: float) -> bool:
        """Append the next matches to `found`, and return whether the search is finished."""
        position = found[-1] if found else 0
        with contextlib.suppress(TimeoutError):
            matches = self._compiled.finditer(text, position, concurrent=False, timeout=_TURN_SECONDS)
            found.extend(itertools.chain.from_iterable(match.span() for match in matches))
            return True
        if found and found[-1] > position:
            return False
        if found and found[-2] == position:
            position += 1  # past the empty match that is already known
        span = self._slow_match(text, position, deadline) if position <= len(text) else None
        found.extend(span or ())
        return span is None

    def _slow_match(self, text: str, position: int, deadline: float) -> tuple[int, int] | None:
        """Return the span of the next match, or None. Other threads can run during this search."""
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
    """Remove each empty match at the end of the previous match, as the library does.

    For example, (0, 2), (2, 2), (3, 3) becomes (0, 2), (3, 3). This also removes an empty match that was
    found twice.
    """
    kept = starts < ends
    kept[:1] = True
    kept[1:] |= ends[1:] != ends[:-1]
    return starts[kept], ends[kept]
