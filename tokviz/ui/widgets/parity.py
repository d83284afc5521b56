"""Runs a parity check on the picker's entries, and shows it. The Compare page and a lesson use this."""

from collections.abc import Iterable, Sequence

from tokviz.analysis.parity import Parity, ParityRow, compare_readings
from tokviz.runtimes.load import split_runtime
from tokviz.ui.session import state
from tokviz.ui.session.workspace import Entry
from tokviz.ui.widgets.bridge import Event, show, take_event
from tokviz.ui.widgets.readings import choose_reading, other_reading, runtimes_of
from tokviz.views.parity.view import parity_view


def all_readings(entry: Entry) -> list[Entry]:
    """Return the entry, followed by an entry for each other runtime that can read its files."""
    runtimes = runtimes_of(entry)
    current = entry.bundle.reading.runtime or next(iter(runtimes), None)
    return [entry, *(other_reading(entry, runtime) for runtime in runtimes if runtime != current)]


def compare_entries(entries: Sequence[Entry], texts: Iterable[str] | None) -> Parity:
    """Run a parity check of the entries against the first. Raise LoadError if the first does not load."""
    entries[0].tokenizer()
    return compare_readings([_row(entry) for entry in entries], texts)


def _row(entry: Entry) -> ParityRow:
    source = split_runtime(entry.name)[0]
    if entry.problem is None:
        return ParityRow(source, entry.tokenizer().runtime, tokenizer=entry.tokenizer())
    runtime = entry.bundle.reading.runtime or next(iter(runtimes_of(entry)), "tokenizers")
    return ParityRow(source, runtime, error=entry.problem)


def show_parity(parity: Parity, entries: Sequence[Entry], *, key: str) -> None:
    """Draw the result of a parity check, with one row for each of the `entries`.

    If the visitor clicks a text that differs, open it on the Compare page. The first entry becomes tokenizer
    A, and the row's entry becomes B.
    """
    match take_event(key):
        case Event("open_traces", [int(row), int(index)]) if 0 <= row < len(entries):
            for found in parity.rows[row].disagreements[index : index + 1]:
                choose_reading(entries[0], "a")
                choose_reading(entries[row], "b")
                state.go_to("compare", text=found.text, special_tokens=True, section="Side by side")
    show(parity_view(parity), key=key)
