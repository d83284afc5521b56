"""Moves the search of a costly pattern from the server to a worker.

Any step of any page can run such a pattern, so the search has no widget. The script waits for it instead,
which is short: a search has a limit of a few seconds of CPU time.
"""

from typing import NoReturn, cast

from tokviz.engine.patterns.search import Spans
from tokviz.runtimes.pool.job import WorkerError
from tokviz.ui.jobs import patterns
from tokviz.ui.session import state
from tokviz.ui.session.jobs import Call, tickets

_NAME = "pattern"
_POLL_SECONDS = 0.1
_BUSY = "The server is too busy for this file's slow pattern. Try again later, or use the tokviz command."


class SearchPostponedError(Exception):
    """A slow search has no result yet. It is no TokvizError, which would count as a fault of the file."""


def search_in_worker(expression: str, text: str) -> Spans:
    """Wait for a worker to run the search. The page's next run reuses the result, even a time-out."""
    job = tickets().take(_NAME, Call(patterns.spans, (expression, text))).job
    try:
        while not job.wait(_POLL_SECONDS):
            state.visit()  # reading the state lets Streamlit stop the script
            if job.is_long and not job.is_running and not job.wait(_POLL_SECONDS):
                raise WorkerError(_BUSY)  # it would now wait for other visitors' long jobs
        found = job.result()
    except WorkerError as error:
        tickets().drop(_NAME)
        raise SearchPostponedError(str(error)) from None
    if isinstance(found, Exception):
        raise found.with_traceback(None)
    return cast(Spans, found)


def leave_to_the_page(expression: str, text: str) -> NoReturn:
    """Give up a slow search in the live route, whose threads serve all visitors."""
    raise SearchPostponedError
