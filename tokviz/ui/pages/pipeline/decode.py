"""The Pipeline page's panel that starts from ids: their text, their stream and the decoder's steps."""

import json

import streamlit as st

from tokviz.engine.decoding.trace import DecodeTrace
from tokviz.engine.trace import Trace
from tokviz.ui.pages.mismatch.decoded import open_decoded
from tokviz.ui.session import state
from tokviz.ui.session.records import PageState
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show, view_state
from tokviz.ui.widgets.editor import editor
from tokviz.ui.widgets.pasted_ids import read_pasted_ids
from tokviz.views.decode.view import PAGE_IDS, decode_view
from tokviz.views.trace.selection import Selection

_KEY = "decode"
_SHOWN_CHARS = 20_000


class DecodeState(PageState, key="decode"):
    skip_special_tokens: bool = True


def decode(trace: Trace, _: Selection | None) -> None:
    own = json.dumps(trace.encoding.columns.id[:PAGE_IDS].tolist())
    page = state.get(DecodeState)
    typed = editor(_KEY, own, label="Ids", rows=1, hint="a list, a tensor, or numbers with spaces between")
    toolbar = st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center")
    skip = toolbar.toggle("Skip special tokens", **state.bound_field(page, "skip_special_tokens"))
    if not typed.strip():
        safe.caption("Paste ids to see their text, and how each id adds to it.")
        return
    if (ids := read_pasted_ids(typed, key=_KEY, is_example=typed == own)) is None:
        return
    if toolbar.button(
        "Compare with another program's text", icon=":material/arrow_forward:", type="tertiary"
    ):
        open_decoded(ids, skip_special_tokens=skip)
    tokenizer = trace.tokenizer
    decoded = state.remember(
        "decode-trace", (tokenizer, ids, skip), lambda: tokenizer.trace_decode(ids, skip_special_tokens=skip)
    )
    with st.container():
        _show_text(decoded)
    show(decode_view(decoded, page=view_state(_KEY).get("page"), with_text=False), key=_KEY)


def _show_text(trace: DecodeTrace) -> None:
    if trace.notice:
        safe.warning(trace.notice)
    if error := trace.steps[-1].error:
        safe.warning(f"Decoding fails: {error}")
        return
    text = trace.text
    height = "content" if len(text) < 600 else 200
    st.code(text[:_SHOWN_CHARS] or " ", language=None, wrap_lines=True, height=height)  # type: ignore[arg-type]
    if len(text) > _SHOWN_CHARS:
        st.download_button(f"All {len(text):,} characters", text, "decoded.txt", icon=":material/download:")
