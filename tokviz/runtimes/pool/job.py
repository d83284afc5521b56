"""One call of a function in a worker, and the visitors who wait for it."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, cast

from tokviz.errors import TokvizError
from tokviz.runtimes.pool.progress import Progress

T = TypeVar("T")


class WorkerError(TokvizError):
    """A job has no result, because it was stopped or its worker failed. Another run may succeed."""


@dataclass(eq=False)
class Job(Generic[T]):
    """A call that waits for a worker, runs, or has ended. Only the pool changes it."""

    function: Callable[..., T]
    arguments: tuple[Any, ...]
    #: Visitors who submit jobs with the same key share one job. None means that the job is private.
    key: Hashable | None
    #: For each visitor who waits, a function that says whether the visitor is still there.
    visitors: dict[Hashable, Callable[[], bool]] = field(default_factory=dict)
    is_running: bool = False
    #: The job has run for longer than `limits.QUICK_JOB_SECONDS`, or is expected to.
    is_long: bool = False
    progress: Progress = field(default_factory=Progress)
    error: Exception | None = None
    _value: T | None = None
    _ended: threading.Event = field(default_factory=threading.Event)

    def wait(self, seconds: float | None = None) -> bool:
        """Wait until the job has ended, or for `seconds`. Return whether it has ended."""
        return self._ended.wait(seconds)

    def result(self) -> T:
        """Wait, and return what the function returned. Raise what it raised, or `WorkerError`."""
        self.wait()
        if self.error:
            raise self.error.with_traceback(None)
        return cast(T, self._value)

    def end(self, value: T | None = None, error: Exception | None = None) -> None:
        self._value, self.error, self.arguments = value, error, ()
        self._ended.set()
