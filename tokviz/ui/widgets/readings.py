"""The picker's choice of runtime, and the line that says when two runtimes disagree.

Each reading of a model is its own entry, so every page can show two of them side by side.
"""

from dataclasses import replace
from functools import partial

import streamlit as st

from tokviz.errors import quote
from tokviz.formats.sources.bundle import Bundle
from tokviz.runtimes.load import missing_pattern
from tokviz.ui.jobs.parity import disagreements
from tokviz.ui.session import state
from tokviz.ui.session.readings import other_reading, runtimes_of
from tokviz.ui.session.workspace import Entry, Side
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.job import run_file_job
from tokviz.views.core.marks import visible


def choose_reading(entry: Entry, side: Side) -> None:
    """Put an entry from `other_reading` into the picker, and choose it."""
    bundle = replace(entry.bundle, name=entry.name, notices=())
    state.add_tokenizer(bundle, origin=entry.origin, choose=side)


def reading_controls(entry: Entry, side: Side, page_runtime: str | None = None) -> None:
    """Draw the choice of runtime and of pattern, if this entry has any such choice.

    `page_runtime` is the runtime that the open page uses in place of the entry's default.
    """
    runtimes = runtimes_of(entry)
    if page_runtime and page_runtime != runtimes[0]:
        runtimes = list(dict.fromkeys([page_runtime, *runtimes[1:]]))
        if len(runtimes) == 1:
            safe.caption(f"This page reads it as {page_runtime} does.")
    if len(runtimes) > 1:
        current = entry.bundle.reading.runtime or runtimes[0]
        binding = state.bound(f"runtime-{side}", current, partial(_read_as, entry, side))
        about = "Several programs can read this model's files, and each can give other ids."
        label = "Read as: {}".format
        st.selectbox(
            "Read as", runtimes, format_func=label, help=about, label_visibility="collapsed", **binding
        )
        if entry.problem is None and page_runtime is None:
            _disagreement(entry, side)
    if entry.problem is not None or entry.bundle.reading.pattern:
        _pattern_choice(entry, side)


def _read_as(entry: Entry, side: Side, runtime: str) -> None:
    choose_reading(other_reading(entry, runtime), side)


def _pattern_choice(entry: Entry, side: Side) -> None:
    reading = entry.bundle.reading
    choices = entry.derived("patterns", partial(_pattern_names, entry.bundle), weight=0)
    if choices is None:
        return

    def choose(pattern: str | None) -> None:
        choose_reading(other_reading(entry, reading.runtime, pattern), side)

    st.selectbox(
        "Pre-tokenizer pattern",
        list(dict.fromkeys([*choices, *filter(None, [reading.pattern])])),
        index=None,
        placeholder="Choose one, or type a regex",
        help="This file does not say how text is split into words. The ids depend on your choice.",
        accept_new_options=True,
        **state.bound(f"pattern-{side}", reading.pattern, choose),
    )


def _pattern_names(bundle: Bundle) -> tuple[str, ...] | None:
    error = missing_pattern(bundle.read_as(pattern=None))
    return error.choices if error else None


def _disagreement(entry: Entry, side: Side) -> None:
    """Draw a one-line notice if another runtime gives other ids. The check runs in the background."""
    if found := run_file_job(f"disagreements-{side}", None, disagreements, entry):
        runtime, label, text = found[0]
        safe.caption(f"{label} gives other ids, for example for {quote(visible(text), width=40)}.")
        with st.container(horizontal=True, gap="small"):
            switch = partial(_read_as, entry, side, runtime)
            st.button(
                f"Switch to {runtime}", f"switch-{side}", on_click=switch, type="tertiary", size="small"
            )
            if st.button("See why", f"parity-{side}", type="tertiary", size="small"):
                state.go_to("compare", tokenizer=entry.name, section="Parity")
