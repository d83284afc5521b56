"""A page's sections: tabs of which only the open one runs."""

from collections.abc import Callable, Mapping

import streamlit as st

from tokviz.ui.session import state
from tokviz.ui.shell.guard import guard


def sections(page: str, bodies: Mapping[str, Callable[[], None]]) -> None:
    """Draw a tab for each title, and run the body of the open tab under a guard.

    `state.go_to(page, section=title)` opens a section. Share links store the titles, so never change one.
    """
    opened, titles = state.workspace().sections, list(bodies)
    title = opened[page] if opened.get(page) in bodies else titles[0]
    state.visit().screen.add("section", page, title)
    tabs = st.tabs(titles, **state.bound(f"sections-{page}", title, lambda new: opened.update({page: new})))
    with tabs[titles.index(title)], guard(f"sections-{page}"):
        bodies[title]()
