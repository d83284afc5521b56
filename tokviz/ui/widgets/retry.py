"""The "Try again" button for a real library's child process that ran out of time."""

import streamlit as st

from tokviz.ui.session import state


def retry_button(result: str) -> None:
    """Draw a button that drops the result that `state.remember` keeps under this name."""

    def forget() -> None:
        state.visit().results.pop(result, None)

    st.button("Try again", key=f"retry-{result}", icon=":material/refresh:", on_click=forget)
