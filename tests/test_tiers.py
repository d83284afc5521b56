"""The tiers select the right tests, and the guards fail a fast test that needs a marker."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.support import ROOT, guards

# No sample reaches another machine: the only server is the sample's own, on the loopback address.
SAMPLES = """
import contextlib, socket, subprocess, sys
import pytest
from hypothesis import given, strategies
from tests.support import OUTSIDE_DATA, ROOT, guards, hub_file, outside_file
from tests.support.environments import TOKENIZERS_1
from tests.support.tiers import examples

def spend(seconds):
    "Add to the CPU time that the guards see, without using it."
    before = guards.cpu_seconds
    guards.cpu_seconds = lambda: before() + seconds

@pytest.fixture(scope="module")
def shared(): spend(0.7 * guards.CPU_SECONDS)
@pytest.fixture(scope="module")
def costly_shared(): spend(2 * guards.CPU_SECONDS)
@pytest.fixture
def own(): spend(0.7 * guards.CPU_SECONDS)

def connect_to_own_server():
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname()).close()

def test_hub_file(monkeypatch):
    monkeypatch.setattr("tests.support._download", str)
    hub_file("gpt2")
def test_hub_cache(): open(guards.hub_constants.HF_HUB_CACHE + "/absent")
def test_network(monkeypatch):
    monkeypatch.setattr(guards, "is_local", lambda host: False)
    connect_to_own_server()
def test_outside_file(): outside_file("absent")
def test_outside_path(): open(OUTSIDE_DATA / "absent")
def test_environment(): TOKENIZERS_1.python()
def test_interpreter(): subprocess.run([ROOT / ".venv-absent/bin/python"])
def test_browser(tmp_path): subprocess.run([tmp_path / "chromium"])
def test_caught():
    with contextlib.suppress(BaseException):
        outside_file("absent")
def test_cpu(): spend(2 * guards.CPU_SECONDS)
def test_own_fixture(own): spend(0.7 * guards.CPU_SECONDS)
def test_costly_shared_fixture(costly_shared): pass

def test_shared_fixture(shared): spend(0.7 * guards.CPU_SECONDS)
def test_loopback(): connect_to_own_server()
def test_child_is_offline():
    subprocess.run([sys.executable, "-c", "import os; assert os.environ['HF_HUB_OFFLINE']"], check=True)

@pytest.mark.slow
def test_marked(): spend(2 * guards.CPU_SECONDS)

@examples(40)
@given(strategies.integers())
def test_generated(number): print("example")
"""
NEEDED = {
    "hub": ["test_hub_file", "test_hub_cache", "test_network"],
    "outside_data": ["test_outside_file", "test_outside_path", "test_caught"],
    "reference_env": ["test_environment", "test_interpreter"],
    "browser": ["test_browser"],
    "slow": ["test_cpu", "test_own_fixture", "test_costly_shared_fixture"],
}


def run_samples(folder, tier):
    """Run the sample tests in a tier, and return each one's JUnit element by name."""
    (folder / "test_samples.py").write_text(SAMPLES)
    command = [sys.executable, "-m", "pytest", "-p", "tests.support.tiers", "-p", "tests.support.guards"]
    command += ["--tier", tier, "--junitxml", "report.xml", "-o", "junit_logging=system-out", "--tb=line"]
    variables = {
        "PYTHONPATH": str(ROOT),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "TOKVIZ_EXAMPLES_FACTOR": "1",
    }
    done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return {case.get("name"): case for case in ElementTree.parse(folder / "report.xml").iter("testcase")}


def problems(case):
    return "".join(child.text for child in case if child.tag in ("failure", "error"))


@pytest.fixture(scope="module")
def fast(tmp_path_factory):
    return run_samples(tmp_path_factory.mktemp("fast"), "fast")


@pytest.mark.parametrize(("marker", "name"), [(marker, name) for marker in NEEDED for name in NEEDED[marker]])
def test_a_guard_fails_the_test_and_names_the_marker(fast, marker, name):
    assert f"needs @pytest.mark.{marker}." in problems(fast[name])


@pytest.mark.parametrize("name", ["test_shared_fixture", "test_loopback", "test_child_is_offline"])
def test_the_guards_allow_what_a_fast_test_may_do(fast, name):
    assert problems(fast[name]) == ""


def test_the_fast_tier_has_no_marked_test_and_few_examples(fast):
    assert "test_marked" not in fast
    assert fast["test_generated"].findtext("system-out").count("example") == 25


@pytest.mark.slow
def test_the_full_tier_has_the_marked_tests_and_all_examples(tmp_path):
    full = run_samples(tmp_path, "full")
    assert {name: problems(case) for name, case in full.items()} == {"test_marked": "", "test_generated": ""}
    assert full["test_generated"].findtext("system-out").count("example") == 40


def test_the_cpu_time_of_a_child_process_counts():
    before = guards.cpu_seconds()
    subprocess.run([sys.executable, "-c", "import time\nwhile time.process_time() < 0.2: pass"], check=True)
    assert guards.cpu_seconds() - before > 0.15


def test_only_loopback_hosts_are_local():
    assert all(map(guards.is_local, ["localhost", "127.0.0.1", "::1", b"localhost", None]))
    assert not any(map(guards.is_local, ["example.invalid", "192.0.2.1", "2001:db8::1"]))
