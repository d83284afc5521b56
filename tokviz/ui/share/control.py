"""The Share control of every page, and the opening of a link."""

from collections.abc import Iterator
from urllib.parse import urlsplit

import streamlit as st

from tokviz import limits
from tokviz.errors import TokvizError, quote
from tokviz.formats.share import PARAMETER, Link, pack, unpack
from tokviz.ui.session import state
from tokviz.ui.share import links
from tokviz.ui.shell.guard import guard
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show
from tokviz.views.core.view import View

_MESSAGE = "link-message"


def open_link(page: str) -> None:
    """Take over the link in the address, once, and say what is wrong with it until that is dismissed."""
    code = st.query_params.get(PARAMETER)
    if code is not None and code != st.session_state.get("opened-link"):
        wanted = _open(code, page)
        st.session_state["opened-link"] = code
        if wanted != page:
            st.switch_page(st.session_state["pages"][wanted], query_params={PARAMETER: code})
    match st.session_state.get(_MESSAGE):
        case (shown_on, draw, title, body) if shown_on == page:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                draw(body, title=title)
                st.button("Dismiss", key="dismiss-link", on_click=st.session_state.pop, args=(_MESSAGE, None))
        case _:
            st.session_state.pop(_MESSAGE, None)


def _open(code: str, page: str) -> str:
    """Returns the page to show."""
    try:
        link = unpack(code)
        if not state.has_page(link.page):
            raise TokvizError(f"It is for a page {quote(link.page)}, which this tokviz lacks. Update tokviz.")
    except TokvizError as error:
        st.session_state[_MESSAGE] = (page, safe.error, "This link cannot be opened", str(error))
        return page
    if problems := links.restore(link):
        st.session_state[_MESSAGE] = (
            link.page,
            safe.warning,
            "Part of this link is missing",
            "\n".join(problems),
        )
    return link.page


@st.fragment
def control() -> None:
    """The link is made only while the panel is open, so a text never reaches the history by itself."""
    panel = st.popover("Share", icon=":material/link:", key="share-panel", on_change="rerun", size="small")
    if not panel.open:
        return
    with panel, st.container(width=460), guard("share"):
        start = f"{_page_address()}?{PARAMETER}="
        code, link = pack(links.capture(), room=limits.MAX_LINK_CHARS - len(start))
        safe.text("This link opens the page as you see it now. Whoever has it can read the text in it.")
        show(View("share/link", {"address": start + code}), key="share")
        for sentence in _staying_behind(link):
            safe.warning(sentence)
        if urlsplit(start).hostname in ("localhost", "127.0.0.1", "::1"):
            safe.caption(
                "It points at this computer. Others can open it if they run tokviz on the same port."
            )
        safe.caption("Samples and Hub models travel by name. Uploaded files never do.")


def _page_address() -> str:
    pages, address = st.session_state["pages"], urlsplit(st.context.url or "/")
    folder, _, last = address.path.rpartition("/")
    root = folder if not last or last in pages else address.path
    return address._replace(path=f"{root}/{pages[st.session_state['page']].url_path}").geturl()


def _staying_behind(link: Link) -> Iterator[str]:
    for reference in dict.fromkeys((link.a, link.b)):
        if reference and reference.kind == "file":
            edits = ", nor can its what-if edits" if reference is link.a and state.workspace().edits else ""
            yield f"The file {quote(reference.name)} cannot travel in a link{edits}. Send it separately."
    if "text" in link.left_out:
        yield "The text is too long for a link, and is left out. Send it separately."
    if "edits" in link.left_out:
        yield "The what-if edits are too long for a link, and are left out. Send the edited file."
