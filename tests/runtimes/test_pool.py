"""The pool of workers: results, errors, stopping, fairness and limits."""

import os
import subprocess
import sys

import psutil
import pytest

from tests.support import ROOT, jobs
from tests.support.jobs import Gate, until
from tokviz import limits
from tokviz.errors import PatternNeededError
from tokviz.runtimes.child import ChildError, Outcome
from tokviz.runtimes.pool.job import WorkerError
from tokviz.runtimes.pool.scheduler import Pool


@pytest.fixture
def pool():
    yield (pool := Pool())
    pool.close()


@pytest.fixture
def gate(tmp_path):
    return lambda name: Gate(tmp_path / name)


def run(pool, function, *arguments):
    return pool.submit(function, arguments, visitor="ann").result()


def hold(pool, gate, visitor="ann", **options):
    return pool.submit(jobs.spin, (gate,), visitor=visitor, **options)


def test_a_job_runs_in_one_reused_process_of_lower_priority(pool):
    worker = run(pool, os.getpid)
    assert worker != os.getpid() and run(pool, os.getpid) == worker
    assert psutil.Process(worker).nice() == min(psutil.Process().nice() + limits.WORKER_NICENESS, 19)
    assert os.getsid(worker) == os.getsid(0)  # on Linux, a priority may count only within a session
    assert run(pool, print, "what a job prints is no message") is None
    assert run(pool, os.getcwd) == os.getcwd()


def test_an_error_arrives_with_its_class_and_fields(pool):
    for error in (PatternNeededError("Choose one.", ["gpt2"]), ChildError(Outcome.BUSY, "Try again.")):
        with pytest.raises(type(error)) as raised:
            run(pool, jobs.fail, error)
        assert (str(raised.value), vars(raised.value)) == (str(error), vars(error))
    with pytest.raises(RuntimeError, match=r"(?s)Traceback.*ZeroDivisionError"):
        run(pool, divmod, 1, 0)


def test_a_job_reports_progress_and_stops_with_its_child_when_its_visitor_leaves(pool, gate):
    job = pool.submit(jobs.wait_for_child, (first := gate("first"),), visitor="ann")
    until(lambda: job.progress.text == "Asking")
    worker, (child,) = first.worker(), first.worker().children()
    pool.leave(job, "ann")
    with pytest.raises(WorkerError, match="stopped"):
        job.result()
    assert not child.is_running()
    assert run(pool, os.getpid) == worker.pid


def test_a_job_that_does_not_stop_is_killed(pool, gate, monkeypatch):
    monkeypatch.setattr(limits, "JOB_STOP_SECONDS", 0.1)
    job = pool.submit(jobs.ignore_signals, (stuck := gate("stuck"),), visitor="ann")
    worker = stuck.worker()
    pool.leave(job, "ann")
    until(lambda: not worker.is_running())
    assert run(pool, abs, -1) == 1


def test_a_shared_job_runs_once_and_stops_only_when_all_its_visitors_are_gone(pool, gate):
    present = {"bob": True}
    job = hold(pool, shared := gate("shared"), key="check")
    assert hold(pool, shared, "bob", key="check", is_present=lambda: present["bob"]) is job
    shared.worker()
    pool.leave(job, "ann")
    assert not job.wait(0.3)
    present["bob"] = False
    with pytest.raises(WorkerError):
        job.result()
    assert shared.starts == 1


