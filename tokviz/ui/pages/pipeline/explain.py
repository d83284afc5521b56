"""The Pipeline page's panels about the selection: how it was cut, why it is not one token, and its ladder."""

from dataclasses import replace

import streamlit as st

from tokviz.analysis.explain.ladder import ladder_of
from tokviz.analysis.explain.one_token import answer_for
from tokviz.analysis.explain.span import TracedSpan, pick_example_word
from tokviz.engine.explain import WordPieceExplanation
from tokviz.engine.trace import Trace
from tokviz.ui.session import state
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import set_view_state, show, view_state
from tokviz.views.core.view import View
from tokviz.views.explain.ladder import SHOWN_POINTS, ladder_view
from tokviz.views.explain.model.view import ExplanationViews
from tokviz.views.explain.one_token import answer_view
from tokviz.views.trace.selection import Selection

_ASKED_CHARS = 2_000
_NO_TEXT = "The model was given no text. Type some above."


def show_panel(view: View, key: str, cards_of: str | None = None) -> None:
    """Draw a view that scrolls itself into sight when its tab opens."""
    show(replace(view, payload={**view.payload, "bringIntoSight": True}), key=key, cards_of=cards_of)


def explain(trace: Trace, selection: Selection | None, *, scroll: bool = True) -> None:
    stretch = _selected(trace, selection) if selection else pick_example_word(trace)
    if stretch is None:
        safe.caption(_NO_TEXT)
    elif not (
        slices := replace(stretch, end=min(stretch.end, stretch.start + _ASKED_CHARS)).slices(trace.words)
    ):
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
        # The view turns to the selection once; after that the reader may page through a long word.
        state.remember(
            "explanation-page",
            (views, position),
            lambda: set_view_state("explain", page=views.page_at(position)),
        )
        view = views.view(page=view_state("explain").get("page"))
        (show_panel if scroll else show)(view, key="explain", cards_of=tokenizer.name)
        if selection is None:
            safe.caption("Click any token above to see how its word was cut.")


def one_token(trace: Trace, selection: Selection | None) -> None:
    if stretch := _asked_about(trace, selection, foreign=False):
        asked = replace(stretch, end=min(stretch.end, stretch.start + _ASKED_CHARS))
        show_panel(state.remember("one-token", asked, lambda: answer_view(answer_for(asked))), "one-token")
        if asked != stretch:
            safe.caption(f"This is about the first {_ASKED_CHARS:,} characters of the selection.")


def ladder(trace: Trace, selection: Selection | None) -> None:
    if stretch := _asked_about(trace, selection, foreign=True):
        shown = replace(stretch, end=min(stretch.end, stretch.start + SHOWN_POINTS))
        show_panel(ladder_view(ladder_of(shown), selected=stretch.end - stretch.start), "ladder")


def _selected(trace: Trace, selection: Selection) -> TracedSpan:
    return TracedSpan(trace, selection.start, selection.end, selection.sequence)


def _asked_about(trace: Trace, selection: Selection | None, *, foreign: bool) -> TracedSpan | None:
    """What was typed into the panel's own field, or else the selection. One token stands for its word."""
    span = selection and (selection.sequence, selection.start, selection.end)
    if st.session_state.get("asked-selection") != span:
        st.session_state.update({"asked-selection": span, "asked": ""})
    typed = st.text_input(
        "Text to ask about",
        key="asked",
        max_chars=_ASKED_CHARS,
        placeholder="Click a token, drag across several, or type any text here and press Enter",
        label_visibility="collapsed",
        icon=":material/search:",
    )
    if typed:
        # Its neighbours can decide how a text is cut, so it is taken where it stands if it is in the input.
        return TracedSpan.find(trace, typed) or TracedSpan.of(trace.tokenizer, typed)
    if selection is None:
        return pick_example_word(trace, foreign=foreign)
    stretch = _selected(trace, selection)
    return stretch.whole_word() if selection.index is not None or len(stretch.tokens) == 1 else stretch
