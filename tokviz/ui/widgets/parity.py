"""Runs a parity check on the picker's entries, and shows it. The Compare page and a lesson use this."""

from collections.abc import Sequence

import streamlit as st

from tokviz.formats.corpus import Corpus
from tokviz.ui.jobs.parity import on_corpora, on_texts
from tokviz.ui.session import state
from tokviz.ui.session.readings import other_reading, runtimes_of
from tokviz.ui.session.workspace import Entry
from tokviz.ui.widgets.bridge import Event, show, take_event
from tokviz.ui.widgets.job import run_job
from tokviz.ui.widgets.readings import choose_reading


def all_readings(entry: Entry) -> list[Entry]:
    """Return the entry, followed by an entry for each other runtime that can read its files."""
    runtimes = runtimes_of(entry)
    current = entry.bundle.reading.runtime or next(iter(runtimes), None)
    return [entry, *(other_reading(entry, runtime) for runtime in runtimes if runtime != current)]


def show_parity(
    entries: Sequence[Entry],
    *,
    texts: list[str] | None = None,
    corpora: Sequence[Corpus] | None = None,
    key: str,
) -> None:
    """Compare each entry with the first on `corpora`, on `texts` or on the hard texts, and draw the result.

    If the visitor clicks a text that differs, open it on the Compare page. The first entry becomes tokenizer
    A, and the row's entry becomes B.
    """
    job, source = (on_corpora, corpora) if corpora else (on_texts, texts)
    with st.container():
        if (result := run_job(key, "Comparing the programs", job, entries, source)) is None:
            return
        match take_event(key):
            case Event("open_traces", [int(row), int(index)]) if 0 <= row < len(entries):
                for text in result.texts[row][index : index + 1]:
                    choose_reading(entries[0], "a")
                    choose_reading(entries[row], "b")
                    state.go_to("compare", text=text, special_tokens=True, section="Side by side")
        show(result.view, key=key)