def test_one_visitor_cannot_take_every_worker(pool, gate, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VISITOR_WORKERS", 1)
    first, second = hold(pool, one := gate("one")), hold(pool, two := gate("two"))
    one.worker()
    assert pool.submit(abs, (-2,), visitor="bob").result() == 2
    assert pool.is_queued(second) and not pool.is_queued(first) and not two.starts
    one.open()
    two.open()
    assert first.result() == second.result() == "done"


def test_a_free_worker_goes_to_the_visitor_who_has_none(pool, gate, monkeypatch):
    monkeypatch.setattr(limits, "MAX_WORKERS", 2)
    monkeypatch.setattr(limits, "QUICK_JOB_SECONDS", 1e9)
    ann, eve, ann_again, bob = map(gate, ("ann", "eve", "ann-again", "bob"))
    hold(pool, ann), hold(pool, eve, "eve"), ann.worker(), eve.worker()
    waiting, _ = hold(pool, ann_again), hold(pool, bob, "bob")
    eve.open()
    bob.worker()
    assert pool.is_queued(waiting) and not ann_again.starts


def test_long_jobs_leave_the_last_worker_to_quick_ones(pool, gate, monkeypatch):
    monkeypatch.setattr(limits, "MAX_WORKERS", 2)
    monkeypatch.setattr(limits, "QUICK_JOB_SECONDS", 0.5)
    hold(pool, one := gate("one"), is_long=True)
    one.worker()
    second = hold(pool, two := gate("two"), "bob")
    until(lambda: second.is_long and pool.is_queued(second))
    monkeypatch.setattr(limits, "QUICK_JOB_SECONDS", 1e9)
    assert pool.submit(abs, (-3,), visitor="eve").result() == 3
    one.open()
    two.open()
    assert second.result() == "done" and one.starts == 1


def test_a_full_queue_refuses_a_new_job_until_a_visitor_has_left(pool, gate, monkeypatch):
    monkeypatch.setattr(limits, "MAX_VISITOR_WORKERS", 0)
    monkeypatch.setattr(limits, "MAX_WAITING_JOBS", 2)
    present = {"bob": True}
    shared = hold(pool, gate("shared"), key="check")
    hold(pool, gate("other"), "bob", is_present=lambda: present["bob"])
    with pytest.raises(WorkerError, match=r"limit of 2 waiting jobs.*Run this again"):
        hold(pool, gate("refused"), "eve").result()
    assert hold(pool, gate("shared"), "eve", key="check") is shared
    present["bob"] = False
    assert pool.is_queued(hold(pool, gate("accepted"), "eve"))


def test_a_crash_or_a_limit_gives_an_error_and_the_next_job_runs(pool, gate, monkeypatch):
    with pytest.raises(WorkerError, match=r"worker process failed.*exit status 3.*Run it again"):
        run(pool, os._exit, 3)
    with pytest.raises(WorkerError, match="more memory than the limit of 4 GB"):
        run(pool, bytearray, limits.MAX_WORKER_BYTES)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MAX_JOB_SECONDS", 0.2)
        with pytest.raises(WorkerError, match=r"longer than the limit of 0\.2 s"):
            hold(pool, gate("endless")).result()
    assert run(pool, abs, -4) == 4


def test_a_worker_that_cannot_start_gives_an_error():
    pool = Pool(imports=["no_such_module"])
    with pytest.raises(WorkerError, match="no_such_module"):
        run(pool, abs, -1)
    pool.close()


def test_a_worker_that_has_grown_is_replaced(pool, monkeypatch):
    monkeypatch.setattr(limits, "MAX_KEPT_WORKER_BYTES", 150_000_000)
    worker = psutil.Process(run(pool, os.getpid))
    assert run(pool, os.getpid) == worker.pid
    assert run(pool, jobs.use_memory, 150_000_000) == worker.pid
    until(lambda: not worker.is_running())
    assert run(pool, os.getpid) != worker.pid


def test_idle_workers_end_except_one(pool, gate, monkeypatch):
    monkeypatch.setattr(limits, "WORKER_IDLE_SECONDS", 0.1)
    hold(pool, one := gate("one")), hold(pool, two := gate("two"))
    workers = [one.worker(), two.worker()]
    one.open()
    two.open()
    until(lambda: sum(worker.is_running() for worker in workers) == 1)
    assert run(pool, os.getpid) in [worker.pid for worker in workers]


def test_a_busy_worker_ends_when_the_server_is_killed(gate):
    script = (
        "import sys, pathlib\nfrom tests.support import jobs\n"
        "from tokviz.runtimes.pool.scheduler import Pool\n"
        "Pool().submit(jobs.spin, (jobs.Gate(pathlib.Path(sys.argv[1])),), visitor=1).wait()"
    )
    busy = gate("busy")
    with subprocess.Popen([sys.executable, "-c", script, str(busy.path)], cwd=ROOT) as server:
        try:
            worker = busy.worker()
        finally:
            server.kill()
    until(lambda: jobs.has_ended(worker))
