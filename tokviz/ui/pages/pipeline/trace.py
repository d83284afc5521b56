"""The Pipeline page's trace view, and the panels that open under it.

A panel is a tab beside "Steps": add `Panel(key, title, draw)` to the list in pages/pipeline.py. `draw` is
called, only while its tab is open, with the trace and the `Selection` (None until something is clicked).
A click on a token opens the first panel with `explains=True`, unless such a panel is open already.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import streamlit as st

from tokviz.engine.trace import Trace
from tokviz.ui.session import state
from tokviz.ui.session.workspace import Input
from tokviz.ui.shell.guard import guard
from tokviz.ui.widgets.bridge import set_view_state, show, view_state
from tokviz.views.trace.selection import Selection, first_difference, read_selection
from tokviz.views.trace.view import TraceViews

KEY = "pipeline"


@dataclass(frozen=True)
class Panel:
    key: str
    title: str
    draw: Callable[[Trace, Selection | None], None]
    explains: bool = False


def show_trace(given: Input, panels: Sequence[Panel]) -> None:
    tokenizer = state.tokenizer()
    views = state.remember("pipeline-views", (tokenizer, given), lambda: _retrace(given))
    _share_step()
    if (wanted := state.workspace().page_args.pop("panel", None)) is not None:
        set_view_state(KEY, panel=wanted)
    tabs = [{"key": panel.key, "title": panel.title, "explains": panel.explains} for panel in panels]
    page = view_state(KEY).get("page")
    show(state.remember("pipeline-view", (views, page), lambda: views.view(page=page, panels=tabs)), key=KEY)
    for panel in panels:
        if panel.key == view_state(KEY).get("panel"):
            with guard(f"panel-{panel.key}"):
                panel.draw(
                    views.trace, read_selection(views.trace, views.axis, view_state(KEY).get("selection"))
                )


def _retrace(given: Input) -> TraceViews:
    """Trace the input, and move the view to where the text was edited."""
    views = TraceViews(
        state.tokenizer().trace(given.text, given.pair, add_special_tokens=given.special_tokens)
    )
    # A first text is no edit, so the place that a link gave it holds.
    old, new = st.session_state.get("pipeline-text", views.axis.text), views.axis.text
    st.session_state["pipeline-text"] = new
    edited_at = first_difference(old, new)
    if edited_at is not None:
        # A text that was put in all at once is read from its beginning.
        typed = abs(len(new) - len(old)) < 200
        set_view_state(KEY, page=views.page_at(edited_at if typed else 0))
    if selection := read_selection(views.trace, views.axis, view_state(KEY).get("selection")):
        # The tokens are new, but the place holds while the text up to it does.
        span = views.axis.bases[selection.sequence] + (selection.start, selection.end)
        holds = edited_at is None or edited_at > span[0]
        set_view_state(KEY, selection={"start": int(span[0]), "end": int(span[1])} if holds else None)
    else:
        set_view_state(KEY, selection=None)
    return views


def _share_step() -> None:
    """Keep `workspace().step`, which share links read and set, equal to the step chosen in the browser."""
    space = state.workspace()
    if space.step != st.session_state.get("pipeline-step"):
        set_view_state(KEY, step=space.step)
    step = view_state(KEY).get("step")
    space.step = st.session_state["pipeline-step"] = step if isinstance(step, str | int) else None
