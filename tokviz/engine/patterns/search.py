"""Running a translated pattern over one string, within a budget of CPU time."""

import contextlib
import itertools
import re
import time
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    pass

Spans = tuple[NDArray[np.int64], NDArray[np.int64]]

_TURN_SECONDS = 0.05  # how long a search may keep the interpreter to itself


class LinearSearch:
    """For patterns that cannot be slow: the standard engine is faster, but cannot be stopped."""

    def __init__(self, expression: str) -> None:
        self._splitter = re.compile(f"({expression})")

    def spans(self, text: str, seconds: float) -> Spans:
        parts = self._splitter.split(text)  # gaps and matches by turns, without an object for each match
        edges = np.fromiter(map(len, parts), np.int64, len(parts)).cumsum()
        return edges[:-1:2], edges[1::2]


class TimedSearch:
    """Raises TimeoutError once this thread has used its seconds.

    A time-out of `regex` counts the CPU time of all threads, so here it only ends a turn. Turns hold the
    interpreter lock, as giving it up for each match would crawl in a busy server. A match that needs more
    than a turn is looked for without the lock, so that a costly pattern does not freeze other threads.
    """

    def __init__(self, expression: str) -> None:
        import regex  # takes longer than loading a small tokenizer, and few need it

        # Atomic, because after an empty match Python would try for a longer one at the same place.
        self._compiled: regex.Pattern[str] = regex.compile(f"(?>{expression})", regex.V0, cache_pattern=False)

    def spans(self, text: str, seconds: float) -> Spans:
        deadline = time.thread_time() + seconds
        found: list[tuple[int, int]] = []
        while not self._take_turn(text, found, deadline):
            if time.thread_time() > deadline:
                raise TimeoutError
        starts, ends = (
            np.fromiter(itertools.chain.from_iterable(found), np.int64, 2 * len(found)).reshape(-1, 2).T
        )
        # The library skips an empty match where the last match ended. That also drops one found twice.
        kept = starts < ends
        kept[:1] = True
        kept[1:] |= ends[1:] != ends[:-1]
        return starts[kept], ends[kept]

    def _take_turn(self, text: str, found: list[tuple[int, int]], deadline: float) -> bool:
        """Add the next matches to `found`, and say whether they were the last."""
        position = found[-1][1] if found else 0
        with contextlib.suppress(TimeoutError):
            matches = self._compiled.finditer(text, position, concurrent=False, timeout=_TURN_SECONDS)
            found.extend(match.span() for match in matches)
            return True
        if found and found[-1][1] > position:
            return False
        position += bool(found) and found[-1] == (position, position)
        span = self._slow_search(text, position, deadline) if position <= len(text) else None
        if span:
            found.append(span)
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
