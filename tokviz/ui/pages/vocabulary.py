"""The Vocabulary page: a search over the table, with charts or a token's card beside it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import streamlit as st

from tokviz import limits
from tokviz.analysis.vocabulary.card import Card, card
from tokviz.analysis.vocabulary.listing import Listing
from tokviz.analysis.vocabulary.query import LISTS, MODES, SORTS, Query
from tokviz.analysis.vocabulary.statistics import VocabularyStatistics, vocabulary_statistics
from tokviz.analysis.vocabulary.table import Table
from tokviz.errors import TokvizError
from tokviz.ui.jobs.vocabulary import table_of, unreachable
from tokviz.ui.session import state, undo
from tokviz.ui.session.records import PageState
from tokviz.ui.session.workspace import Entry
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.shell.sections import sections
from tokviz.ui.widgets import picker, safe
from tokviz.ui.widgets.bridge import show, take_event
from tokviz.ui.widgets.charts import chart
from tokviz.ui.widgets.job import run_file_job
from tokviz.views.core.spreadsheet import CSV_NOTE
from tokviz.views.vocabulary import charts
from tokviz.views.vocabulary.card import card_view
from tokviz.views.vocabulary.table import PAGE_ROWS, length_span, listing_csv, span_label, table_view

_PAGE, _TABLE, _CARD = "vocabulary", "vocabulary", "token-card"
_HINTS = {
    "any": "A text such as “ the” or 東京, a stored form, an id, or 100-200",
    "text": "A text as you would write it; \\n is a line break",
    "stored": "As it is written in the file, such as Ġthe or ##ing",
    "id": "262, 100-200 or 5, 7, 9",
    "regex": "A regex on the readable form, such as ^ \\d{4}$",
    "stored-regex": "A regex on the stored form, such as ^Ġ[A-Z]",
}
_GAPS_NAMED = 3
#: These lists have a button only while a click on the chart of ids has chosen them.
_SET_BY_CHART = ("bytes", "other-scripts")


class VocabularyState(PageState, key="vocabulary"):
    """The search, and the visitor's place in its results."""

    query: Query = Query()
    page: int = 0
    #: The token whose card was last opened here. If the workspace has another token, another page chose it.
    token_id: int | None = None

    def change(self, **changes: Any) -> None:
        """Change fields of the query, and go to the first page."""
        self.query, self.page = replace(self.query, **changes), 0

    def toggle(self, **changes: Any) -> None:
        """Set these filters, or clear them if they are set already."""
        is_set = all(getattr(self.query, name) == value for name, value in changes.items())
        self.change(**(dict.fromkeys(changes) if is_set else changes))


def browse() -> None:
    space = state.workspace()
    with st.container():
        if space.token_side == "b":
            _second_tokenizer()
    _browse()


def _second_tokenizer() -> None:
    """Draw B's picker, a notice that the page shows tokenizer B, and a button that goes back to A."""
    space = state.workspace()
    picker.second()
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        safe.notice(f"This is the vocabulary of tokenizer B, {space.b}.")
        if st.button(f"Show A, {safe.label(space.a)}", key="show-a"):
            space.token_id, space.token_side = None, "a"
            st.rerun()


def _entry() -> Entry:
    return state.entry(state.workspace().token_side)


@guarded_fragment
def _browse() -> None:
    entry = _entry()
    table = table_of(entry)
    counts = entry.derived("vocabulary statistics", lambda: vocabulary_statistics(table), weight=0)
    place = _page_state(entry, table)
    _handle_event(place, table)
    tools = _controls(place, counts)
    left, right = st.columns([0.65, 0.35], gap="small")
    with left:
        _results(place, table, tools)
        _id_map(place, counts)
    with right:
        sections(
            _PAGE, {"Overview": lambda: _overview(place, counts), state.TOKEN_SECTION: lambda: _card(table)}
        )
    if not place.query.text:
        # Build the indexes for this kind of search now, so that the first keystroke does not wait for them.
        trial = Query("q", place.query.mode, place.query.ignore_case)
        entry.derived(("vocabulary index", trial), lambda: bool(_search(table, trial)), weight=0)


def _page_state(entry: Entry, table: Table) -> VocabularyState:
    """Return the `VocabularyState`, after following changes that were made outside this page.

    Another tokenizer resets the filters. A token that another page chose clears the search and is opened.
    """
    place, token_id = state.get(VocabularyState), state.workspace().token_id
    if state.subject_changed(place.key, entry.bundle.digest):
        # The search applies to any tokenizer, but filters on scripts and ids do not.
        place.query = Query(place.query.text, place.query.mode, place.query.ignore_case)
        place.reset("page", "token_id")
    if token_id is not None and token_id != place.token_id:
        # Another page chose this token, so list it among its neighbours.
        place.query, place.page, place.token_id = (
            Query(),
            (table.place_of(token_id) or 0) // PAGE_ROWS,
            token_id,
        )
        state.workspace().sections[_PAGE] = state.TOKEN_SECTION
    return place


def _handle_event(place: VocabularyState, table: Table) -> None:
    space = state.workspace()
    match take_event(_TABLE) or take_event(_CARD):
        case ("pick", int(id)):
            space.token_id = place.token_id = id
            space.sections[_PAGE] = state.TOKEN_SECTION
        case ("page", int(page)):
            place.page = page
        case ("sort", str(column)) if column in SORTS:
            again = place.query.sort == column
            sort = None if again and place.query.descending else column
            place.change(sort=sort, descending=again and not place.query.descending)
        case ("drop", "ids" | "length" as name):
            place.change(**{name: None})
        case ("step", _):
            example = _shown_card(table).example
            with undo.replacing(space):
                if space.token_side == "b":
                    space.swap()  # the Pipeline page shows A, and Undo swaps them back
                state.go_to("pipeline", text=example)


