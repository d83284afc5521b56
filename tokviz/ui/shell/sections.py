"""Tabs of which only the open one runs."""

from collections.abc import Callable, Mapping

import streamlit as st

from tokviz.ui.session import state
from tokviz.ui.shell.guard import guard


def sections(key: str, bodies: Mapping[str, Callable[[], None]]) -> None:
    """Draw a tab for each title, and run the body of the open one under a guard.

    The choice survives page switches, and `state.go_to(page, section=title)` makes it.
    """
    opened = st.session_state.setdefault("sections", {})
    if state.workspace().page_args.get("section") in bodies:
        opened[key] = state.workspace().page_args.pop("section")
    title = opened[key] if opened.get(key) in bodies else next(iter(bodies))
    tabs = st.tabs(
        list(bodies), **state.bound(f"sections-{key}", title, lambda new: opened.update({key: new}))
    )
    with tabs[list(bodies).index(title)], guard(f"sections-{key}"):
        bodies[title]()
