"""The lesson that trains BPE on the reader's text."""

import streamlit as st

from tokviz import limits
from tokviz.analysis.learn.training import Training
from tokviz.formats.sources.bundle import Bundle
from tokviz.ui.jobs.training import trained
from tokviz.ui.pages.learn.layout import LearnState, prose
from tokviz.ui.session import state
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show
from tokviz.ui.widgets.editor import editor
from tokviz.ui.widgets.job import run_job

# Model-written.
_TEXTS = {
    "The weather": (
        "The rain in the north is colder than the rain in the south. "
        "The colder the morning, the slower the walking; the warmer the evening, the longer the talking."
    ),
    "Low, lower, newest": "low low low low low lower lower newest newest newest newest widest widest widest",
    "Code": "for row in rows:\n    for cell in row:\n        if cell is None:\n            return row",
    "Japanese": "東京の天気は雨です。京都の天気は晴れです。明日の東京は晴れです。",
}
_MERGES = (10, 50, 100, 200, 500, 1_000, limits.MAX_TRAINING_MERGES)
#: The server trains on a shorter text itself.
_SMALL_CHARS = 5_000
_OPEN_IN = ("pipeline", "compare", "vocabulary")


@guarded_fragment
def train_bpe() -> None:
    prose(
        """Where do merges come from? Start with the 256 bytes. *Count* every pair of neighbours inside
        words, *merge* the most common pair into a new token, and count again. The order of the merges is
        their *rank*."""
    )
    text = editor(
        "learn-training",
        next(iter(_TEXTS.values())),
        rows=1,
        hint="paste a long one of your own",
        examples=_TEXTS,
    )
    tools, result = st.container(horizontal=True, vertical_alignment="center", gap="xsmall"), st.container()
    settings = state.get(LearnState)
    if settings.merges not in _MERGES:
        settings.reset("merges")
    merges = tools.selectbox(
        "Merges",
        _MERGES,
        format_func="Up to {:,} merges".format,
        label_visibility="collapsed",
        width=185,
        **state.bound_field(settings, "merges"),
    )
    with result:
        is_small = len(text) < _SMALL_CHARS
        if (found := run_job("training", "Training", trained, text, merges, is_small=is_small)) is None:
            return
        training, view = found
        show(view, key="learn-training")
    with tools:
        _download_or_open(training, text)
    safe.caption(f"The file has all {len(training.merges):,} merges, whichever merge the player shows.")


def _download_or_open(training: Training, text: str) -> None:
    def file() -> bytes:
        return training.tokenizer().to_json().encode()

    st.download_button(
        "tokenizer.json",
        file,
        "tokenizer.json",
        "application/json",
        icon=":material/download:",
        on_click="ignore",
    )
    for page in filter(state.has_page, _OPEN_IN):
        if st.button(f"Open in {page.title()}"):
            state.add_tokenizer(Bundle.of("trained BPE", file()), choose="a")
            state.go_to(page, text=None if page == "vocabulary" else text)
