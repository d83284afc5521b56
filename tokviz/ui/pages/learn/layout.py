"""What every lesson has: its prose, its own text, and a tokenizer that suits it."""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st

from tokviz.analysis.example_texts import EXAMPLES
from tokviz.engine.tokenizer import Tokenizer
from tokviz.ui.session import state
from tokviz.ui.session.workspace import Origin
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.editor import editor

T = TypeVar("T")

_WHOLE_TEXT = {"truncation": None, "padding": None}
_STYLE = """<style>
.tv-lesson { margin: 0; font-size: 1.13rem; line-height: 1.42; }
.tv-lesson code { padding: 0 0.2em; background: color-mix(in srgb, currentColor 9%, transparent);
  color: inherit; font-size: 0.88em; white-space: nowrap; }
[role="tabpanel"]:has(.tv-lesson) { padding-top: 0.6rem; }
[role="tabpanel"]:has(.tv-lesson) [data-testid="stVerticalBlock"] { gap: 0.6rem; }
</style>"""


def prose(text: str) -> None:
    """Our own sentences, large enough for a projector, with `code` and *key terms*."""
    markup = re.sub("`(.+?)`", r"<code>\1</code>", safe.escape(" ".join(text.split())))
    markup = re.sub(r"\*(.+?)\*", r"<strong>\1</strong>", markup)
    st.html(f'<p class="tv-lesson">{markup}</p>{_STYLE}')


def lesson_text(lesson: str, default: str, tokenizer: Tokenizer) -> str:
    examples, hint = {"This lesson's text": default, **EXAMPLES}, f"cut by {tokenizer.name}"
    return editor(f"learn-{lesson}", default, rows=1, hint=hint, examples=examples)


def lesson_tokenizer(sample: str, suits: Callable[[Tokenizer], bool]) -> Tokenizer:
    """The sidebar's tokenizer if it can teach this lesson, else the sample. It neither cuts nor pads."""
    entry = state.entry()
    if entry.problem is not None or not suits(entry.tokenizer()):
        entry = next(e for e in state.workspace().entries.values() if e.origin == Origin("sample", sample))
    return entry.tokenizer(_WHOLE_TEXT)


def credit(tokenizer: Tokenizer, kind: str) -> None:
    """Say which tokenizer is on show. `kind` is what another would have to be."""
    if tokenizer.name == state.entry().name:
        safe.caption(f"This is {tokenizer.name}, from the sidebar. You can choose another {kind} there.")
    else:
        safe.caption(f"This is the sample {tokenizer.name}. To see another, choose a {kind} in the sidebar.")


def choice(name: str, options: Sequence[T]) -> dict[str, Any]:
    """Widget arguments for one of `options`, the first by default. Page switches and links keep it."""
    choices = state.workspace().choices
    value = next((option for option in options if option == choices.get(name)), options[0])
    return state.bound(f"choice-{name}", value, lambda new: choices.update({name: new}))
