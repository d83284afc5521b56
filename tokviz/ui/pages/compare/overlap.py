"""The Compare page's section on the two vocabularies."""

from functools import partial
from typing import Any

import streamlit as st

from tokviz import limits
from tokviz.analysis.vocabulary.overlap import VocabularyComparison
from tokviz.ui.jobs.vocabulary import overlap, table_of
from tokviz.ui.session import state
from tokviz.ui.session.records import PageState
from tokviz.ui.session.workspace import Entry
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show, take_event
from tokviz.ui.widgets.charts import chart
from tokviz.ui.widgets.job import run_job
from tokviz.views.core.spreadsheet import CSV_NOTE
from tokviz.views.vocabulary.charts import overlap_figure
from tokviz.views.vocabulary.overlap import LISTED_GROUPS, first_group, id_map_csv, overlap_view

_KEY = "overlap"
#: The server matches this many tokens sooner than a worker could load the two files.
_SMALL_TOKENS = 300_000


class OverlapState(PageState, key="overlap"):
    """The group, filters and page of the token list. If `group` is None, the view chooses one."""

    group: str | None = None
    script: str | None = None
    text: str = ""
    page: int = 0


@guarded_fragment
def vocabularies() -> None:
    if (comparison := _comparison(state.entry("a"), state.entry("b"))) is None:
        return
    listed = state.get(OverlapState)
    if state.subject_changed(listed.key, [state.entry(side).bundle.digest for side in ("a", "b")]):
        listed.reset("group", "script", "page")
    _handle_event(listed)
    _verdict(comparison)
    left, right = st.columns([0.65, 0.35], gap="small")
    with left:
        with st.container(horizontal=True, gap="xsmall"):
            _tools(listed, comparison)
        group = listed.group if listed.group and listed.group in LISTED_GROUPS else first_group(comparison)
        show(
            overlap_view(
                comparison, group, script=listed.script, text=listed.text, page=listed.page, verdict=False
            ),
            key=_KEY,
        )
    with right:
        _by_script(listed, comparison)
        safe.caption(
            "Tokens are compared by meaning: “Ġthe”, “▁the” and a word-initial “the” are one token. "
            "Click a bar to list its tokens, or a row for its card."
        )


def _comparison(a: Entry, b: Entry) -> VocabularyComparison | None:
    tables = table_of(a), table_of(b)
    is_small = sum(map(len, tables)) < _SMALL_TOKENS
    if (fields := run_job("overlap-fields", "Matching the tokens", overlap, a, b, is_small=is_small)) is None:
        return None
    return state.remember("overlap", tables, lambda: VocabularyComparison(**fields, tables=tables))


def _handle_event(listed: OverlapState) -> None:
    match take_event(_KEY):
        case ("group", str(group)) if group in LISTED_GROUPS:
            listed.group, listed.page = group, 0
        case ("page", int(page)):
            listed.page = page
        case ("drop", _):
            listed.script, listed.page = None, 0
        case ("open_a", int(id)):
            state.go_to("vocabulary", token_id=id)
        case ("open_b", int(id)):
            state.go_to("vocabulary", token_id=id, token_side="b")


def _verdict(comparison: VocabularyComparison) -> None:
    tones = {"identical": safe.success, "reduced": safe.success, "extended": safe.notice}
    show_as = tones.get(comparison.verdict, safe.warning)
    show_as(comparison.message, title=f"Can B reuse A's embeddings? {comparison.headline}.")


def _tools(listed: OverlapState, comparison: VocabularyComparison) -> None:
    def typed(text: str) -> None:
        listed.text, listed.page = text, 0

    st.text_input(
        "Search",
        type="search",
        live="40ms",
        placeholder="Search both by text, stored form or id",
        max_chars=limits.MAX_SEARCH_CHARS,
        label_visibility="collapsed",
        **state.bound("overlap-text", listed.text, typed),
    )
    st.download_button(
        "Id map",
        partial(id_map_csv, comparison, (state.workspace().a, state.workspace().b)),
        "id-map.csv",
        "text/csv",
        help=f"A CSV file with each token's id in A and in B. {CSV_NOTE}",
        icon=":material/download:",
        on_click="ignore",
    )


def _by_script(listed: OverlapState, comparison: VocabularyComparison) -> None:
    def clicked(point: dict[str, Any]) -> None:
        data = point["customdata"]
        listed.script, group = data.values() if isinstance(data, dict) else data
        listed.group, listed.page = group, 0

    figure = state.remember("overlap-figure", comparison, lambda: overlap_figure(comparison.by_script))
    chart(
        figure,
        key="overlap-scripts",
        alt="Overlap of the vocabularies by script",
        on_click=clicked,
    )
