"""The threads that answer edits. They are arranged so that no visitor waits for another's slow edit."""

import gc
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

#: An edit that takes longer than this is slow.
SLOW_SECONDS = 0.1


class EditThreads:
    """Runs quick edits one after another, and slow ones in threads of their own.

    Parallel edits use more CPU time, because they keep taking the interpreter's lock from each other.
    """

    def __init__(self) -> None:
        self._quick = ThreadPoolExecutor(4, "tokviz-live-quick")
        self._slow = ThreadPoolExecutor(2, "tokviz-live-slow")
        self._line = threading.Lock()
        self._open: set[Future[Any]] = set()
        self._latest = (
            threading.Event(),
            0.0,
        )  # the latest quick edit's end, and when to stop waiting for it

    @property
    def is_crowded(self) -> bool:
        """Whether quick edits are waiting for each other. A view can then leave out what is not urgent."""
        return len(self._open) > 2

    def submit(self, work: Callable[[], T], *, is_slow: bool) -> Future[T]:
        """Start `work`. If work that seemed quick turns out to be slow, the next edit starts beside it."""
        if is_slow:
            return self._slow.submit(work)
        self._open.add(future := self._quick.submit(self._in_turn, work))
        future.add_done_callback(self._open.discard)
        return future

    def _in_turn(self, work: Callable[[], T]) -> T:
        ended = threading.Event()
        with self._line:
            previous, deadline = self._latest
            previous.wait(deadline - time.monotonic())
            self._latest = (ended, time.monotonic() + SLOW_SECONDS)
        try:
            return work()
        finally:
            ended.set()


EDIT_THREADS = EditThreads()


def collect_garbage_less_often() -> None:
    """Let a whole payload be built between two garbage collections. This applies to the whole process.

    With Python 3.11's default, payloads survive into the oldest generation, and cause full collections.
    """
    gc.set_threshold(10_000, 2, 2)  # old garbage is looked at about as often as by default
