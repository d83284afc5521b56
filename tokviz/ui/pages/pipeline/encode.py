"""The Pipeline page's panels for the encoding as a table, and for decoding pasted ids."""

import json

import streamlit as st

from tokviz.engine.encoding import Encoding
from tokviz.engine.trace import Trace
from tokviz.ui.session import state
from tokviz.ui.session.records import PageState
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show, view_state
from tokviz.ui.widgets.editor import editor
from tokviz.ui.widgets.pasted_ids import read_pasted_ids
from tokviz.views.core.spreadsheet import CSV_NOTE
from tokviz.views.core.view import View
from tokviz.views.encode.table import encoding_csv, encoding_json, encoding_table
from tokviz.views.encode.tokens import tokens_view
from tokviz.views.trace.selection import Selection
from tokviz.views.trace.view import export_page

_TABLE_ROWS = 5_000
_SHOWN_CHARS = 20_000
_SAMPLE_IDS = 200


class TableState(PageState, key="table"):
    show_overflow: bool = False
    #: The overflow window that is shown. Window 0 is the encoding itself.
    window: int = 1
    first_row: int = 0


class DecodeState(PageState, key="decode"):
    skip_special_tokens: bool = True


def table(trace: Trace, _: Selection | None) -> None:
    bar = st.container(horizontal=True, vertical_alignment="center")
    with bar:
        encoding = _window(trace)
    # Each file is made by a function, so that it is made only when it is downloaded.
    for label, name, mime, make in (
        ("CSV", "encoding.csv", "text/csv", lambda: encoding_csv(encoding)),
        ("JSON", "encoding.json", "application/json", lambda: encoding_json(encoding)),
        ("Trace as HTML", "trace.html", "text/html", lambda: export_page(trace)),
    ):
        note = CSV_NOTE if mime == "text/csv" else None
        bar.download_button(label, make, name, mime, help=note, icon=":material/download:", on_click="ignore")
    with bar:
        show(View("encode/copy_ids", {"ids": encoding.ids}), key="all-ids")
    first = 0
    if len(encoding) > _TABLE_ROWS:
        label = f"First of the {_TABLE_ROWS:,} rows shown (downloads have all {len(encoding):,})"
        page = state.get(TableState)
        page.first_row = min(max(page.first_row, 0), len(encoding) - 1)
        binding = state.bound_field(page, "first_row")
        first = st.number_input(label, 0, len(encoding) - 1, step=_TABLE_ROWS, width=420, **binding)
    rows = encoding_table(encoding, slice(first, first + _TABLE_ROWS))
    st.dataframe(rows, hide_index=True, row_height=30, placeholder="–")


def _window(trace: Trace) -> Encoding:
    """Return the encoding, or the overflow window that the visitor has chosen."""
    if not (last := trace.encoding.overflow_count):
        return trace.encoding
    page = state.get(TableState)
    # The windows can be much larger than the text, so they are made only on request.
    if not st.toggle(
        "Show overflow windows",
        help="What truncation removed: `encoding.overflowing`.",
        **state.bound_field(page, "show_overflow"),
    ):
        return trace.encoding
    windows = [trace.encoding, *trace.encoding.overflowing]
    page.window = min(max(page.window, 0), last)
    st.number_input(
        "Window", 0, last, label_visibility="collapsed", width=130, **state.bound_field(page, "window")
    )
    safe.caption(f"of {last:,}; 0 is the encoding itself")
    return windows[page.window]


def decode(trace: Trace, _: Selection | None) -> None:
    own = json.dumps(trace.encoding.columns.id[:_SAMPLE_IDS].tolist())
    page = state.get(DecodeState)
    typed = editor(
        "decode", own, label="Ids", rows=1, hint="a list, a tensor, or numbers with spaces between"
    )
    skip = st.toggle("Skip special tokens", **state.bound_field(page, "skip_special_tokens"))
    if not typed.strip():
        safe.caption("Paste ids to see their text and their tokens.")
        return
    tokenizer = trace.tokenizer
    if (ids := read_pasted_ids(typed, key="decode", is_example=typed == own)) is None:
        return
    if missing := [id_ for id_ in dict.fromkeys(ids) if tokenizer.id_to_token(id_) is None]:
        listed = ", ".join(map(str, missing[:8])) + (" …" if len(missing) > 8 else "")
        cause = tokenizer.info.spare_rows_note(missing) or "Are these another tokenizer's ids?"
        safe.warning(f"Not in the vocabulary, and so skipped by decode: {listed}. {cause}")
    text = tokenizer.decode(ids, skip_special_tokens=skip)
    st.code(
        text[:_SHOWN_CHARS] or " ",
        language=None,
        wrap_lines=True,
        height="content" if len(text) < 600 else 200,
    )
    if len(text) > _SHOWN_CHARS:
        st.download_button(f"All {len(text):,} characters", text, "decoded.txt", icon=":material/download:")
    show(tokens_view(tokenizer, ids, page=view_state("decode").get("page")), key="decode")
