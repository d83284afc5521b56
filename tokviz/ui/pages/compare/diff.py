"""The Compare page's section on why the two tokenizers differ."""

from typing import Annotated

import streamlit as st

from tokviz.analysis.diff import Case
from tokviz.ui.jobs import compare as jobs
from tokviz.ui.session import state
from tokviz.ui.session.records import PRIVATE, PageState
from tokviz.ui.session.workspace import Choice
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show
from tokviz.ui.widgets.editor import text_input
from tokviz.ui.widgets.job import run_job


class DiffState(PageState, key="diff"):
    #: Whether the visitor has asked for a text on which A and B differ. The search can take many seconds.
    wants_search: Annotated[bool, PRIVATE] = False


@guarded_fragment
def why_they_differ() -> None:
    given = text_input(rows=1)
    space, case = state.workspace(), Case(given.text, given.pair, given.add_special_tokens)
    a, b = space.choice("a"), space.choice("b")
    if (found := run_job("reasons", "Swapping stages", jobs.reasons, a, b, case)) is None:
        return
    show(found.proof, key="proof", cards_of=space.a)
    _search(a, b, is_needed=not found.differs)
    safe.heading("Settings that differ")
    show(found.settings, key="settings")


def _search(a: Choice, b: Choice, *, is_needed: bool) -> None:
    page, space = state.get(DiffState), state.workspace()
    if state.subject_changed(page.key, (space.a, space.b, space.options.overrides)):
        page.reset("wants_search")
    if not page.wants_search:
        label = "Find a short text that tells them apart"
        st.button(
            label,
            type="primary" if is_needed else "secondary",
            icon=":material/search:",
            on_click=setattr,
            args=(page, "wants_search", True),
        )
        return
    if (found := run_job("counterexample", "Trying likely texts", jobs.counterexample, a, b)) is None:
        return
    if isinstance(found, str):
        safe.notice(found, title="None found")
        return
    safe.heading("A short text that tells them apart")
    show(found.proof, key="counterexample", cards_of=space.a)
    if st.button("Show it side by side", icon=":material/compare:"):
        state.go_to("compare", text=found.text, special_tokens=True, section="Side by side")
