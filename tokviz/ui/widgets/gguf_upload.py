"""Makes the browser send only the header of a GGUF file, so that a model of any size can be uploaded."""

from pathlib import Path

import streamlit as st

from tokviz import limits
from tokviz.ui.shell.streamlit_compat import widget_selector
from tokviz.views.core.bundle import bundle_files


def send_only_gguf_headers(widget_key: str) -> None:
    """Add an invisible script that makes this upload widget send only the header of a GGUF file."""
    code = bundle_files(Path(__file__).with_suffix(".js"))
    watch = st.components.v2.component(
        "tokviz_gguf_upload", js=f"{code.script}export default watchUploads;\n"
    )
    data = {"widget": widget_selector(widget_key), "limit": limits.MAX_GGUF_HEADER_BYTES}
    watch(key=f"gguf-{widget_key}", data=data)
