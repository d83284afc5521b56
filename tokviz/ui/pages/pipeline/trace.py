"""The Pipeline page's trace view, and the panels that open under it.

A panel is a tab beside "Steps": add `Panel(key, title, draw)` to the list in pages/pipeline.py. `draw` is
called, only while its tab is open, with the trace and the `Selection` (None until something is clicked).
A click on a token opens the first panel with `explains=True`, unless such a panel is open already.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from tokviz.engine.incremental import retrace
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.trace import Trace
from tokviz.formats.encode_input import EncodeInput
from tokviz.ui.live.channel import after_pause
from tokviz.ui.live.latest import Latest
from tokviz.ui.live.threads import EDIT_THREADS
from tokviz.ui.pages.pipeline.labels import warn_of_pre_split
from tokviz.ui.session import state
from tokviz.ui.shell.guard import guard
from tokviz.ui.widgets.bridge import set_view_state, show, view_state
from tokviz.ui.widgets.editor import shared_text_redraw
from tokviz.views.core.view import View
from tokviz.views.trace.selection import Selection, first_difference, read_selection
from tokviz.views.trace.view import TraceViews

KEY = "pipeline"
#: With more tokens than this, drawing the steps at each key would slow down typing.
_LIVE_STAGE_TOKENS = 60


@dataclass(frozen=True)
class Panel:
    """A tab under the trace view."""

    key: str
    title: str
    draw: Callable[[Trace, Selection | None], None]
    explains: bool = False


@dataclass
class _Shown:
    """The text that the page last showed. It is compared with the next text to move the selection."""

    text: str | None = None


@dataclass(frozen=True)
class _Traced:
    views: TraceViews
    #: The page with the edit that led to this trace, or None if the text is not known to have changed.
    page: int | None


def _traced(tokenizer: Tokenizer, previous: _Traced | None, given: EncodeInput) -> _Traced:
    views = TraceViews(retrace(tokenizer, previous.views.trace if previous else None, given))
    return _Traced(views, _edited_page(previous.views.axis.text, views) if previous else None)


def show_trace(given: EncodeInput, panels: Sequence[Panel]) -> None:
    tokenizer = state.tokenizer()
    latest = state.remember("pipeline-trace", tokenizer, lambda: Latest(partial(_traced, tokenizer)))
    traced = latest.of(given)
    views = state.remember("pipeline-views", traced.views, lambda: _follow_edit(traced))
    with after_pause("warnings"):
        warn_of_pre_split(views.trace)
    tabs = [{"key": panel.key, "title": panel.title, "explains": panel.explains} for panel in panels]
    page, causes = view_state(KEY).get("page"), views.is_last_step(view_state(KEY).get("step"))

    def preview(typed: EncodeInput) -> View:
        edited: _Traced = latest.of(typed)
        return edited.views.view(
            page=page if edited.page is None else edited.page,
            panels=tabs,
            causes=causes,
            stage_limit=0 if EDIT_THREADS.is_crowded else _LIVE_STAGE_TOKENS,
        )

    draw = partial(views.view, page=page, panels=tabs, causes=causes)
    view = state.remember("pipeline-view", (views, page, tabs, causes), draw)
    show(view, key=KEY, redraw=shared_text_redraw(preview))
    for panel in panels:
        if panel.key == view_state(KEY).get("panel"):
            selection = read_selection(views.trace, views.axis, view_state(KEY).get("selection"))
            with after_pause("panel"), guard(f"panel-{panel.key}"):
                panel.draw(views.trace, selection)


def _edited_page(old: str, views: TraceViews) -> int | None:
    """Return the page on which the text first differs from `old`. A pasted text starts at its first page."""
    new = views.axis.text
    if (edited_at := first_difference(old, new)) is None:
        return None
    return views.page_at(edited_at if abs(len(new) - len(old)) < 200 else 0)


def _follow_edit(traced: _Traced) -> TraceViews:
    """Move the view to where the text was edited, and return the trace's views."""
    shown, views = state.get(_Shown), traced.views
    old, shown.text = shown.text, views.axis.text
    if old is None:  # the first text is not an edit, so the page and selection from a link stay
        return views
    edited_at = first_difference(old, views.axis.text)
    if edited_at is not None:
        set_view_state(KEY, page=_edited_page(old, views) if traced.page is None else traced.page)
    selection = read_selection(views.trace, views.axis, view_state(KEY).get("selection"))
    if selection and not selection.origin:
        # The tokens are new. The selected span stays if the text before it did not change.
        span = views.axis.bases[selection.sequence] + (selection.start, selection.end)
        stays = edited_at is None or edited_at > span[0]
        set_view_state(KEY, selection={"start": int(span[0]), "end": int(span[1])} if stays else None)
    else:
        set_view_state(KEY, selection=None)
    return views
