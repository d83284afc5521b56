"""The script that a worker runs. Its main thread runs one job at a time, and a second thread can stop it.

A job is stopped by an exception, as Ctrl+C stops a program. So it ends its own child processes and removes
its temporary files, and the worker keeps its loaded tokenizers for the next job.
"""

import contextlib
import importlib
import os
import pickle
import queue
import shutil
import signal
import sys
import tempfile
import threading
import time
import traceback
from typing import IO, Any

from tokviz import limits
from tokviz.errors import TokvizError
from tokviz.runtimes.pool import progress
from tokviz.runtimes.pool.messages import READY, Kind, Pickler, receive, send

_REPORT_SECONDS = 0.2


class _Stopped(BaseException):
    """Ends the running job. It is no `Exception`, so the job cannot catch it by accident."""


class _Worker:
    def __init__(self, replies: IO[bytes], folder: str) -> None:
        self._replies, self._folder = replies, folder
        self._jobs: queue.SimpleQueue[tuple[type[Pickler], bytes] | None] = queue.SimpleQueue()
        self._sending = threading.Lock()
        self._busy = threading.Event()
        self._must_stop = self._can_stop = False

    def serve(self) -> None:
        signal.signal(signal.SIGINT, self._stop_if_asked)
        for loop in (self._listen, self._report):
            threading.Thread(target=loop, daemon=True).start()
        while job := self._jobs.get():
            progress.report(None, "")
            self._busy.set()
            kind, data = self._answer(*job)
            with self._sending, contextlib.suppress(OSError):
                self._busy.clear()
                send(self._replies, kind, (data, _peak_bytes()))
            del job, data  # they contain a visitor's text
        shutil.rmtree(self._folder, ignore_errors=True)

    def _answer(self, pickler: type[Pickler], call: bytes) -> tuple[Kind, bytes]:
        try:
            try:
                self._can_stop = True
                self._stop_if_asked()
                function, arguments = pickle.loads(call)
                return "returned", pickler.dumps(function(*arguments))
            finally:
                self._can_stop = False
        except _Stopped:
            return "stopped", b""
        except MemoryError:
            return "out of memory", b""
        except TokvizError as error:
            return "raised", pickler.dumps(error)
        except Exception:
            return "raised", pickler.dumps(RuntimeError(f"A job failed.\n{traceback.format_exc()}"))

    def _stop_if_asked(self, *_: Any) -> None:
        if self._must_stop and self._can_stop:
            self._can_stop = False
            raise _Stopped

    def _listen(self) -> None:
        # This is not `sys.stdin`, whose lock would make Python abort at exit while this thread reads.
        requests = os.fdopen(os.dup(0), "rb")
        while message := receive(requests):
            self._must_stop = message[0] == "stop"
            self._interrupt() if self._must_stop else self._jobs.put(message[1])
            del message
        # The server has ended.
        self._must_stop = True
        self._interrupt()
        self._jobs.put(None)
        time.sleep(limits.JOB_STOP_SECONDS)
        os._exit(1)

    def _interrupt(self) -> None:
        if sys.platform == "win32":
            signal.raise_signal(signal.SIGINT)
        else:  # only a signal to the main thread itself ends its wait for a child process
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)

    def _report(self) -> None:
        while self._busy.wait():
            time.sleep(_REPORT_SECONDS)
            with self._sending, contextlib.suppress(OSError):
                if self._busy.is_set():
                    send(self._replies, "progress", progress.latest)


def _peak_bytes() -> int:
    """Return the most memory that this process has used, or 0 if the system does not say."""
    # On Linux, `getrusage` would count the memory of the server that started this process.
    with contextlib.suppress(OSError, StopIteration), open("/proc/self/status", "rb") as status:
        return 1024 * int(next(line for line in status if line.startswith(b"VmHWM:")).split()[1])
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return 0


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # send what a job prints to stderr, away from the replies
    if sys.platform != "win32":
        os.nice(limits.WORKER_NICENESS)
    # The server removes this folder, even if it has to kill the worker.
    tempfile.tempdir = folder = os.getcwd()
    sys.path = [path for path in sys.path if path]
    os.chdir(os.environ["TOKVIZ_WORKER_FOLDER"])
    for module in os.environ["TOKVIZ_WORKER_IMPORTS"].split():
        importlib.import_module(module)
    replies.write(b"\n" + READY)
    replies.flush()
    _Worker(replies, folder).serve()


if __name__ == "__main__":
    main()
