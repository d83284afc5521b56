"""The Vocabulary page: a search over the table, with charts or a token's card beside it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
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
from tokviz.ui.session import state
from tokviz.ui.session.workspace import Entry
from tokviz.ui.shell.guard import guard, guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show, take_event
from tokviz.ui.widgets.charts import chart
from tokviz.views.vocabulary import charts
from tokviz.views.vocabulary.card import card_view
from tokviz.views.vocabulary.table import PAGE_ROWS, length_span, listing_csv, span_label, table_view

_TABLE, _CARD = "vocabulary", "token-card"
_PANES = ("Overview", "Token")
_HINTS = {
    "any": "A text such as “ the” or 東京, a stored form, an id, or 100-200",
    "text": "A text as you would write it; \\n is a line break",
    "stored": "As the file spells it, such as Ġthe or ##ing",
    "id": "262, 100-200 or 5, 7, 9",
    "regex": "A regex on the readable form, such as ^ \\d{4}$",
    "stored-regex": "A regex on the stored form, such as ^Ġ[A-Z]",
}
_GAPS_NAMED = 3


@dataclass
class _Browsing:
    """Where the visitor is in the vocabulary. It survives page switches."""

    digest: str
    query: Query = field(default_factory=Query)
    page: int = 0
    pane: str = _PANES[0]
    #: The token whose card was last opened.
    token_id: int | None = None
    #: Part of each chart's key: a new one forgets Plotly's own selection.
    clicks: int = 0

    def change(self, **changes: Any) -> None:
        self.query, self.page = replace(self.query, **changes), 0

    def toggle(self, **changes: Any) -> None:
        """A second click on the same part of a chart undoes the first."""
        is_set = all(getattr(self.query, name) == value for name, value in changes.items())
        self.change(**(dict.fromkeys(changes) if is_set else changes))
        self.clicks += 1


def table_of(entry: Entry) -> Table:
    """Shared between visitors, so its tokenizer carries no one's name for the file."""
    tokenizer = entry.tokenizer().renamed("")
    return entry.derived("vocabulary", lambda: Table(tokenizer), weight=12)


@guarded_fragment
def browse() -> None:
    entry = state.entry()
    table = table_of(entry)
    counts = entry.derived("vocabulary census", lambda: vocabulary_statistics(table), weight=0)
    at = _browsing(entry)
    _act(at, table)
    tools = _controls(at, counts)
    left, right = st.columns([0.65, 0.35], gap="small")
    with left:
        _results(at, table, tools)
        _id_map(at, counts)
    with right:
        bound = state.bound("vocabulary-pane", at.pane, lambda pane: setattr(at, "pane", pane))
        with st.tabs(_PANES, **bound)[_PANES.index(at.pane)], guard("vocabulary-pane"):
            _overview(at, counts) if at.pane == _PANES[0] else _card(table)
    if not at.query.text:
        # The indexes for this sort of search are built now, so that the first keystroke need not wait.
        trial = Query("q", at.query.mode, at.query.ignore_case)
        entry.derived(("vocabulary index", trial), lambda: bool(_search(table, trial)), weight=0)


def _browsing(entry: Entry) -> _Browsing:
    at: _Browsing = st.session_state.setdefault("browsing", _Browsing(entry.bundle.digest))
    if at.digest != entry.bundle.digest:
        # The search carries over to another tokenizer, but filters on this one's scripts and ids do not.
        query = Query(at.query.text, at.query.mode, at.query.ignore_case)
        at = st.session_state["browsing"] = _Browsing(entry.bundle.digest, query)
    if linked := state.workspace().page_args.pop("query", None):
        at.query, at.token_id = linked, state.workspace().token_id
    return at


def _act(at: _Browsing, table: Table) -> None:
    space = state.workspace()
    arrival = state.remember("vocabulary-arrival", None, lambda: [True])
    if space.token_id is not None and (arrival or space.token_id != at.token_id):
        _arrive(at, table, space.token_id)
    arrival.clear()
    match take_event(_TABLE) or take_event(_CARD):
        case ("pick", int(id)):
            space.token_id = at.token_id = id
            at.pane = _PANES[1]
        case ("page", int(page)):
            at.page = page
        case ("sort", str(column)) if column in SORTS:
            again = at.query.sort == column
            sort = None if again and at.query.descending else column
            at.change(sort=sort, descending=again and not at.query.descending)
        case ("drop", "ids" | "length" as name):
            at.change(**{name: None})
        case ("step", _):
            state.go_to("pipeline", text=_shown_card(table).example)


def _arrive(at: _Browsing, table: Table, id: int) -> None:
    """Show the card of a token that another page chose, with the token among its neighbours."""
    if id != at.token_id:
        at.query, at.page = Query(), (table.place_of(id) or 0) // PAGE_ROWS
    at.token_id, at.pane = id, _PANES[1]


