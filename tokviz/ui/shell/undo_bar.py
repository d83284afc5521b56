"""The message that appears when something has replaced the visitor's text, with its Undo button."""

import streamlit as st

from tokviz.ui.session import state, undo
from tokviz.ui.widgets import safe


def undo_bar() -> None:
    space = state.workspace()
    if step := undo.latest(space):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
            safe.notice(undo.describe(step))
            st.button("Undo", key="undo", icon=":material/undo:", on_click=undo.undo, args=(space,))
            st.button("Dismiss", key="dismiss-undo", type="tertiary", on_click=undo.dismiss, args=(space,))
