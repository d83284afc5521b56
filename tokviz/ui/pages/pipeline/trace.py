"""The Pipeline page's trace view, and the panels that open under it.

A panel is a tab beside "Steps": add `Panel(key, title, draw)` to the list in pages/pipeline.py. `draw` is
called, only while its tab is open, with the trace and the `Selection` (None until something is clicked).
A click on a token opens the first panel with `explains=True`, unless such a panel is open already.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import streamlit as st

from tokviz.engine.trace import Trace
from tokviz.formats.encode_input import EncodeInput
from tokviz.ui.pages.pipeline.labels import warn_of_pre_split
from tokviz.ui.session import state
from tokviz.ui.shell.guard import guard
from tokviz.ui.widgets.bridge import set_view_state, show, view_state
from tokviz.views.trace.selection import Selection, first_difference, read_selection
from tokviz.views.trace.view import TraceViews

KEY = "pipeline"


@dataclass(frozen=True)
class Panel:
    """A tab under the trace view."""

    key: str
    title: str
    draw: Callable[[Trace, Selection | None], None]
    explains: bool = False


@dataclass
class _Traced:
    """The text of the latest trace. It is compared with the next text to find where the visitor typed."""

    text: str | None = None


def show_trace(given: EncodeInput, panels: Sequence[Panel]) -> None:
    tokenizer = state.tokenizer()
    views = state.remember("pipeline-views", (tokenizer, given), lambda: _retrace(given))
    with st.container():
        warn_of_pre_split(views.trace)
    tabs = [{"key": panel.key, "title": panel.title, "explains": panel.explains} for panel in panels]
    page, causes = view_state(KEY).get("page"), views.is_last_step(view_state(KEY).get("step"))
    draw = partial(views.view, page=page, panels=tabs, causes=causes)
    show(state.remember("pipeline-view", (views, page, tabs, causes), draw), key=KEY)
    for panel in panels:
        if panel.key == view_state(KEY).get("panel"):
            with guard(f"panel-{panel.key}"):
                panel.draw(
                    views.trace, read_selection(views.trace, views.axis, view_state(KEY).get("selection"))
                )


def _retrace(given: EncodeInput) -> TraceViews:
    """Trace the input, and move the view to where the text was edited."""
    views = TraceViews(
        state.tokenizer().trace(given.text, given.pair, add_special_tokens=given.add_special_tokens)
    )
    # The first text is not an edit, so the page and selection from a link stay.
    traced, new = state.get(_Traced), views.axis.text
    old, traced.text = traced.text, new
    if old is None:
        return views
    edited_at = first_difference(old, new)
    if edited_at is not None:
        # A pasted text is shown from its beginning.
        typed = abs(len(new) - len(old)) < 200
        set_view_state(KEY, page=views.page_at(edited_at if typed else 0))
    selection = read_selection(views.trace, views.axis, view_state(KEY).get("selection"))
    if selection and not selection.origin:
        # The tokens are new. The selected span stays if the text before it did not change.
        span = views.axis.bases[selection.sequence] + (selection.start, selection.end)
        stays = edited_at is None or edited_at > span[0]
        set_view_state(KEY, selection={"start": int(span[0]), "end": int(span[1])} if stays else None)
    else:
        set_view_state(KEY, selection=None)
    return views
