"""A vocabulary's rows and a token's card as views, and rows as a CSV file."""

from tokviz.analysis.vocabulary.listing import Listing
from tokviz.analysis.vocabulary.query import Query, Span
from tokviz.analysis.vocabulary.statistics import LONG
from tokviz.analysis.vocabulary.table import KINDS, Row, Table
from tokviz.views.core.marks import visible_bytes
from tokviz.views.core.spreadsheet import to_csv
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record, id_records, token_record

PAGE_ROWS = 100
_HEX_BYTES = 48
_SPELLING_TOKENS = 24


def table_view(
    listing: Listing, query: Query | None = None, *, page: int = 0, selected: int | None = None
) -> View:
    """One page of rows. In the app its events ask for a sort, a page, a token to pick or a filter to drop."""
    table, query = listing.table, query or Query()
    pages = max(-(-len(listing) // PAGE_ROWS), 1)
    page = min(max(page, 0), pages - 1)
    payload = {
        "rows": [row_record(table, row) for row in listing[page * PAGE_ROWS : (page + 1) * PAGE_ROWS]],
        "found": len(listing),
        "size": len(table),
        "first": page * PAGE_ROWS,
        "page": page,
        "pages": pages,
        "weight": table.weight_name,
        "sort": query.sort,
        "descending": query.descending,
        "filters": _filters(query),
        "search": repr(query),
        "note": listing.note,
        "empty": _why_empty(query),
        "spelling": id_records(table.tokenizer, listing.spelling[:_SPELLING_TOKENS]),
        "spelling_count": len(listing.spelling),
        "selected": selected,
        "kinds": KINDS,
    }
    return View("vocabulary/table", payload, "Vocabulary")


def row_record(table: Table, row: Row) -> Record:
    """A chip's record, with the table's columns beside it."""
    return {
        **token_record(table.tokenizer, row.id, row.token, index=row.id),
        "hex": row.bytes[:_HEX_BYTES].hex(" ").upper(),
        "size": len(row.bytes),
        "length": row.length,
        "script": row.script,
        "sort": row.kind,
        "weight": row.score if row.rank is None else row.rank,
    }


def listing_csv(listing: Listing) -> bytes:
    """`text` is exact, and `readable` has marks for what a spreadsheet would not show."""
    weight = [name] if (name := listing.table.weight_name) else []
    header = ["id", "token", "text", "readable", "bytes", "length", "script", "kind", *weight]
    # With 0x, as a spreadsheet would take 20 or E5 for a number.
    rows = (
        [
            *(row.id, row.token, row.text, visible_bytes(row.bytes), f"0x{row.bytes.hex().upper()}"),
            *(row.length, row.script, row.kind, *(getattr(row, name) for name in weight)),
        ]
        for row in listing
    )
    return to_csv(header, rows)


def _filters(query: Query) -> dict[str, str]:
    """The filters that charts set, which have no control of their own."""
    spans = {"ids": query.ids, "length": query.length}
    return {name: f"{name} {span_label(span)}" for name, span in spans.items() if span}


def span_label(span: Span) -> str:
    low, high = span
    return f"{low:,}+" if high is None else f"{low:,}" if low == high else f"{low:,}–{high:,}"


def length_span(length: int) -> Span:
    return length, None if length >= LONG else length


def _why_empty(query: Query) -> str:
    if query.only == "unreachable" and query == Query(only="unreachable", mode=query.mode):
        return "No token is provably unreachable."
    narrowed = query.kind or query.script or query.length or query.ids or query.only
    if query.text and not narrowed:
        return "No token matches." + ("" if query.ignore_case else " Case counts, unless you ignore it.")
    return "No token passes these filters."
