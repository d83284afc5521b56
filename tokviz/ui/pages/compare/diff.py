"""The Compare page's section on why the two tokenizers differ."""

from typing import Annotated

import streamlit as st

from tokviz.analysis.diff import Case, Diff
from tokviz.ui.session import state
from tokviz.ui.session.records import PRIVATE, PageState
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show
from tokviz.ui.widgets.editor import text_input
from tokviz.views.diff.view import config_view, proof_view


class DiffState(PageState, key="diff"):
    #: Whether the visitor has asked for a text on which A and B differ. The search can take many seconds.
    wants_search: Annotated[bool, PRIVATE] = False


@guarded_fragment
def why_they_differ() -> None:
    given = text_input(rows=1)
    a, b = state.tokenizer("a"), state.tokenizer("b")
    diff = state.remember("diff", (a, b), lambda: Diff(a, b))
    case = Case(given.text, given.pair, given.add_special_tokens)
    blame = state.remember("blame", (diff, case), lambda: diff.blame_for(case))
    proof = state.remember("proof", (diff, case), lambda: proof_view(diff, case, blame))
    show(proof, key="proof", cards_of=a.name)
    _search(diff, is_needed=blame is None)
    safe.heading("Settings that differ")
    show(config_view(diff.config), key="settings")


def _search(diff: Diff, *, is_needed: bool) -> None:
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
    with st.spinner("Trying likely texts…"):
        text = diff.counterexample
    if text is None:
        safe.notice(diff.search.message, title="None found")
        return
    safe.heading("A short text that tells them apart")
    show(proof_view(diff, Case(text), diff.counterexample_blame), key="counterexample", cards_of=diff.a.name)
    if st.button("Show it side by side", icon=":material/compare:"):
        state.go_to("compare", text=text, special_tokens=True, section="Side by side")
