"""The Compare page's side-by-side section."""

import streamlit as st

from tokviz.analysis.compare.comparison import Comparison, compare
from tokviz.formats.encode_input import EncodeInput
from tokviz.ui.session import state
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show, view_state
from tokviz.ui.widgets.charts import chart
from tokviz.ui.widgets.editor import text_input
from tokviz.views.compare.charts import tokens_along_text, tokens_by_kind
from tokviz.views.compare.view import EXPORT_PAGES, comparison_view


def current_comparison(given: EncodeInput) -> Comparison:
    """Return the comparison of A and B on this input."""
    a, b = state.tokenizer("a"), state.tokenizer("b")
    return state.remember(
        "comparison",
        (a, b, given),
        lambda: compare(a, b, given.text, given.pair, add_special_tokens=given.add_special_tokens),
    )


@guarded_fragment
def side_by_side() -> None:
    comparison = current_comparison(text_input(rows=1))
    asked = view_state("comparison")
    view = comparison_view(comparison, show=asked.get("show"), page=asked.get("page"))
    show(view, key="comparison")
    if comparison.rows:
        _charts(comparison)
    st.download_button(
        "Save as HTML",
        lambda: comparison_view(comparison, pages=EXPORT_PAGES).to_page(),
        "comparison.html",
        "text/html",
        help="One file that works offline.",
        icon=":material/download:",
        on_click="ignore",
    )


def _charts(comparison: Comparison) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        safe.heading("Where the tokens go")
        chart(tokens_by_kind(comparison), key="by-kind", alt="The tokens of A and B, by kind of span")
    with right:
        safe.heading("Tokens along the text")
        chart(
            tokens_along_text(comparison), key="along", alt="The tokens that A and B have used by each point"
        )
