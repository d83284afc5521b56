"""The rows of a vocabulary as a view and as a CSV file."""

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
    """Return a view of one page of rows.

    In the app, its events change the sort or the page, pick a token, or remove a filter.
    """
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
        "spelling_label": spelling_label(listing),
        "selected": selected,
        "kinds": KINDS,
    }
    return View("vocabulary/table", payload, "Vocabulary")


def spelling_label(listing: Listing) -> str:
    """Return the label above the tokens that a search text is encoded to, when no token equals the text."""
    if listing.spelling == (listing.table.tokenizer.unk_id,):
        return "The vocabulary lacks this text. It is encoded as the unknown token:"
    if len(listing.spelling) == 1:
        return "The pipeline changes this text, and then encodes it as this token:"
    return f"No single token is this text. It is encoded as {len(listing.spelling):,} tokens:"


def row_record(table: Table, row: Row) -> Record:
    """Return a token's record together with the values of the table's columns."""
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
    """Return the rows as a CSV file. `text` is exact, and `readable` marks invisible characters."""
    weight = [name] if (name := listing.table.weight_name) else []
    header = ["id", "token", "text", "readable", "bytes", "length", "script", "kind", *weight]
    # The bytes start with 0x, because a spreadsheet would read 20 or 1E5 as a number.
    rows = (
        [
            *(row.id, row.token, row.text, visible_bytes(row.bytes), f"0x{row.bytes.hex().upper()}"),
            *(row.length, row.script, row.kind, *(getattr(row, name) for name in weight)),
        ]
        for row in listing
    )
    return to_csv(header, rows)


def _filters(query: Query) -> dict[str, str]:
    """Return labels for the id and length filters, which the visitor sets by clicking a chart."""
    spans = {"ids": query.ids, "length": query.length}
    return {name: f"{name} {span_label(span)}" for name, span in spans.items() if span}


def span_label(span: Span) -> str:
    low, high = span
    return f"{low:,}+" if high is None else f"{low:,}" if low == high else f"{low:,}–{high:,}"


def length_span(length: int) -> Span:
    """Return the lengths that one bar of the length chart covers. The last bar has no upper limit."""
    return length, None if length >= LONG else length


def _why_empty(query: Query) -> str:
    if query.only == "unreachable" and query == Query(only="unreachable", mode=query.mode):
        return "No token is provably unreachable."
    narrowed = query.kind or query.script or query.length or query.ids or query.only
    if query.text and not narrowed:
        return "No token matches." + (
            "" if query.ignore_case else " The search is case-sensitive unless you ignore case."
        )
    return "No token matches these filters."
