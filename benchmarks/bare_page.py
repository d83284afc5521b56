"""The baseline for typing speed: the app's editor and trace view, with no shell and no tokenizing."""

import streamlit as st

import tokviz
from benchmarks.common import english
from tokviz.ui.widgets.bridge import show
from tokviz.ui.widgets.editor import editor
from tokviz.views.core.view import View
from tokviz.views.trace.view import trace_view


@st.cache_resource
def views() -> list[View]:
    tokenizer = tokviz.load("openai-community/gpt2")
    return [trace_view(tokenizer.trace(start + english(1000))) for start in ("", "x")]


@st.fragment
def body() -> None:
    show(views()[len(editor("bare")) % 2], key="bare")


st.set_page_config(layout="wide")
body()
