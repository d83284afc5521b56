"""A job's widget in a browser. The test decides when the job ends."""

import pytest
from playwright.sync_api import expect

from tests.browser.harness import serve
from tests.support.jobs import Gate, has_ended, until

APP = """
from pathlib import Path
from tokviz.ui.shell import navigation

navigation.run(Path(__file__).parent / "views")
"""
PAGE = """
from pathlib import Path
from tests.support import jobs
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.editor import text_input
from tokviz.ui.widgets.job import run_job

@guarded_fragment
def body():
    text = text_input().text
    safe.text(f"typed: {text}")
    if text.startswith("go") and (result := run_job("spin", "Spinning", jobs.spin, jobs.Gate(Path(GATE)))):
        safe.text(f"result: {result}")

body()
"""


@pytest.fixture
def gate(tmp_path):
    return Gate(tmp_path / "gate")


@pytest.fixture
def app(tmp_path, gate, visit):
    (tmp_path / "views").mkdir()
    (tmp_path / "views" / "pipeline.py").write_text(PAGE.replace("GATE", repr(str(gate.path))))
    (tmp_path / "app.py").write_text(APP)
    with serve(script=tmp_path / "app.py") as url:
        yield (visitor := visit(url))
        visitor.page.goto("about:blank")  # the page would log errors when its server ends


def test_a_job_shows_progress_lets_the_visitor_type_and_survives_cancel_and_a_crash(app, gate):
    app.open().editor.fill("go")
    expect(app.main).to_contain_text("Step <b>1</b> of 4")
    expect(app.main.get_by_role("progressbar", name="Spinning")).to_have_attribute("value", "0.250")
    app.editor.press_sequentially(" on")
    expect(app.main).to_contain_text("typed: go on")
    expect(app.editor).to_be_focused()

    app.main.get_by_role("button", name="Cancel").press("Enter")
    expect(app.main).to_contain_text("You cancelled this")
    app.settle()
    starts, again = gate.starts, app.main.get_by_role("button", name="Run again")
    again.click()
    until(lambda: gate.starts > starts)
    (worker := gate.worker()).kill()
    expect(app.main.get_by_role("alert")).to_contain_text("The worker process failed")
    assert has_ended(worker)

    app.settle()
    again.click()
    expect(app.main).to_contain_text("Step <b>1</b> of 4")
    gate.open()
    expect(app.main).to_contain_text("result: done")
    expect(app.settle().editor).to_have_value("go on")
