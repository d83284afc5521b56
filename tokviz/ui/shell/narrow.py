"""Keeps the pages and the tokenizer's name on screen in a narrow window, where Streamlit hides them."""

import streamlit as st

from tokviz.ui.session import state
from tokviz.ui.shell.streamlit_compat import label_sidebar_button
from tokviz.views.core.names import short_names

_NAME_CHARS = 22


def page_links() -> None:
    """Draw a link to each page. The stylesheet hides them while the top bar has its own links."""
    with st.container(horizontal=True, gap=None, key="page-links"):
        for page in state.visit().pages.values():
            st.page_link(page)


def name_tokenizers(names: list[str]) -> None:
    """Write the chosen tokenizers on the button that opens the sidebar."""
    label_sidebar_button(" · ".join(short_names(names, _NAME_CHARS)))
