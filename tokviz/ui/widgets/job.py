"""Runs slow work in a worker process, and shows its progress with a Cancel button.

    result = run_job("golden", "Running the golden file", mismatch.golden_run, choice, file)
    if result is None:
        return      # the job's widget is on screen, and the page is drawn again when the job ends

The script does not wait for a slow job, because Streamlit would hold back the visitor's keystrokes meanwhile.
"""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

import streamlit as st

from tokviz.runtimes.pool.job import WorkerError
from tokviz.ui.session import state
from tokviz.ui.session.cache import ANONYMOUS
from tokviz.ui.session.jobs import POOL, Call, Ticket, tickets
from tokviz.ui.session.workspace import Entry, Origin
from tokviz.ui.widgets import safe

T = TypeVar("T")

#: A job that ends within this time shows no widget.
_UNSEEN_SECONDS = 1.0
_POLL_SECONDS = 0.5
_QUIET_POLL_SECONDS = 1.5


def run_job(
    name: str,
    title: str,
    function: Callable[..., T],
    *arguments: Any,
    is_small: bool = False,
    is_long: bool = False,
) -> T | None:
    """Return `function(*arguments)`, or draw the job's widget and return None. Raises what the job raises.

    The result is this visitor's own, and is kept as by `state.remember` until the arguments change. Work that
    `is_small` runs in the server. Work that `is_long` leaves the last worker to quick jobs from the start.
    """
    kept = state.visit().results.get(name)
    if kept is not None and kept[0] == arguments:
        return cast(T, kept[1])
    if is_small:
        return state.remember(name, arguments, lambda: function(*arguments))
    kept = None
    state.visit().results.pop(name, None)  # the old result is not needed while the job runs
    result = _result(name, title, Call(function, arguments, is_long=is_long))
    return None if result is None else cast(T, state.remember(name, arguments, lambda: result))


def run_file_job(
    name: str,
    title: str | None,
    function: Callable[..., T],
    entry: Entry,
    *arguments: Hashable,
    weight: int = 0,
    is_long: bool = False,
) -> T | None:
    """Like `run_job`, for a result that depends only on a file. See `Entry.derived`.

    Visitors with the same file share the job and its result, so the job gets the entry without its name.
    A job without a `title` runs in the background, and draws nothing.
    """
    key = (function, arguments)
    if (result := entry.cached(key)) is None:
        nameless = Entry(ANONYMOUS, Origin("derived"), entry.bundle)
        result = _result(
            name, title, Call(function, (nameless, *arguments), (entry.bundle.digest, key), is_long)
        )
    return None if result is None else cast(T, entry.derived(key, lambda: result, weight=weight))


def has_browser() -> bool:
    """Return whether a browser shows the page. Only a browser asks again, so any other client must wait."""
    return bool(st.context.url)


def _result(name: str, title: str | None, call: Call) -> Any:
    ticket = tickets().take(name, call)
    if title and not ticket.is_cancelled:
        ticket.job.wait(max(_UNSEEN_SECONDS - ticket.seconds, 0))
        while not has_browser() and not ticket.job.wait(_POLL_SECONDS):
            state.visit()  # reading the state lets Streamlit stop the script
    if ticket.is_cancelled:
        _offer_again(name, safe.notice, "You cancelled this before it ended.", title)
    elif not ticket.job.wait(0):
        _progress(name, title, ticket) if title else _wait_quietly(ticket)
    elif isinstance(ticket.job.error, WorkerError):
        _offer_again(name, safe.error, str(ticket.job.error), title)
    else:
        result = ticket.job.result()  # after an error the ticket stays, so the job does not run again
        tickets().drop(name)
        return result
    return None


def _offer_again(name: str, tell: Callable[..., None], message: str, title: str | None) -> None:
    if title:
        with st.container(horizontal=True, vertical_alignment="center", gap="small"):
            tell(message, title=title)
            drop = tickets().drop
            st.button("Run again", f"again-{name}", on_click=drop, args=(name,), icon=":material/refresh:")


@st.fragment(run_every=_POLL_SECONDS)
def _progress(name: str, title: str, ticket: Ticket) -> None:
    if ticket.is_cancelled or ticket.job.wait(0):
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center", gap="small", border=True):
        # A screen reader announces this element when it changes, so the figures are in other elements.
        st.html(f'<p class="tv-job" role="status">{safe.escape(title)}…</p>', width="content")
        share, step = ticket.job.progress
        value = "" if share is None else f' value="{min(share, 1):.3f}"'
        st.html(f'<progress class="tv-job-bar" aria-label="{safe.escape(title)}"{value}></progress>')
        if not ticket.job.is_running:
            step = "Waiting for a free worker" if POOL.is_queued(ticket.job) else "Starting a worker"
        detail = " · ".join(filter(None, [step, f"{ticket.seconds:,.0f} s"]))
        st.html(f'<p class="tv-caption tv-job-step">{safe.escape(detail)}</p>', width=200)
        st.button("Cancel", f"cancel-{name}", on_click=tickets().cancel, args=(name,))


@st.fragment(run_every=_QUIET_POLL_SECONDS)
def _wait_quietly(ticket: Ticket) -> None:
    if ticket.job.wait(0):
        st.rerun()