def _controls(at: _Browsing, counts: VocabularyStatistics) -> Any:
    """Returns the container for the download button, which has to wait for the result."""

    def bound(name: str) -> dict[str, Any]:
        store = state.bound(
            f"vocabulary-{name}", getattr(at.query, name), lambda new: at.change(**{name: new})
        )
        return {**store, "label_visibility": "collapsed"}

    with st.container(horizontal=True, gap="xsmall"):
        hint, longest = _HINTS[at.query.mode], limits.MAX_SEARCH_CHARS
        st.text_input(
            "Search", type="search", live="40ms", placeholder=hint, max_chars=longest, **bound("text")
        )
        st.selectbox("Search by", list(MODES), format_func=MODES.__getitem__, width=140, **bound("mode"))
        for name, options in (("script", counts.scripts), ("kind", counts.kinds)):
            st.selectbox(
                name.title(), list(options), None, placeholder=f"Any {name}", width=150, **bound(name)
            )
    tools = st.container(horizontal=True, vertical_alignment="center", gap="small")
    lists = [name for name in LISTS if name != "bytes" or at.query.only == name]
    tools.pills("Lists", lists, format_func=LISTS.__getitem__, wrap=True, **bound("only"))
    tools.space("stretch")
    tools.checkbox("Ignore case", **{**bound("ignore_case"), "label_visibility": "visible"})
    return tools


def _results(at: _Browsing, table: Table, tools: Any) -> None:
    notices = st.container()
    if at.query.only == "unreachable":
        _find_unreachable(table, notices.empty())
    listing = state.remember("vocabulary-rows", (table, at.query), lambda: _search(table, at.query))
    if isinstance(listing, str):
        with notices:
            safe.warning(listing)
        listing = Listing(table, np.arange(0))
    view = table_view(listing, at.query, page=at.page, selected=state.workspace().token_id)
    show(view, key=_TABLE)
    tools.download_button(
        "CSV",
        lambda: listing_csv(listing),
        "vocabulary.csv",
        "text/csv",
        help="Every row that matches, not only this page.",
        icon=":material/download:",
        on_click="ignore",
        type="tertiary",
        disabled=not listing,
    )


def _search(table: Table, query: Query) -> Listing | str:
    """A regex is often unfinished while it is typed, and one that timed out must not run again."""
    try:
        return Listing.of(table, query)
    except TokvizError as error:
        return str(error)


def _find_unreachable(table: Table, place: Any) -> None:
    table.unreachable(
        lambda done, total: place.progress(done / total, f"Trying tokens: {done:,} of {total:,}")
    )
    place.empty()


def _overview(at: _Browsing, counts: VocabularyStatistics) -> None:
    query = at.query
    safe.caption("Click a bar to filter the table, or a row for its card.")
    _chart(at, "scripts", charts.scripts_figure, counts, query.script, lambda name: at.toggle(script=name))
    _chart(at, "kinds", charts.kinds_figure, counts, query.kind, lambda name: at.toggle(kind=name))
    _chart(
        at, "lengths", charts.lengths_figure, counts, query.length, lambda n: at.toggle(length=length_span(n))
    )


def _id_map(at: _Browsing, counts: VocabularyStatistics) -> None:
    def clicked(number: int, first: int, last: int) -> None:
        lane = counts.lanes[number]
        at.toggle(ids=(first, last), script=lane.script, only=lane.only)

    _chart(at, "ids", charts.id_map_figure, counts, at.query.ids, clicked)
    if gaps := counts.gaps:
        more = f", and {len(gaps) - _GAPS_NAMED:,} more gaps" if len(gaps) > _GAPS_NAMED else ""
        safe.caption(f"Unused ids: {', '.join(map(span_label, gaps[:_GAPS_NAMED]))}{more}.")


def _chart(
    at: _Browsing,
    name: str,
    build: Callable[..., Any],
    counts: VocabularyStatistics,
    chosen: object,
    act: Callable[..., None],
) -> None:
    figure = state.remember(f"vocabulary-{name}", (at.digest, chosen), lambda: build(counts, chosen))
    chart(
        figure,
        key=f"vocabulary-{name}-{at.clicks}",
        alt=f"Chart of the vocabulary's {name}",
        on_click=lambda point: act(*_custom_data(point)),
    )


def _custom_data(point: dict[str, Any]) -> list[Any]:
    data = point["customdata"]
    return list(data.values() if isinstance(data, dict) else data)


def _shown_card(table: Table) -> Card:
    """The chosen token's, or else that of a typical one."""
    id = state.workspace().token_id
    if id is None:
        id = int(table.ids[len(table) // 20]) if len(table) else 0
    return state.remember("vocabulary-card", (table, id), lambda: card(table, id))


def _card(table: Table) -> None:
    show(card_view(_shown_card(table)), key=_CARD)
