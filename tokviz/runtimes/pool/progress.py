"""How a job tells its visitor how far it is."""

from typing import NamedTuple


class Progress(NamedTuple):
    """The share of the work that is done, from 0 to 1, and a few words on the current step."""

    share: float | None = None
    text: str = ""


latest = Progress()


def report(share: float | None, text: str) -> None:
    """Record the progress of the running job. A call is cheap: the worker sends only a few each second."""
    global latest
    latest = Progress(share, text)


def report_count(text: str, done: int, total: int) -> None:
    """Record progress as a count: `report_count("Case", 3, 12)` shows "Case 3 of 12"."""
    report(done / max(total, 1), f"{text} {done:,} of {total:,}")
