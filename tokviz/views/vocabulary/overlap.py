"""The view of two vocabularies side by side, and their id map as a CSV file."""

from itertools import chain

import numpy as np

from tokviz.analysis.vocabulary.characters import SCRIPTS
from tokviz.analysis.vocabulary.overlap import GROUPS, VocabularyComparison
from tokviz.analysis.vocabulary.query import Query
from tokviz.analysis.vocabulary.search import search
from tokviz.analysis.vocabulary.table import Table
from tokviz.engine.text.arrays import Ints
from tokviz.views.core.spreadsheet import to_csv
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record, token_record
from tokviz.views.vocabulary.table import PAGE_ROWS

#: "shared" is the first two groups together. It has a button only after a click on the chart has chosen it.
LISTED_GROUPS = {**GROUPS, "shared": "Shared"}
_NO_MATCH = np.iinfo(np.int64).max


def first_group(comparison: VocabularyComparison) -> str:
    """Return the group to show first: the first of "moved", "only_b" and "only_a" that has tokens.

    If none has, return "same_id".
    """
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
    """Return the view of one page of the tokens in a `group`, such as "moved" or "only_a".

    In the app, its events choose a group or a page, open a token, or remove a filter.
    """
    group = group or first_group(comparison)
    groups = _filtered_groups(comparison, script, text)
    in_a, in_b, _ = groups[group]
    pages = max(-(-len(in_a) // PAGE_ROWS), 1)
    page = min(max(page, 0), pages - 1)
    shown = slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS)
    a, b = comparison.tables
    pairs = zip(in_a[shown].tolist(), in_b[shown].tolist(), strict=True)
    payload = {
        "verdict": [comparison.headline, comparison.message] if verdict else None,
        "groups": {
            name: [label, len(groups[name][0])]
            for name, label in LISTED_GROUPS.items()
            if name in (*GROUPS, group)
        },
        "better": _better_group(groups, group) if text else None,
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
) -> dict[str, tuple[Ints, Ints, Ints]]:
    """Return each group's matching rows in A and in B, best match first, and the grade of each match."""
    (a, b), groups = comparison.tables, {}
    grades_a, grades_b = _match_grades(a, text), _match_grades(b, text)
    for group in LISTED_GROUPS:
        rows_a, rows_b = comparison.places(group)
        grades = np.minimum(grades_a[rows_a], grades_b[rows_b])
        if script in SCRIPTS:
            # As in the chart, a shared token has the script of A's token.
            scripts = b.scripts[rows_b] if group == "only_b" else a.scripts[rows_a]
            grades[scripts != SCRIPTS.index(script)] = _NO_MATCH
        kept = np.argsort(grades, kind="stable")[: np.count_nonzero(grades < _NO_MATCH)]
        groups[group] = rows_a[kept], rows_b[kept], grades[kept]
    return groups


def _match_grades(table: Table, text: str) -> Ints:
    """Return how well each row matches the search text. An extra last entry makes index -1 never match."""
    grades = np.full(len(table) + 1, _NO_MATCH)
    found = search(table, Query(text))
    grades[found.places] = found.grades
    return grades


def _better_group(groups: dict[str, tuple[Ints, Ints, Ints]], shown: str) -> str | None:
    """Return another group if it has a better search match than the group `shown`, or else None."""
    best = {group: int(grades.min(initial=_NO_MATCH)) for group, (_, _, grades) in groups.items()}
    return min(GROUPS, key=best.__getitem__) if min(best.values()) < best[shown] else None


def _record(table: Table, place: int) -> Record | None:
    if place < 0:
        return None
    id = int(table.ids[place])
    return token_record(
        table.tokenizer, id, table.stored[place], index=id, script=SCRIPTS[table.scripts[place]]
    )
