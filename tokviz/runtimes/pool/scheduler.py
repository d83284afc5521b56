"""Decides which job gets a worker, and starts and ends the workers.

Three rules keep one visitor from delaying the others:

- A visitor runs only a few jobs at once.
- The next job is that of the visitor with the fewest running jobs. In a tie, it is the oldest.
- Long jobs never have the last worker. If a job on that worker turns out to be long, it is stopped, and
  starts again when another long job ends.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, TypeVar

from tokviz import limits
from tokviz.runtimes.child import ChildError, Outcome
from tokviz.runtimes.pool.job import Job, WorkerError
from tokviz.runtimes.pool.messages import Pickler
from tokviz.runtimes.pool.process import WorkerProcess
from tokviz.runtimes.pool.progress import Progress
from tokviz.runtimes.pool.run import Ending, run_job, worker_error

T = TypeVar("T")


class Pool:
    """Runs jobs in up to `limits.MAX_WORKERS` processes. Each process is served by one thread."""

    def __init__(self, *, pickler: type[Pickler] = Pickler, imports: Sequence[str] = ()) -> None:
        """`pickler` copies the arguments and the results. A new worker first loads the `imports`."""
        self._pickler, self._imports = pickler, imports
        self._changed = threading.Condition()
        #: The jobs that wait or run, the oldest first.
        self._jobs: list[Job[Any]] = []
        self._threads: set[threading.Thread] = set()
        #: The workers without a job. The last one gets the next job, since its caches are the most recent.
        self._idle: list[WorkerProcess] = []
        self._is_closed = False

    def submit(
        self,
        function: Callable[..., T],
        arguments: tuple[Any, ...],
        *,
        visitor: Hashable,
        is_present: Callable[[], bool] = lambda: True,
        key: Hashable | None = None,
        is_long: bool = False,
    ) -> Job[T]:
        """Return a job that calls `function(*arguments)`. The function must be at the top level of a module.

        With a `key`, the visitor joins the unfinished job that has the same key, if there is one. A job is
        stopped when each of its visitors has called `leave`, or is no longer present. `is_long` says that the
        job is known to be long. If too many jobs are waiting, the job ends at once with a `WorkerError`.
        """
        with self._changed:
            job = next((job for job in self._jobs if key is not None and job.key == key), None)
            if job is None:
                job = Job(function, arguments, key, is_long=is_long)
                if self._is_full():
                    job.end(error=_full_error())
                    return job
                self._jobs.append(job)
            job.visitors[visitor] = is_present
            self._update()
            return job

    def leave(self, job: Job[Any], visitor: Hashable) -> None:
        """Record that the visitor no longer waits for the job."""
        with self._changed:
            job.visitors.pop(visitor, None)
            self._update()

    def is_queued(self, job: Job[Any]) -> bool:
        """Return whether the job waits for another job to end, and not only for a worker to start."""
        with self._changed:
            free = limits.MAX_WORKERS - len(self._running)
            return job in self._jobs and not job.is_running and job not in self._startable()[:free]

    def warm(self) -> None:
        """Start a worker if there is none, so that the first job does not wait for one."""
        with self._changed:
            self._add_threads(1)

    def close(self) -> None:
        """Stop every job, and wait until the workers have ended."""
        with self._changed:
            self._is_closed = True
            self._update()
            threads = list(self._threads)
        for thread in threads:
            thread.join(2 * limits.JOB_STOP_SECONDS)

    @property
    def _running(self) -> list[Job[Any]]:
        return [job for job in self._jobs if job.is_running]

    def _is_full(self) -> bool:
        self._update()  # jobs whose visitors have left do not count
        return len(self._jobs) - len(self._running) >= limits.MAX_WAITING_JOBS

    def _has_room_for_long_job(self) -> bool:
        return sum(job.is_long for job in self._running) < limits.MAX_WORKERS - 1

    def _startable(self) -> list[Job[Any]]:
        """Return the waiting jobs that the rules allow to start, in their order."""
        counts = Counter(visitor for job in self._running for visitor in job.visitors)
        has_room = self._has_room_for_long_job()

        def load(job: Job[Any]) -> int:
            return min((counts[visitor] for visitor in job.visitors), default=limits.MAX_VISITOR_WORKERS)

        waiting = [job for job in self._jobs if not job.is_running and (has_room or not job.is_long)]
        return sorted((job for job in waiting if load(job) < limits.MAX_VISITOR_WORKERS), key=load)

    def _is_wanted(self, job: Job[Any]) -> bool:
        return not self._is_closed and any(is_present() for is_present in job.visitors.values())

    def _update(self) -> None:
        """Drop the waiting jobs that nobody wants, and find workers for the others."""
        for job in [job for job in self._jobs if not job.is_running and not self._is_wanted(job)]:
            self._end(job, Ending(error=WorkerError("This was stopped, because nobody was waiting for it.")))
        # With long jobs, one more worker is kept ready for a quick one.
        spare = any(job.is_long for job in self._running)
        self._add_threads(len(self._running) + max(len(self._startable()), spare))
        self._changed.notify_all()

    def _end(self, job: Job[Any], ending: Ending) -> None:
        self._jobs.remove(job)
        job.end(ending.value, ending.error)

    def _add_threads(self, wanted: int) -> None:
        while len(self._threads) < min(wanted, limits.MAX_WORKERS) and not self._is_closed:
            self._threads.add(thread := threading.Thread(target=self._serve, name="tokviz-pool", daemon=True))
            thread.start()

    def _serve(self) -> None:
        """Start a worker, and give it jobs until it fails, grows too large or is not needed."""
        try:
            with WorkerProcess(self._imports) as worker:
                worker.wait_until_ready()
                while self._run_next(worker):
                    pass
        except (ChildError, OSError) as error:
            self._fail_to_start(error)
        finally:
            with self._changed:
                self._threads.discard(threading.current_thread())
                if self._jobs:
                    self._update()

    def _fail_to_start(self, error: ChildError | OSError) -> None:
        """Give the error to the next job. Otherwise new workers would start and fail without end."""
        cause = error if isinstance(error, ChildError) else ChildError(Outcome.CRASHED, f"{error}.")
        with self._changed:
            for job in self._startable()[:1]:
                self._end(job, Ending(error=worker_error(cause)))
        time.sleep(1)

    def _run_next(self, worker: WorkerProcess) -> bool:
        """Wait for a job and run it. Return whether the worker can take another."""
        with self._changed:
            if (job := self._take(worker)) is None:
                return False
        ending = run_job(worker, job, self._pickler, partial(self._may_go_on, job))
        with self._changed:
            job.is_running, job.progress = False, Progress()
            if not ending.is_stopped:
                self._end(job, ending)
            self._update()  # a stopped job that is still wanted now waits again
        return ending.keeps_worker

    def _take(self, worker: WorkerProcess) -> Job[Any] | None:
        """Return the worker's next job, or None if the worker should end."""
        self._idle.append(worker)
        deadline = time.monotonic() + limits.WORKER_IDLE_SECONDS
        try:
            while worker.alive and not self._is_closed:
                if self._idle[-1] is worker and (jobs := self._startable()):
                    jobs[0].is_running = True
                    return jobs[0]
                if time.monotonic() > deadline and self._idle[-1] is not worker:
                    break
                self._changed.wait(limits.WORKER_IDLE_SECONDS)
            return None
        finally:
            self._idle.remove(worker)
            self._changed.notify_all()

    def _may_go_on(self, job: Job[Any], seconds: float) -> bool:
        with self._changed:
            if seconds > limits.QUICK_JOB_SECONDS and not job.is_long:
                has_room, job.is_long = self._has_room_for_long_job(), True
                if not has_room:
                    return False
                self._update()
            return self._is_wanted(job)


def _full_error() -> WorkerError:
    return WorkerError(
        f"The server is busy: its limit of {limits.MAX_WAITING_JOBS} waiting jobs is reached. "
        "Run this again in a minute, or use the tokviz command."
    )
