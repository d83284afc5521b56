"""The widget of a job: progress, Cancel, and when a job starts and stops."""

import os

import pytest

from tests.support.apptest import open_page, shown_text, workspace_of
from tests.support.jobs import Gate, until
from tokviz import limits
from tokviz.formats.sources.bundle import Bundle
from tokviz.runtimes.pool.job import WorkerError
from tokviz.ui.session import jobs as session_jobs
from tokviz.ui.session.workspace import Origin
from tokviz.ui.widgets import job as widget

PAGE = """
import os, pathlib
from tests.support import jobs
from tokviz.ui.session import state
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.job import run_file_job, run_job

@guarded_fragment
def body():
    kind, _, path = state.workspace().text.partition(" ")
    gate = jobs.Gate(pathlib.Path(path))
    if kind == "spin":
        safe.text(f"result: {run_job('spin', 'Spinning', jobs.spin, gate)}")
    elif kind == "shared":
        safe.text(f"result: {run_file_job('spin', 'Spinning', jobs.name_of, state.entry(), gate)}")
    elif kind == "crash":
        run_job("crash", "Crashing", os._exit, 3)
    elif kind in ("small", "quick"):
        safe.text(f"result: {run_job('pid', 'Asking', os.getpid, is_small=kind == 'small')}")

body()
"""


@pytest.fixture
def visit(tmp_path, monkeypatch):
    """Return a function that opens the page as a browser would, which does not wait for a job."""
    (tmp_path / "pipeline.py").write_text(PAGE)
    (tmp_path / "check.py").write_text("")
    monkeypatch.setattr(widget, "has_browser", lambda: True)
    monkeypatch.setattr(widget, "_UNSEEN_SECONDS", 0)
    return lambda text, **fields: open_page(folder=tmp_path, text=text, **fields)


@pytest.fixture
def gate(tmp_path):
    yield (gate := Gate(tmp_path / "gate"))
    gate.open()


def job_of(at):
    tickets = at.session_state[f"{session_jobs.__name__}.Tickets"]
    return tickets._by_name["spin"].job


def wait_for(at, words):
    until(lambda: words in shown_text(at.run()))
    assert not at.exception


def assert_stops(job):
    with pytest.raises(WorkerError, match="stopped"):
        job.result()


def test_reruns_join_the_job_and_show_its_progress_until_the_result(visit, gate):
    at = visit(f"spin {gate.path}")
    wait_for(at, "Step <b>1</b> of 4")
    assert any('value="0.250"' in element.proto.body for element in at.get("html"))
    gate.open()
    wait_for(at, "result: done")
    assert "Spinning" not in shown_text(at.run()) and gate.starts == 1


def test_cancel_stops_the_job_until_the_visitor_runs_it_again(visit, gate):
    at = visit(f"spin {gate.path}")
    gate.worker()
    job = job_of(at)
    at.button(key="cancel-spin").click().run()
    assert_stops(job)
    assert "You cancelled this" in shown_text(at.run()) and gate.starts == 1
    gate.open()
    at.button(key="again-spin").click().run()
    wait_for(at, "result: done")


@pytest.mark.parametrize("change", ["other input", "widget gone", "other page", "tab closed"])
def test_a_job_stops_when_nobody_looks_at_it(visit, gate, tmp_path, monkeypatch, change):
    connected = [True]
    monkeypatch.setattr(session_jobs, "connection_check", lambda: lambda: connected[0])
    monkeypatch.setattr(limits, "VISITOR_AWAY_SECONDS", 0.1)
    at = visit(f"spin {gate.path}")
    gate.worker()
    job = job_of(at)
    if change == "other page":
        at.switch_page(str(tmp_path / "check.py")).run()
    elif change == "tab closed":
        connected[0] = False
    else:
        workspace_of(at).text = f"spin {gate.path}.2" if change == "other input" else ""
        at.run()
    assert_stops(job)


def test_a_job_says_when_it_waits_for_a_worker(visit, gate, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VISITOR_WORKERS", 0)
    at = visit(f"spin {gate.path}")
    assert "Waiting for a free worker" in shown_text(at)
    at.button(key="cancel-spin").click().run()
    assert job_of(at).wait(0) and not gate.starts


def test_visitors_with_the_same_file_share_a_job_that_knows_no_name(visit, gate):
    def visitor(name):
        at = visit("")
        space = workspace_of(at)
        space.choose(space.add(Bundle.of(name, str(gate.path).encode()), Origin("upload")).name)
        space.text = f"shared {gate.path}"
        return at.run()

    ann, bob = visitor("ann's secret"), visitor("bob's")
    gate.worker()
    ann.button(key="cancel-spin").click().run()
    gate.open()
    wait_for(bob, "result: The file")
    assert "result: The file" in shown_text(visitor("eve's")) and gate.starts == 1


def test_a_crash_is_an_error_with_a_button_to_run_again(visit):
    wait_for(at := visit("crash"), "The worker process failed")
    assert at.button(key="again-crash").label == "Run again"


def test_a_quick_job_shows_no_widget_and_small_work_stays_in_the_server(visit, monkeypatch):
    monkeypatch.setattr(widget, "_UNSEEN_SECONDS", 90)
    quick = shown_text(visit("quick"))
    assert "Asking" not in quick and "result: None" not in quick and f"result: {os.getpid()}" not in quick
    assert f"result: {os.getpid()}" in shown_text(visit("small"))
