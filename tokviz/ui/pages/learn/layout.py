"""What every lesson has: its prose, its own text, and a tokenizer that suits it."""

import re
from collections.abc import Callable
from typing import Literal

import streamlit as st

from tokviz.analysis.example_texts import EXAMPLES
from tokviz.engine.tokenizer import Tokenizer
from tokviz.ui.session import state
from tokviz.ui.session.records import PageState
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.editor import editor

_WHOLE_TEXT = {"truncation": None, "padding": None}


class LearnState(PageState, key="learn"):
    """The lessons' settings."""

    merges: int = 500
    special_tokens: bool = True
    padding: bool = False
    asks: bool = False
    labelling: Literal["First subword only", "Every subword"] = "First subword only"


def prose(text: str) -> None:
    """Draw a lesson's text, large enough for a projector. It may contain `code` and *key terms*."""
    markup = re.sub("`(.+?)`", r"<code>\1</code>", safe.escape(" ".join(text.split())))
    markup = re.sub(r"\*(.+?)\*", r"<strong>\1</strong>", markup)
    st.html(f'<p class="tv-lesson">{markup}</p>')


def lesson_text(lesson: str, default: str, tokenizer: Tokenizer) -> str:
    examples, hint = {"This lesson's text": default, **EXAMPLES}, f"split by {tokenizer.name}"
    return editor(f"learn-{lesson}", default, rows=1, hint=hint, examples=examples)


def lesson_tokenizer(sample: str, suits: Callable[[Tokenizer], bool]) -> Tokenizer:
    """Return the sidebar's tokenizer if it `suits` the lesson, or else the sample of this name.

    Truncation and padding are turned off.
    """
    entry = state.entry()
    if entry.problem is not None or not suits(entry.tokenizer()):
        entry = state.workspace().sample(sample)
    return entry.tokenizer(_WHOLE_TEXT)


def credit(tokenizer: Tokenizer, kind: str, text: str | list[str], pair: str | None = None) -> None:
    """Draw a caption that names the lesson's tokenizer, and a button that opens the Pipeline page.

    `kind` describes the tokenizers that suit the lesson.
    """
    with st.container(horizontal=True, vertical_alignment="center"):
        if tokenizer.name == state.entry().name:
            safe.caption(f"This is {tokenizer.name}, from the sidebar. You can choose another {kind} there.")
        else:
            safe.caption(
                f"This is the sample {tokenizer.name}. To see another, choose a {kind} in the sidebar."
            )
        if st.button("Open in Pipeline", icon=":material/arrow_forward:", type="tertiary"):
            state.go_to("pipeline", text=text, pair=pair, tokenizer=tokenizer.name)
