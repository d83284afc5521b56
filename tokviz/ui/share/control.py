"""Draws the Share button, and opens the link in the page's address."""

from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import urlsplit

import streamlit as st

from tokviz import limits
from tokviz.errors import TokvizError, quote
from tokviz.formats.share import PARAMETER, Link, pack, unpack
from tokviz.ui.session import state, undo
from tokviz.ui.share import links
from tokviz.ui.shell.guard import guard
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show
from tokviz.views.core.view import View


@dataclass
class _OpenedLink:
    """The message about the problems of the link that was last opened."""

    page: str = ""
    error: str = ""
    warning: str = ""

    def dismiss(self) -> None:
        self.error = self.warning = ""


def open_link(page: str) -> None:
    """Apply the link in the address, once. Show its problems until the visitor dismisses them."""
    opened, code = state.get(_OpenedLink), st.query_params.get(PARAMETER)
    if code is not None and code != state.workspace().opened_link:
        with undo.replacing(state.workspace()):
            _open(code, page, opened)
        state.workspace().opened_link = code
        if opened.page != page:
            st.switch_page(state.visit().pages[opened.page], query_params={PARAMETER: code})
    if opened.page != page:
        opened.dismiss()
    if opened.error or opened.warning:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            if opened.error:
                safe.error(opened.error, title="This link cannot be opened")
            else:
                safe.warning(opened.warning, title="Part of this link is missing")
            st.button("Dismiss", key="dismiss-link", on_click=opened.dismiss)


def _open(code: str, page: str, opened: _OpenedLink) -> None:
    opened.dismiss()
    try:
        link = unpack(code)
        if not state.has_page(link.page):
            raise TokvizError(f"This tokviz has no page {quote(link.page)}. Update tokviz to open the link.")
    except TokvizError as error:
        opened.page, opened.error = page, str(error)
    else:
        opened.page, opened.warning = link.page, "\n".join(links.restore(link))


@st.fragment
def control() -> None:
    """Draw the Share button. The link is made only while its panel is open."""
    panel = st.popover("Share", icon=":material/link:", key="share-panel", on_change="rerun", size="small")
    if not panel.open:
        return
    with panel, st.container(width=460), guard("share"):
        start = f"{state.app_address()}/{state.visit().pages[state.visit().page].url_path}?{PARAMETER}="
        code, link = pack(links.capture(), room=limits.MAX_LINK_CHARS - len(start))
        safe.text("This link opens the page as you see it now. Whoever has it can read the text in it.")
        show(View("share/link", {"address": start + code}), key="share")
        for sentence in _omissions(link):
            safe.warning(sentence)
        if urlsplit(start).hostname in ("localhost", "127.0.0.1", "::1"):
            safe.caption(
                "The link points to this computer. Others can open it if they run tokviz on the same port."
            )
        safe.caption("The link names samples and Hub models. It never contains uploaded files.")


def _omissions(link: Link) -> Iterator[str]:
    """Yield a sentence for each part of the page that the link does not contain."""
    for reference in dict.fromkeys((link.a, link.b)):
        if reference and reference.kind == "file":
            edits = ", nor can its what-if edits" if reference is link.a and state.workspace().edits else ""
            yield f"The file {quote(reference.name)} cannot travel in a link{edits}. Send it separately."
    if "text" in link.left_out:
        yield "The text is too long for a link, and is left out. Send it separately."
    if "edits" in link.left_out:
        yield "The what-if edits are too long for a link, and are left out. Send the edited file."
