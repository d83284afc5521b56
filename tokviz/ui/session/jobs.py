"""The server's pool of workers, and the jobs that the current visitor waits for.

A visitor waits for a job only while its widget is on screen. So a job stops when its inputs change, when the
visitor opens another page or section, and soon after the visitor's tab closes.
"""

import atexit
import contextlib
import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

from tokviz import limits
from tokviz.runtimes.pool.job import Job
from tokviz.runtimes.pool.scheduler import Pool
from tokviz.ui.jobs.transfer import Pickler, run_in_worker
from tokviz.ui.session import state
from tokviz.ui.shell.streamlit_compat import connection_check

_MODULES = [f"tokviz.ui.jobs.{name}" for name in ("check", "compare", "mismatch", "parity", "vocabulary")]

POOL = Pool(pickler=Pickler, imports=_MODULES)
atexit.register(POOL.close)


@dataclass(frozen=True)
class Call:
    """What a job runs. Equal calls give equal results."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    #: See `Pool.submit`.
    key: Hashable | None = None
    is_long: bool = False


@dataclass
class Ticket:
    """One visitor's wait for one job."""

    call: Call
    job: Job[Any]
    since: float = field(default_factory=time.monotonic)
    is_cancelled: bool = False

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.since


class _Presence:
    """Says whether a visitor is still there. A connection that is lost for a moment does not count."""

    def __init__(self) -> None:
        self._is_connected, self._missing_since = connection_check(), 0.0

    def __call__(self) -> bool:
        now = time.monotonic()
        self._missing_since = 0.0 if self._is_connected() else self._missing_since or now
        return not self._missing_since or now - self._missing_since < limits.VISITOR_AWAY_SECONDS


class Tickets:
    """One visitor's tickets, by name."""

    def __init__(self) -> None:
        self._by_name: dict[str, Ticket] = {}
        #: The pool knows the visitor by this object, which keeps none of the visitor's data in memory.
        self._visitor = _Presence()

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._by_name))

    def take(self, name: str, call: Call) -> Ticket:
        """Return the ticket of this call. A new call replaces the one that had this name."""
        state.visit().screen.add("job", name, True)
        if (ticket := self._by_name.get(name)) and ticket.call == call:
            return ticket
        self.drop(name)
        job = POOL.submit(
            run_in_worker,
            (call.function, call.arguments),
            visitor=self._visitor,
            is_present=self._visitor,
            key=call.key,
            is_long=call.is_long,
        )
        self._by_name[name] = ticket = Ticket(call, job)
        return ticket

    def cancel(self, name: str) -> None:
        """Stop waiting for a job, but keep the ticket, so that the same call does not start again."""
        if ticket := self._by_name.get(name):
            ticket.is_cancelled = True
            self._leave(ticket.job)

    def drop(self, name: str) -> None:
        if ticket := self._by_name.pop(name, None):
            self._leave(ticket.job)

    def _leave(self, job: Job[Any]) -> None:
        # A and B can be the same file, and then two tickets share a job.
        if all(each.job is not job or each.is_cancelled for each in list(self._by_name.values())):
            POOL.leave(job, self._visitor)


def tickets() -> Tickets:
    return state.get(Tickets)


@contextlib.contextmanager
def stopping_undrawn(*, whole_page: bool) -> Iterator[None]:
    """Stop the jobs whose widgets are no longer on screen after the block has drawn a page or a fragment."""
    screen = state.visit().screen
    before = list(tickets() if whole_page else screen.of("job"))
    yield
    for name in set(before) - screen.of("job").keys():
        tickets().drop(name)
