"""Runs one job in one worker, and stops it when nobody waits for it or it passes a limit."""

import pickle
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tokviz import limits
from tokviz.runtimes.child import ChildError, Outcome
from tokviz.runtimes.pool.job import Job, WorkerError
from tokviz.runtimes.pool.messages import Pickler
from tokviz.runtimes.pool.process import WorkerProcess

_CHECK_SECONDS = 0.05
_ADVICE = "Use a smaller input, or the tokviz command, which has no such limit."


@dataclass(frozen=True)
class Ending:
    """How one run of a job ended."""

    value: Any = None
    error: Exception | None = None
    is_stopped: bool = False
    #: The worker can take another job.
    keeps_worker: bool = False


def run_job(
    worker: WorkerProcess, job: Job[Any], pickler: type[Pickler], may_go_on: Callable[[float], bool]
) -> Ending:
    """Run a job to its end. It is stopped as soon as `may_go_on(seconds so far)` is false."""
    try:
        worker.send("run", (pickler, pickler.dumps((job.function, job.arguments))))
        return _follow(worker, job, may_go_on)
    except ChildError as error:
        return Ending(error=worker_error(error))
    except Exception as error:  # an argument or the result cannot be copied
        return Ending(error=error)


def worker_error(error: ChildError) -> WorkerError:
    if error.outcome is Outcome.OUT_OF_MEMORY:
        return _out_of_memory()
    return WorkerError(f"The worker process failed. {error} Run it again, or use the tokviz command.")


def _follow(worker: WorkerProcess, job: Job[Any], may_go_on: Callable[[float], bool]) -> Ending:
    start = time.monotonic()
    while may_go_on(seconds := time.monotonic() - start):
        if seconds > limits.MAX_JOB_SECONDS:
            error = WorkerError(f"This took longer than the limit of {limits.MAX_JOB_SECONDS:g} s. {_ADVICE}")
            return Ending(error=error, keeps_worker=_stop(worker))
        match worker.receive(_CHECK_SECONDS):
            case ("progress", progress):
                job.progress = progress
            case ("returned", (data, peak)):
                return Ending(pickle.loads(data), keeps_worker=_is_small(peak))
            case ("raised", (data, peak)):
                return Ending(error=pickle.loads(data), keeps_worker=_is_small(peak))
            case ("out of memory", _):
                return Ending(error=_out_of_memory())
    return Ending(is_stopped=True, keeps_worker=_stop(worker))


def _stop(worker: WorkerProcess) -> bool:
    """Ask the worker to stop its job. Return whether it did so in time, and can take another."""
    worker.send("stop")
    deadline = time.monotonic() + limits.JOB_STOP_SECONDS
    while message := worker.receive(max(deadline - time.monotonic(), 0)):
        kind, content = message
        if kind != "progress":
            return kind != "out of memory" and _is_small(content[1])
    return False


def _is_small(peak_bytes: int) -> bool:
    return peak_bytes <= limits.MAX_KEPT_WORKER_BYTES


def _out_of_memory() -> WorkerError:
    return WorkerError(
        f"This needed more memory than the limit of {limits.MAX_WORKER_BYTES / 1e9:g} GB. {_ADVICE}"
    )
