"""The picker's choice of runtime, and the line that says when two runtimes disagree.

Each reading of a model is its own entry, so every page can show two of them side by side.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from tokviz.analysis.parity import first_disagreements
from tokviz.errors import quote
from tokviz.formats.sources.bundle import Bundle
from tokviz.runtimes.load import missing_pattern, split_runtime
from tokviz.runtimes.table import readable_files
from tokviz.ui.session import state
from tokviz.ui.session.cache import share
from tokviz.ui.session.workspace import Entry, Side
from tokviz.ui.widgets import safe
from tokviz.views.core.marks import visible

# One thread serves all visitors, so that these checks never crowd out their typing.
_BACKGROUND = ThreadPoolExecutor(1, "tokviz-readings")
_POLL_SECONDS = 1.5


def runtimes_of(entry: Entry) -> list[str]:
    """Return the runtimes that can read an entry's files. The default is first."""
    return entry.derived("runtimes", lambda: list(readable_files(entry.bundle)), weight=0)


def other_reading(entry: Entry, runtime: str | None, pattern: str | None = None) -> Entry:
    """Return an entry for the same files with another runtime or pattern. It is not added to the picker."""
    runtime = None if [runtime] == runtimes_of(entry)[:1] else runtime
    name = split_runtime(entry.name)[0].removesuffix(f" ({entry.bundle.reading.pattern})")
    name += (f" ({pattern})" if pattern else "") + (f"::{runtime}" if runtime else "")
    return Entry(name, entry.origin, share(entry.bundle.read_as(runtime=runtime, pattern=pattern)))


def choose_reading(entry: Entry, side: Side) -> None:
    """Put an entry from `other_reading` into the picker, and choose it."""
    bundle = replace(entry.bundle, name=entry.name, notices=())
    state.add_tokenizer(bundle, origin=entry.origin, choose=side)


def reading_controls(entry: Entry, side: Side) -> None:
    """Draw the choice of runtime and of pattern, if this entry has any such choice."""
    runtimes = runtimes_of(entry)
    if len(runtimes) > 1:
        current = entry.bundle.reading.runtime or runtimes[0]
        binding = state.bound(f"runtime-{side}", current, partial(_read_as, entry, side))
        about = "Several programs can read this model's files, and each can give other ids."
        label = "Read as: {}".format
        st.selectbox(
            "Read as", runtimes, format_func=label, help=about, label_visibility="collapsed", **binding
        )
        if entry.problem is None:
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
    check = entry.derived(
        "disagreements", lambda: _BACKGROUND.submit(first_disagreements, entry.bundle), weight=0
    )
    if not check.done():
        _wait_for(check)
    elif not check.exception() and check.result():
        runtime, label, text = check.result()[0]
        safe.caption(f"{label} gives other ids, for example for {quote(visible(text), width=40)}.")
        with st.container(horizontal=True, gap="small"):
            switch = partial(_read_as, entry, side, runtime)
            st.button(
                f"Switch to {runtime}", f"switch-{side}", on_click=switch, type="tertiary", size="small"
            )
            if st.button("See why", f"parity-{side}", type="tertiary", size="small"):
                state.go_to("compare", tokenizer=entry.name, section="Parity")


@st.fragment(run_every=_POLL_SECONDS)
def _wait_for(check: Future[Any]) -> None:
    if check.done():
        st.rerun()
