"""The floor for typing: the app's editor and trace view, with no shell and no tokenizing."""

import streamlit as st

import tokviz
from benchmarks.common import english
from tokviz.ui.editor import editor
from tokviz.ui.view import show
from tokviz.views.trace import trace_view
from tokviz.views.view import View


@st.cache_resource
def views() -> list[View]:
    tokenizer = tokviz.load("openai-community/gpt2")
    return [trace_view(tokenizer.trace(start + english(1000))) for start in ("", "x")]


@st.fragment
def body() -> None:
    show(views()[len(editor("bare")) % 2], key="bare")


st.set_page_config(layout="wide")
body()
