"""A pytest plugin that fails a test of the fast tier if the test needs a marker. See tests/README.md.

The guards listen to Python's audit events, so they stop an action before it happens.
"""

import contextlib
import ipaddress
import os
import re
import sys
import tempfile
import threading

import psutil
import pytest
from huggingface_hub import constants as hub_constants

from tests.support import NEEDS_MARKER, OUTSIDE_DATA, ROOT, tiers

#: Ten times what a fast test should need, because a busy machine and first imports add CPU time.
CPU_SECONDS = 10.0

_FOLDERS = {f"{hub_constants.HF_HUB_CACHE}{os.sep}": "hub", f"{OUTSIDE_DATA}{os.sep}": "outside_data"}
_BROWSER = re.compile(r"chromium|google-chrome|playwright[/\\]driver")


def is_local(host):
    """Return whether a host name or address means this machine, without looking the name up."""
    host = os.fsdecode(host or "localhost")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def needed_marker(event, arguments):
    """Return the marker that an audit event calls for and what the test did, or None."""
    if event == NEEDS_MARKER:
        return arguments
    if event == "open" and not isinstance(arguments[0], int):
        path = os.fsdecode(arguments[0])
        return next(
            ((marker, f"opens {path}") for at, marker in _FOLDERS.items() if path.startswith(at)), None
        )
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        return _for_host(arguments[0])
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        return _for_host(arguments[1][0])
    return _for_program(os.fsdecode(arguments[0] or "")) if event == "subprocess.Popen" else None


def _for_host(host):
    return None if is_local(host) else ("hub", f"uses the network to reach {host}")


def _for_program(program):
    if os.path.abspath(program).startswith(str(ROOT / ".venv-")):
        return "reference_env", f"starts {program}"
    return ("browser", f"starts {program}") if _BROWSER.search(program) else None


def _living_children():
    """Return the child processes that still run. This takes milliseconds, so it waits for a first worker."""
    has_workers = any(thread.name == "tokviz-pool" for thread in threading.enumerate())
    return psutil.Process().children() if has_workers else []


def cpu_seconds():
    """Return the CPU time of this process and of its child processes.

    The app's worker outlives a test. If it counted only when it ended, one test would pay for all its jobs.
    """
    seconds = 0.0
    for child in _living_children():
        with contextlib.suppress(psutil.Error):
            seconds += sum(child.cpu_times()[:4])
    return seconds + sum(os.times()[:4])


class Guard:
    """The hooks that watch the setup, call and teardown of each fast test."""

    def __init__(self, empty_folder):
        self.empty_folder = empty_folder
        self.watching = self.timing = False
        self.problems = []
        self.shared_seconds = 0.0

    def audit(self, event, arguments):
        if self.watching and (needed := needed_marker(event, arguments)):
            self.report(*needed)
            pytest.fail(self.problems[-1])

    def report(self, marker, action):
        self.problems.append(f"This test {action}, so it needs @pytest.mark.{marker}. See tests/README.md.")

    def check_time(self, seconds, where=""):
        if self.timing and seconds > CPU_SECONDS:
            self.report("slow", f"uses {seconds:.1f} s of CPU time{where} (the limit is {CPU_SECONDS:g} s)")

    def own_seconds(self):
        return cpu_seconds() - self.shared_seconds

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        self.watching = tiers.is_fast(item)
        all_examples = tiers.is_generated(item) and item.config.getoption("tier") != "fast"
        self.timing = self.watching and not all_examples
        self.started = self.own_seconds()
        with pytest.MonkeyPatch.context() as patch:
            if self.watching:  # Audit events do not come from child processes, so those get no Hub at all.
                patch.setenv("HF_HUB_OFFLINE", "1")
                patch.setenv("HF_HUB_CACHE", self.empty_folder)
            try:
                return (yield)
            finally:
                self.watching = self.timing = False

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef):
        """Give a shared fixture its own limit, so that the first test to use it does not pay for it."""
        start = self.own_seconds()
        try:
            return (yield)
        finally:
            if fixturedef.scope != "function":
                seconds = self.own_seconds() - start
                self.shared_seconds += seconds
                self.check_time(seconds, f" in the fixture {fixturedef.argname}")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, call):
        """Fail the test even if the code under test caught the guard's exception."""
        report = yield
        if call.when == "call":
            seconds = self.own_seconds() - self.started
            report.user_properties.append(("cpu_seconds", round(seconds, 2)))
            self.check_time(seconds)
        if self.problems:
            earlier = [str(report.longrepr)] if report.failed else []
            report.outcome, report.longrepr = "failed", "\n\n".join([self.problems[0], *earlier])
            self.problems.clear()
        return report


def pytest_configure(config):
    stack = contextlib.ExitStack()
    config.add_cleanup(stack.close)
    guard = Guard(stack.enter_context(tempfile.TemporaryDirectory()))
    sys.addaudithook(guard.audit)
    config.pluginmanager.register(guard)
