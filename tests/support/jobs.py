"""Jobs for the tests of the pool. A worker imports this module."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from tokviz.runtimes.child import Child
from tokviz.runtimes.pool.progress import report


def until(condition, seconds=90):
    """Wait until the condition is true, and return its value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never became true"
        time.sleep(0.02)
    return value


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@dataclass(frozen=True)
class Gate:
    """Files through which a test sees each start of a job, and lets the job end."""

    path: Path

    def enter(self):
        with self.path.open("a") as file:
            file.write(f"{os.getpid()}\n")

    def open(self):
        self.path.with_suffix(".open").touch()

    def is_open(self):
        return self.path.with_suffix(".open").exists()

    @property
    def starts(self):
        return len(self._pids())

    def worker(self):
        """Wait until the job has started, and return its process."""
        return psutil.Process(int(until(self._pids)[-1]))

    def _pids(self):
        return self.path.read_text().split() if self.path.exists() else []


def spin(gate):
    gate.enter()
    report(0.25, "Step <b>1</b> of 4")
    until(gate.is_open)
    return "done"


def ignore_signals(gate):
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    spin(gate)


def wait_for_child(gate):
    script = gate.path.with_suffix(".py")
    script.write_text("import time; time.sleep(90)")
    with Child(memory_bytes=10**9, script=script) as child:
        gate.enter()
        report(None, "Asking")
        child.ask({}, seconds=90)


def fail(error):
    raise error


def use_memory(size):
    assert len(b"x" * size) == size
    return os.getpid()


def name_of(entry, gate):
    spin(gate)
    return entry.name
