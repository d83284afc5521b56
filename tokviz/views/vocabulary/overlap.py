"""The view of two vocabularies side by side, and their id map as a CSV file."""

from itertools import chain

import numpy as np

from tokviz.analysis.vocabulary.characters import SCRIPTS
from tokviz.analysis.vocabulary.overlap import GROUPS, VocabularyComparison
from tokviz.analysis.vocabulary.query import Query
from tokviz.analysis.vocabulary.search import search
from tokviz.analysis.vocabulary.table import Table
from tokviz.engine.text.arrays import Bools, Ints
from tokviz.views.core.spreadsheet import to_csv
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record, token_record
from tokviz.views.vocabulary.table import PAGE_ROWS


def first_group(comparison: VocabularyComparison) -> str:
    """Return the group to show first: the one that says most about how the vocabularies differ."""
    return next((g for g in ("moved", "only_b", "only_a") if getattr(comparison, g)), "same_id")


def overlap_view(
    comparison: VocabularyComparison,
    group: str | None = None,
    *,
    script: str | None = None,
    text: str = "",
    page: int = 0,
    verdict: bool = True,
) -> View:
    """Return a view of one page of a group.

    In the app, its events choose a group or a page, open a token, or remove a filter.
    """
    group = group or first_group(comparison)
    groups = _filtered_groups(comparison, script, text)
    in_a, in_b = groups[group]
    pages = max(-(-len(in_a) // PAGE_ROWS), 1)
    page = min(max(page, 0), pages - 1)
    shown = slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS)
    a, b = comparison.tables
    pairs = zip(in_a[shown].tolist(), in_b[shown].tolist(), strict=True)
    payload = {
        "verdict": [comparison.headline, comparison.message] if verdict else None,
        "groups": {name: [label, len(groups[name][0])] for name, label in GROUPS.items()},
        "group": group,
        "rows": [[_record(a, row_a), _record(b, row_b)] for row_a, row_b in pairs],
        "found": len(in_a),
        "first": page * PAGE_ROWS,
        "page": page,
        "pages": pages,
        "filters": {"script": script} if script else {},
        "search": repr((group, script, text)),
    }
    return View("vocabulary/overlap", payload, "Two vocabularies")


def id_map_csv(comparison: VocabularyComparison, names: tuple[str, str] | None = None) -> bytes:
    """Return a CSV file with a row for each token of B, by id, and then for each token only in A.

    With the `names` of A and B, two more columns say which tokenizer each side is.
    """
    a, b = comparison.tables
    in_a = np.full(len(b), -1)
    shared, in_b = comparison.places("shared")
    in_a[in_b] = shared
    ids_a, ids_b = a.ids.tolist(), b.ids.tolist()

    def line(row_a: int, row_b: int) -> tuple[object, ...]:
        if row_b < 0:
            return ids_a[row_a], None, "only_a", a.stored[row_a], None
        if row_a < 0:
            return None, ids_b[row_b], "only_b", None, b.stored[row_b]
        status = "same_id" if ids_a[row_a] == ids_b[row_b] else "moved"
        return ids_a[row_a], ids_b[row_b], status, a.stored[row_a], b.stored[row_b]

    only_a = (line(row, -1) for row in comparison.places("only_a")[0].tolist())
    rows = chain(map(line, in_a.tolist(), range(len(b))), only_a)
    header = ["id_a", "id_b", "status", "token_a", "token_b"]
    if names:
        return to_csv([*header, "tokenizer_a", "tokenizer_b"], (row + names for row in rows))
    return to_csv(header, rows)


def _filtered_groups(
    comparison: VocabularyComparison, script: str | None, text: str
) -> dict[str, tuple[Ints, Ints]]:
    """Return each group's rows in A and in B, keeping the pairs in which either row matches the filter."""
    in_a, in_b = (_matching_rows(table, script, text) for table in comparison.tables)
    groups = {}
    for group in GROUPS:
        rows_a, rows_b = comparison.places(group)
        kept = in_a[rows_a] | in_b[rows_b]
        groups[group] = rows_a[kept], rows_b[kept]
    return groups


def _matching_rows(table: Table, script: str | None, text: str) -> Bools:
    """Return a mask of the rows that match the filter.

    The mask has an extra False at the end, so that the index -1 (no partner) never matches.
    """
    matching = np.zeros(len(table) + 1, bool)
    found = search(table, Query(text, script=script if script in SCRIPTS else None))
    matching[found.places] = True
    return matching


def _record(table: Table, place: int) -> Record | None:
    if place < 0:
        return None
    id = int(table.ids[place])
    return token_record(
        table.tokenizer, id, table.stored[place], index=id, script=SCRIPTS[table.scripts[place]]
    )
