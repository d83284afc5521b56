"""The Pipeline page's panels about the selection: Explain, "Why not one token?" and Ladder."""

from dataclasses import replace

import streamlit as st
from pydantic import Field

from tokviz.analysis.explain.ladder import ladder_of
from tokviz.analysis.explain.one_token import answer_for
from tokviz.analysis.explain.span import TracedSpan, pick_example_word
from tokviz.engine.explain import WordPieceExplanation
from tokviz.engine.trace import Trace
from tokviz.ui.session import state
from tokviz.ui.session.records import PageState
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import set_view_state, show, view_state
from tokviz.views.core.view import View
from tokviz.views.explain.ladder import SHOWN_POINTS, ladder_view
from tokviz.views.explain.model.view import ExplanationViews
from tokviz.views.explain.one_token import answer_view
from tokviz.views.trace.selection import Selection

_ASKED_CHARS = 2_000
_NO_TEXT = "The model was given no text. Type some above."


class QuestionState(PageState, key="question"):
    #: What the visitor typed into the field of "Why not one token?" and Ladder.
    text: str = Field("", max_length=_ASKED_CHARS)


def show_panel(view: View, key: str, cards_of: str | None = None) -> None:
    """Draw a view that scrolls into sight when its tab opens."""
    show(replace(view, payload={**view.payload, "bringIntoSight": True}), key=key, cards_of=cards_of)


def explain(trace: Trace, selection: Selection | None, *, scroll: bool = True) -> None:
    if selection and selection.origin:
        safe.notice(selection.origin)
        return
    span = _selected(trace, selection) if selection else pick_example_word(trace)
    if span is None:
        safe.caption(_NO_TEXT)
    elif not (slices := replace(span, end=min(span.end, span.start + _ASKED_CHARS)).slices(trace.words)):
        safe.notice(
            "The selected text never reaches the model. “Why not one token?” names the step that removes it."
        )
    else:
        word = trace.words[slices[0].piece]
        tokenizer = trace.tokenizer
        views = state.remember(
            "explanation", (tokenizer, word.text, word.id), lambda: ExplanationViews(tokenizer.explain(word))
        )
        position = len(tokenizer.model.input_form(word.text[: slices[0].first]))
        if isinstance(views.explanation, WordPieceExplanation):
            position = views.explanation.stuck_at or position
        # The view opens at the selection. After that, the reader can page through a long word.
        is_new = state.subject_changed("explain", (tokenizer.name, word.text, word.id, position))
        if is_new or view_state("explain").get("page") is None:
            set_view_state("explain", page=views.page_at(position), step=None)
        view = views.view(page=view_state("explain").get("page"))
        (show_panel if scroll else show)(view, key="explain", cards_of=tokenizer.name)
        if selection is None:
            safe.caption("Click any token above to see how its word was split.")


def one_token(trace: Trace, selection: Selection | None) -> None:
    if span := _asked_about(trace, selection, foreign=False):
        asked = replace(span, end=min(span.end, span.start + _ASKED_CHARS))
        show_panel(state.remember("one-token", asked, lambda: answer_view(answer_for(asked))), "one-token")
        if asked != span:
            safe.caption(f"This is about the first {_ASKED_CHARS:,} characters of the selection.")


def ladder(trace: Trace, selection: Selection | None) -> None:
    if span := _asked_about(trace, selection, foreign=True):
        shown = replace(span, end=min(span.end, span.start + SHOWN_POINTS))
        show_panel(ladder_view(ladder_of(shown), selected=span.end - span.start), "ladder")


def _selected(trace: Trace, selection: Selection) -> TracedSpan:
    return TracedSpan(trace, selection.start, selection.end, selection.sequence)


def _asked_about(trace: Trace, selection: Selection | None, *, foreign: bool) -> TracedSpan | None:
    """Return the span to explain: the text typed into the panel's field, or else the selection.

    A selected token is extended to its whole word.
    """
    question = state.get(QuestionState)
    if state.subject_changed(
        question.key, selection and (selection.sequence, selection.start, selection.end)
    ):
        question.reset("text")
    typed = st.text_input(
        "Text to ask about",
        max_chars=_ASKED_CHARS,
        placeholder="Click a token, drag across several, or type any text here and press Enter",
        label_visibility="collapsed",
        icon=":material/search:",
        **state.bound_field(question, "text"),
    )
    if typed:
        # The text around a span can change its tokens. So if the text occurs in the input, use that span.
        return TracedSpan.find(trace, typed) or TracedSpan.of(trace.tokenizer, typed)
    if selection is None:
        return pick_example_word(trace, foreign=foreign)
    if selection.origin:
        safe.notice(selection.origin)
        return None
    span = _selected(trace, selection)
    return span.whole_word() if selection.index is not None or len(span.tokens) == 1 else span
