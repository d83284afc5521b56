"""The Pipeline page's panel for the encoding as a table."""

import streamlit as st

from tokviz.engine.encoding import Encoding
from tokviz.engine.trace import Trace
from tokviz.ui.session import state
from tokviz.ui.session.records import PageState
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show
from tokviz.views.core.spreadsheet import CSV_NOTE
from tokviz.views.core.view import View
from tokviz.views.encode.table import encoding_csv, encoding_json, encoding_table
from tokviz.views.trace.selection import Selection
from tokviz.views.trace.view import export_page

_TABLE_ROWS = 5_000


class TableState(PageState, key="table"):
    show_overflow: bool = False
    #: The overflow window that is shown. Window 0 is the encoding itself.
    window: int = 1
    first_row: int = 0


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
