"""The Compare page's side-by-side section."""

from functools import partial

import streamlit as st

from tokviz.analysis.compare.comparison import Comparison, recompare
from tokviz.ui.live.channel import after_pause
from tokviz.ui.live.latest import Latest
from tokviz.ui.session import state
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show, view_state
from tokviz.ui.widgets.charts import chart
from tokviz.ui.widgets.editor import shared_text_redraw, text_input
from tokviz.views.compare.charts import tokens_along_text, tokens_by_kind
from tokviz.views.compare.view import EXPORT_PAGES, comparison_view


def _latest() -> Latest[Comparison]:
    a, b = state.tokenizer("a"), state.tokenizer("b")
    return state.remember("comparison", (a, b), lambda: Latest(partial(recompare, a, b)))


@guarded_fragment
def side_by_side() -> None:
    given, latest, asked = text_input(rows=1), _latest(), view_state("comparison")
    view_of = partial(comparison_view, show=asked.get("show"), page=asked.get("page"))
    comparison = latest.of(given)
    redraw = shared_text_redraw(lambda typed: view_of(latest.of(typed)))
    show(view_of(comparison), key="comparison", redraw=redraw)
    if comparison.rows:
        with after_pause("charts"):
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
