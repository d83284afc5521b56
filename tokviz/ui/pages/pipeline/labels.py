"""The Pipeline page's panel and warnings for pre-split input."""

import json

import streamlit as st

from tokviz.analysis.labels import pre_split_warnings, spread_labels
from tokviz.engine.trace import Trace
from tokviz.errors import TokvizError
from tokviz.formats.presplit import split_labels
from tokviz.ui.session import state
from tokviz.ui.session.records import PageState
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show
from tokviz.ui.widgets.editor import editor
from tokviz.views.encode.labels import word_labels_view
from tokviz.views.trace.selection import Selection

_EXAMPLE_WORDS = 20_000


class LabelsState(PageState, key="labels"):
    every_subword: bool = False


def labels(trace: Trace, _: Selection | None) -> None:
    words, page = list(state.workspace().input().text), state.get(LabelsState)
    example = " ".join("O" if number else "B-X" for number in range(min(len(words), _EXAMPLE_WORDS)))
    typed = editor("labels", example, label="Labels", rows=1, hint="one for each word, with spaces between")
    bar = st.container(horizontal=True, vertical_alignment="center")
    about = "Otherwise only a word's first token gets its label. The others get -100, which the loss skips."
    bar.toggle("Label every subword", help=about, **state.bound_field(page, "every_subword"))
    try:
        result = spread_labels(trace.encoding, words, split_labels(typed), every_subword=page.every_subword)
    except TokvizError as error:
        safe.warning(str(error))
        return
    bar.download_button(
        "JSON",
        lambda: json.dumps({"input_ids": trace.encoding.ids, "labels": result.labels}),
        "labels.json",
        "application/json",
        icon=":material/download:",
        on_click="ignore",
    )
    show(word_labels_view(result, warns=False), key="labels-table")


def warn_of_pre_split(trace: Trace) -> None:
    if isinstance(words := state.workspace().input().text, list):
        for warning in state.remember(
            "pre-split", trace, lambda: [*pre_split_warnings(trace.encoding, words)]
        ):
            safe.warning(warning)