def _controls(place: VocabularyState, counts: VocabularyStatistics) -> Any:
    """Draw the search controls. Return the container for the download button, which needs the result."""

    def bound(name: str) -> dict[str, Any]:
        store = state.bound(
            f"vocabulary-{name}", getattr(place.query, name), lambda new: place.change(**{name: new})
        )
        return {**store, "label_visibility": "collapsed"}

    with st.container(horizontal=True, gap="xsmall"):
        hint, longest = _HINTS[place.query.mode], limits.MAX_SEARCH_CHARS
        st.text_input(
            "Search", type="search", live="40ms", placeholder=hint, max_chars=longest, **bound("text")
        )
        st.selectbox("Search by", list(MODES), format_func=MODES.__getitem__, width=125, **bound("mode"))
        for name, options in (("script", counts.scripts), ("kind", counts.kinds)):
            st.selectbox(
                name.title(), list(options), None, placeholder=f"Any {name}", width=135, **bound(name)
            )
    tools = st.container(horizontal=True, vertical_alignment="center", gap="small")
    lists = [name for name in LISTS if name not in _SET_BY_CHART or place.query.only == name]
    tools.pills("Lists", lists, format_func=LISTS.__getitem__, wrap=True, **bound("only"))
    tools.space("stretch")
    tools.checkbox("Ignore case", **{**bound("ignore_case"), "label_visibility": "visible"})
    return tools


def _results(place: VocabularyState, table: Table, tools: Any) -> None:
    notices = st.container()
    with notices:
        if place.query.only == "unreachable" and not _find_unreachable(table):
            return
    listing = state.remember("vocabulary-rows", (table, place.query), lambda: _search(table, place.query))
    if isinstance(listing, str):
        with notices:
            safe.warning(listing)
        listing = Listing(table, np.arange(0))
    view = table_view(listing, place.query, page=place.page, selected=state.workspace().token_id)
    show(view, key=_TABLE)
    tools.download_button(
        "CSV",
        lambda: listing_csv(listing),
        "vocabulary.csv",
        "text/csv",
        help=f"Every row that matches, not only this page. {CSV_NOTE}",
        icon=":material/download:",
        on_click="ignore",
        type="tertiary",
        disabled=not listing,
    )


def _search(table: Table, query: Query) -> Listing | str:
    """Return the matching rows, or the message of an error. Unlike an exception, a message can be cached."""
    try:
        return Listing.of(table, query)
    except TokvizError as error:
        return str(error)


def _find_unreachable(table: Table) -> bool:
    """Give the table its unreachable tokens. Return False while the job that finds them runs."""
    entry = _entry()
    found = run_file_job("unreachable", "Trying every token", unreachable, entry, is_long=entry.is_large)
    if found is not None:
        table.set_unreachable(found)
    return found is not None


def _overview(place: VocabularyState, counts: VocabularyStatistics) -> None:
    query = place.query
    safe.caption("Click a bar to filter the table, or a row for its card.")
    _chart(
        place, "scripts", charts.scripts_figure, counts, query.script, lambda name: place.toggle(script=name)
    )
    _chart(place, "kinds", charts.kinds_figure, counts, query.kind, lambda name: place.toggle(kind=name))
    _chart(
        place,
        "lengths",
        charts.lengths_figure,
        counts,
        query.length,
        lambda n: place.toggle(length=length_span(n)),
    )


def _id_map(place: VocabularyState, counts: VocabularyStatistics) -> None:
    def clicked(number: int, first: int, last: int) -> None:
        lane = counts.lanes[number]
        place.toggle(ids=(first, last), script=lane.script, only=lane.only)

    _chart(place, "ids", charts.id_map_figure, counts, place.query.ids, clicked)
    if gaps := counts.gaps:
        more = f", and {len(gaps) - _GAPS_NAMED:,} more gaps" if len(gaps) > _GAPS_NAMED else ""
        safe.caption(f"Unused ids: {', '.join(map(span_label, gaps[:_GAPS_NAMED]))}{more}.")


def _chart(
    place: VocabularyState,
    name: str,
    build: Callable[..., Any],
    counts: VocabularyStatistics,
    chosen: object,
    act: Callable[..., None],
) -> None:
    figure = state.remember(
        f"vocabulary-{name}", (_entry().bundle.digest, chosen), lambda: build(counts, chosen)
    )
    chart(
        figure,
        key=f"vocabulary-{name}-chart",
        alt=f"Chart of the vocabulary's {name}",
        on_click=lambda point: act(*_custom_data(point)),
    )


def _custom_data(point: dict[str, Any]) -> list[Any]:
    data = point["customdata"]
    return list(data.values() if isinstance(data, dict) else data)


def _shown_card(table: Table) -> Card:
    """Return the card of the chosen token, or of a typical token if none is chosen."""
    id = state.workspace().token_id
    if id is None:
        id = int(table.ids[len(table) // 20]) if len(table) else 0
    return state.remember("vocabulary-card", (table, id), lambda: card(table, id))


def _card(table: Table) -> None:
    show(card_view(_shown_card(table)), key=_CARD)
