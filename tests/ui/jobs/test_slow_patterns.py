"""A costly pattern is searched in a worker, and gives what it gives without one."""

import pytest
import tokenizers

from tests.support import DATA
from tests.support.apptest import open_page, shown_text, visit_of, workspace_of
from tokviz import limits
from tokviz.formats.sources.bundle import Bundle
from tokviz.ui.session.jobs import POOL
from tokviz.ui.session.workspace import Origin

FILE = DATA / "faulty" / "regex-backtrack-exp-1000.json"
TEXT = "aab aaa! baa"


@pytest.fixture
def submitted(monkeypatch):
    """Return the list of the functions that are sent to the pool from now on."""
    functions, submit = [], POOL.submit

    def record(wrapper, call, **options):
        functions.append(call[0].__name__)
        return submit(wrapper, call, **options)

    monkeypatch.setattr(POOL, "submit", record)
    return functions


@pytest.fixture
def all_slow(monkeypatch):
    monkeypatch.setattr(limits, "server_pattern_seconds", lambda *_: -1)


def traced(text):
    space = workspace_of(at := open_page(text=text))
    space.choose(space.add(Bundle.of("costly", FILE.read_bytes()), Origin("upload")).name)
    assert not at.run().exception
    return at


def encoding(at):
    return visit_of(at).results["pipeline-views"][1].trace.encoding


def test_a_quick_search_stays_in_the_server(submitted):
    assert encoding(traced(TEXT)).ids and "spans" not in submitted


def test_a_slow_search_gives_the_tokens_of_the_library(submitted, all_slow):
    found, expected = encoding(traced(TEXT)), tokenizers.Tokenizer.from_file(str(FILE)).encode(TEXT)
    assert (found.ids, found.offsets) == (expected.ids, expected.offsets) and "spans" in submitted


@pytest.mark.slow
def test_a_search_that_passes_its_limit_runs_once(submitted):
    at = traced("a" * 1000 + "!")
    assert "tries too many ways to match" in shown_text(at.run())
    assert submitted.count("spans") == 1


def test_a_busy_server_says_so_and_tries_again_later(all_slow, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MAX_WAITING_JOBS", 0)
        assert "The server is busy" in shown_text(at := traced(TEXT))
    assert encoding(at.run()).ids
