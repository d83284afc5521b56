"""Scrolls a panel into view when the visitor opens it below the edge of the window."""

from pathlib import Path

import streamlit as st

from tokviz.ui.session import state
from tokviz.ui.shell.streamlit_compat import widget_selector
from tokviz.views.core.bundle import bundle_files


def reveal(container_key: str, panel: str | None) -> None:
    """Scroll to the container with this key if `panel` is another than in the previous run."""
    if state.subject_changed(f"reveal-{container_key}", panel) and panel:
        code = bundle_files(Path(__file__).with_suffix(".js"))
        scroll = st.components.v2.component("tokviz_reveal", js=f"{code.script}export default revealPanel;\n")
        scroll(key=f"reveal-{panel}", data={"panel": widget_selector(container_key)})
