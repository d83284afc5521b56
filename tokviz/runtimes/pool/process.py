"""The server's end of the connection to one worker."""

import contextlib
import os
import queue
import sys
import threading
from collections.abc import Sequence
from pathlib import Path

from tokviz import limits
from tokviz.runtimes.child import Child, ChildError, Outcome
from tokviz.runtimes.pool import messages
from tokviz.runtimes.pool.messages import READY, Kind, Message


class WorkerProcess(Child):
    """A child process that runs `worker.py`. Every failure raises `ChildError`."""

    starts_children = True

    def __init__(self, imports: Sequence[str]) -> None:
        """Set up a worker, which imports these modules before its first job."""
        environment = {
            # A job's function must be the same code in both processes.
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
            "TOKVIZ_WORKER_FOLDER": os.getcwd(),
            "TOKVIZ_WORKER_IMPORTS": " ".join(imports),
        }
        script = Path(__file__).with_name("worker.py")
        super().__init__(
            memory_bytes=limits.MAX_WORKER_BYTES, script=script, queued=False, environment=environment
        )
        self._received: queue.SimpleQueue[Message | None] = queue.SimpleQueue()

    def wait_until_ready(self) -> None:
        is_started = threading.Event()
        threading.Thread(target=self._read, args=(is_started,), daemon=True).start()
        if not is_started.wait(limits.WORKER_START_SECONDS):
            message = f"It did not start within the limit of {limits.WORKER_START_SECONDS:.0f} s."
            raise ChildError(Outcome.TIMED_OUT, message)
        self.receive(0)

    def send(self, kind: Kind, content: object = None) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):  # if the worker has ended, `receive` says why
            messages.send(self._process.stdin, kind, content)

    def receive(self, seconds: float) -> Message | None:
        """Return the worker's next message, or None if there is none within `seconds`."""
        try:
            message = self._received.get(timeout=seconds)
        except queue.Empty:
            return None
        if message is None:
            raise self._explain_exit()
        return message

    def _read(self, is_started: threading.Event) -> None:
        pipe = self._process.stdout
        assert pipe
        with contextlib.suppress(OSError, ValueError):
            if READY in iter(pipe.readline, b""):
                is_started.set()
                while message := messages.receive(pipe):
                    self._received.put(message)
                    del message
        self._received.put(None)
        is_started.set()
