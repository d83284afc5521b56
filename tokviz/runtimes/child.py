"""Run a Python script in a child process with time and memory limits, and exchange lines of JSON with it."""

import contextlib
import enum
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from tokviz import limits
from tokviz.errors import TokvizError, quote

WORKER = Path(__file__).with_name("worker.py")

_SLOTS = threading.BoundedSemaphore(limits.MAX_CHILDREN)

# The child sets its own limits, because `preexec_fn` can deadlock in a parent that has threads.
_BOOTSTRAP = """\
import runpy, sys
try:
    import resource
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    limit, is_soft = int(sys.argv[2]), sys.argv[3] == "soft"
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1] if is_soft else limit
    resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))
except (ImportError, ValueError, OSError):
    pass  # Windows has no such limits, and elsewhere a lower limit may already apply
runpy.run_path(sys.argv[1], run_name="__main__")
"""

# Each thread's stack counts against the memory limit, so thread pools must not grow with the number of cores.
_ENVIRONMENT = {
    "RAYON_NUM_THREADS": "4",
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "RUST_BACKTRACE": "0",
}


class Outcome(enum.StrEnum):
    """How a request to a child process ended."""

    OK = "ok"
    REFUSED = "refused"
    CRASHED = "crashed"
    TIMED_OUT = "timed out"
    OUT_OF_MEMORY = "out of memory"
    NOT_INSTALLED = "not installed"
    BUSY = "busy"
    """Too many other child processes were running. This outcome says nothing about the input."""


class ChildError(TokvizError):
    def __init__(self, outcome: Outcome, message: str) -> None:
        super().__init__(message)
        self.outcome = outcome


class Child:
    """A Python script in a child process, which answers messages. Every failure raises `ChildError`.

        with Child(memory_bytes=limits.child_memory_bytes(len(text), batch_chars)) as child:
            child.ask({"op": "start", "library": "tokenizers"}, seconds=30)
            child.ask({"op": "load", "json": text}, seconds=10)

    The script answers each line with one JSON object. If the object has a `failure` (an `Outcome`)
    and a `message`, `ask` raises a `ChildError`, and the child stays `alive`.
    """

    #: The child starts children with memory limits of their own, which may be higher than its limit.
    starts_children = False

    def __init__(
        self,
        *,
        memory_bytes: int,
        python: str | os.PathLike[str] | None = None,
        script: Path = WORKER,
        queued: bool = True,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        """Set up the child process. If it is not `queued`, it does not count towards `MAX_CHILDREN`.

        Its owner must then limit the number of such processes.
        """
        self._slots = _SLOTS if queued else threading.Semaphore()
        self._python = os.fspath(python or sys.executable)
        self._script = script
        self._memory_bytes = memory_bytes
        self._environment = {**_ENVIRONMENT, **(environment or {})}

    def __enter__(self) -> Self:
        if not self._slots.acquire(timeout=limits.CHILD_QUEUE_SECONDS):
            raise ChildError(
                Outcome.BUSY, f"The limit of {limits.MAX_CHILDREN} runs at once is reached. Try again."
            )
        with contextlib.ExitStack() as stack:
            stack.callback(self._slots.release)
            # The child runs in an empty folder, so no local file can shadow an import or a Hub id.
            folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            self._stderr = stack.enter_context(tempfile.TemporaryFile())
            self._process = self._start(folder)
            stack.callback(self._close)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, message: Mapping[str, Any], *, seconds: float) -> dict[str, Any]:
        """Send a message and return the reply. The child is killed if it takes longer than `seconds`."""
        line = json.dumps({**message, "seconds": seconds}).encode() + b"\n"
        replies: list[dict[str, Any]] = []
        exchange = threading.Thread(target=self._exchange, args=(line, replies), daemon=True)
        try:
            exchange.start()
            exchange.join(seconds)
        except BaseException:
            self._kill()  # after an interruption, the next message would get this one's reply
            raise
        if exchange.is_alive():
            self._kill()
            raise ChildError(
                Outcome.TIMED_OUT, f"The library gave no answer within the limit of {seconds:.0f} s."
            )
        if not replies:
            raise self._explain_exit()
        if failure := replies[0].get("failure"):
            outcome = Outcome(failure)
            raise ChildError(outcome, replies[0].get("message") or self._memory_message())
        return replies[0]

    def _start(self, folder: str) -> subprocess.Popen[bytes]:
        # Keep symbolic links: a virtual environment's python is a link, and its path selects the packages.
        python = os.path.abspath(shutil.which(os.path.expanduser(self._python)) or self._python)
        limit = [str(self._memory_bytes), "soft" if self.starts_children else "hard"]
        try:
            return subprocess.Popen(
                [python, "-c", _BOOTSTRAP, str(self._script), *limit],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                cwd=folder,
                env={**os.environ, **self._environment},
                # Not a new session: Linux can share the CPU equally among sessions, whatever their priority.
                process_group=0,
            )
        except OSError as error:
            raise ChildError(
                Outcome.NOT_INSTALLED,
                f"Cannot run {quote(self._python, width=200)}: {error.strerror}. "
                "Give the path of a Python interpreter, such as .venv/bin/python.",
            ) from None

    def _exchange(self, line: bytes, replies: list[dict[str, Any]]) -> None:
        """Send a line and append the reply. This blocks until the child answers or is killed."""
        stdin, stdout = self._process.stdin, self._process.stdout
        assert stdin and stdout
        limit = limits.child_reply_bytes(len(line))
        with contextlib.suppress(OSError, ValueError):
            stdin.write(line)
            stdin.flush()
            while (reply := stdout.readline(limit)).endswith(b"\n"):
                if reply.startswith(b"{"):  # an environment may print a greeting as it starts
                    replies.append(json.loads(reply))
                    return
            if len(reply) == limit:
                self._kill()
                message = f"The library's answer is larger than the limit of {limit / 1e6:.0f} MB."
                replies.append({"failure": Outcome.OUT_OF_MEMORY, "message": message})

    def _explain_exit(self) -> ChildError:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        status = self._process.poll()
        self._kill()
        self._stderr.seek(max(0, self._stderr.seek(0, os.SEEK_END) - 4000))
        stderr = self._stderr.read().decode(errors="replace")
        if "memory allocation of" in stderr or "MemoryError" in stderr:
            return ChildError(Outcome.OUT_OF_MEMORY, self._memory_message())
        how = signal.strsignal(-status) if status and status < 0 else f"exit status {status}"
        lines = [line for line in stderr.splitlines() if line.strip() and not line.startswith("note:")]
        return ChildError(
            Outcome.CRASHED, f"The process ended ({how}). {' '.join(lines[-3:])[-400:]}".strip()
        )

    def _memory_message(self) -> str:
        return f"The library needed more memory than the limit of {self._memory_bytes / 1e9:.1f} GB."

    def _kill(self) -> None:
        if self.alive:
            with contextlib.suppress(OSError):
                if sys.platform == "win32":
                    self._process.kill()
                else:  # the whole group, as `python` may be a wrapper script
                    os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def _close(self) -> None:
        self._kill()
        for pipe in (self._process.stdin, self._process.stdout):
            with contextlib.suppress(OSError):
                assert pipe
                pipe.close()
