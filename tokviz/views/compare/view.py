"""The side-by-side view of a `Comparison`: a page of its rows, and the two pipelines."""

from bisect import bisect, bisect_left
from collections.abc import Iterator

import numpy as np
from rapidfuzz.distance import Prefix

from tokviz.analysis.compare.align_by_text import KINDS, AlignedRows
from tokviz.analysis.compare.comparison import Comparison
from tokviz.analysis.compare.stages import StageOutput, StagePair, first_differing_stage
from tokviz.engine.text.arrays import Ints, ints, ranges
from tokviz.engine.trace import Trace
from tokviz.engine.unicode import code_points
from tokviz.views.core.names import short_names
from tokviz.views.core.paging import NOTEBOOK_PAGES, chosen_pages
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record, encoding_records

PAGE_ROWS = 100
EXPORT_PAGES = 50

# Each filter shows the rows whose kind, as an index into KINDS, is at least this number.
_FILTERS = {"all": 0, "differences": 1, "cuts": 2}
_LINE_TOKENS = 7  # Adjacent rows that agree share a line, up to this number of tokens.
_CELL_TOKENS = 60
_CELL_CHARS = 120
_PREVIEW_PIECES = 7
_PREVIEW_CHARS = 36


def comparison_view(
    comparison: Comparison, *, show: object = "all", page: object = 0, pages: int = 1
) -> View:
    """Return a view of `pages` pages of the rows that pass the filter `show`.

    In the app, `show` and `page` come from the view's state. The script emits "open" with the side ("a" or
    "b") and the id of a token, to ask for that token's card.
    """
    show = show if isinstance(show, str) and show in _FILTERS else "all"
    listed = np.flatnonzero(comparison.rows.kinds >= _FILTERS[show])
    total = max(1, -(-len(listed) // PAGE_ROWS))
    first, traces = first_differing_stage(comparison.stages), (comparison.a, comparison.b)
    payload = {
        "sides": list(map(_side, traces, short_names([trace.tokenizer.name for trace in traces], 22))),
        "same": comparison.same,
        "counts": comparison.counts,
        "show": show,
        "pages": total,
        "parts": [_part(comparison, listed, number) for number in chosen_pages(total, page, pages)],
        "stages": [_stage(pair, is_first=pair is first) for pair in comparison.stages if _is_shown(pair)],
        "notes": list(_notes(comparison)),
    }
    names = [trace.tokenizer.name or letter for trace, letter in ((comparison.a, "A"), (comparison.b, "B"))]
    return View("compare/view", payload, " and ".join(names))


def notebook_view(comparison: Comparison) -> View:
    return comparison_view(comparison, pages=NOTEBOOK_PAGES)


def _side(trace: Trace, label: str) -> Record:
    ids, unk_id = trace.encoding.columns.id, trace.tokenizer.unk_id
    unknown = 0 if unk_id is None else int(np.count_nonzero(ids == unk_id))
    return {"name": trace.tokenizer.name, "label": label, "tokens": len(ids), "unknown": unknown}


def _part(comparison: Comparison, listed: Ints, page: int) -> Record:
    rows = comparison.rows
    first, last = page * PAGE_ROWS, min((page + 1) * PAGE_ROWS, len(listed))
    shown = listed[first:last]
    part: Record = {
        "page": page,
        "label": f"Spans {first + 1:,}–{last:,} of {len(listed):,}",
        "lines": _line_records(comparison, _lines(rows, shown.tolist())),
        "earlier": np.bincount(rows.kinds[listed[:first]], minlength=len(KINDS)).tolist(),
    }
    # The nearest pages with a difference, for "next" and "previous" to jump to.
    differing = np.flatnonzero(rows.kinds[listed] > 0)
    before, after = differing.searchsorted([first, last])
    part["previous"] = int(differing[before - 1]) // PAGE_ROWS if before else None
    part["next"] = int(differing[after]) // PAGE_ROWS if after < len(differing) else None
    return part


def _lines(rows: AlignedRows, shown: list[int]) -> list[tuple[int, int]]:
    """Group the rows into lines, and return the first row and the end row of each line."""
    lines: list[tuple[int, int]] = []
    for row in shown:
        if lines and lines[-1][1] == row and _fits_line(rows, lines[-1][0], row):
            lines[-1] = (lines[-1][0], row + 1)
        else:
            lines.append((row, row + 1))
    return lines


def _fits_line(rows: AlignedRows, first: int, row: int) -> bool:
    """Return whether `row` can join the line that starts with the row `first`."""
    agrees = rows.kinds[first] == rows.kinds[row] != KINDS.index("different")
    follows = 0 <= rows.starts[first] <= rows.starts[row] <= rows.ends[row - 1] + 1
    one_source = bisect(rows.bases, rows.starts[first]) == bisect(rows.bases, rows.starts[row])
    ends_line = "\n" in rows.text[rows.ends[row - 1] - 1 : rows.starts[row]]
    small = rows.a_bounds[row + 1] - rows.a_bounds[first] <= _LINE_TOKENS
    return bool(agrees and follows and one_source and small and not ends_line)


def _line_records(comparison: Comparison, lines: list[tuple[int, int]]) -> list[Record]:
    rows, edges = comparison.rows, np.array(lines, np.int64).reshape(-1, 2)
    a, b = _cells(comparison.a, rows, rows.a_bounds[edges]), _cells(comparison.b, rows, rows.b_bounds[edges])
    return [{**_line(rows, *line), "cells": cells} for line, *cells in zip(lines, a, b, strict=True)]


def _line(rows: AlignedRows, first: int, stop: int) -> Record:
    start, end = int(rows.starts[first]), int(rows.ends[stop - 1])
    line: Record = {"row": first, "rows": stop - first, "kind": KINDS[rows.kinds[first]]}
    if start >= 0:
        text = rows.text[start : min(end, start + _CELL_CHARS)]
        line.update(start=start, text=text, more=end - start - len(text))
    return line


def _cells(trace: Trace, rows: AlignedRows, bounds: Ints) -> list[Record]:
    """Return one side's cell of each line. `bounds` has the first token and the end token of each."""
    columns, (firsts, stops) = trace.encoding.columns, bounds.T
    # Padding is drawn as one token, however long it is.
    lasts = ints(
        first + _CELL_TOKENS if stop - first > _CELL_TOKENS and columns.attention[first:stop].any() else stop
        for first, stop in bounds.tolist()
    )
    indices = ranges(firsts, lasts - firsts)
    tokens = encoding_records(trace.tokenizer, columns, indices, sources=trace.sources, bases=rows.bases)
    shown = [token["index"] for token in tokens]
    return [
        {"tokens": tokens[bisect_left(shown, first) : bisect_left(shown, last)], "more": stop - last}
        for first, last, stop in zip(firsts.tolist(), lasts.tolist(), stops.tolist(), strict=True)
    ]


def _notes(comparison: Comparison) -> Iterator[str]:
    """Yield notes on what the rows do not show: different type ids, and text with no token on either side."""
    a, b, rows = comparison.a.encoding.columns, comparison.b.encoding.columns, comparison.rows
    if comparison.same and not np.array_equal(a.type_id, b.type_id):
        yield "The ids are the same, but the type ids differ."
    if count := _left_out(rows):
        what = "1 character has" if count == 1 else f"{count:,} characters have"
        yield f"{what} no token on either side, spaces aside. The Pipeline page shows where text is lost."


def _left_out(rows: AlignedRows) -> int:
    """Return how many characters, other than whitespace, are in no row."""
    has_text = rows.starts >= 0
    starts, ends = rows.starts[has_text], rows.ends[has_text]
    order = slice(None) if (starts[:-1] <= starts[1:]).all() else starts.argsort()
    reached = np.maximum.accumulate(np.append(0, ends[order]))
    sizes = np.append(starts[order], len(rows.text)) - reached
    if not len(gaps := np.flatnonzero(sizes > 0)):
        return 0
    points = code_points(rows.text)[ranges(reached[gaps], sizes[gaps])]
    return sum(not chr(point).isspace() for point in points[points != ord(" ")].tolist())


def _is_shown(pair: StagePair) -> bool:
    """Return whether the view lists this stage. The added-token stage is listed only if it found a token."""
    return pair.stage != "added_tokens" or any(step.changed for step in (*pair.a.steps, *pair.b.steps))


def _stage(pair: StagePair, *, is_first: bool) -> Record:
    sides = (pair.a, pair.b)
    differing = [side.pieces.texts[side.differs_at :][:1].tolist() for side in sides]
    # Long pieces are shown from a little before the first character that differs.
    shared = 0 if pair.same else Prefix.similarity(*map("".join, differing))
    cells = [_stage_cell(side, shared, ids=pair.stage != "decoder") for side in sides]
    return {"stage": pair.stage, "same": pair.same, "first": is_first, "cells": cells}


def _stage_cell(output: StageOutput, shared_chars: int, *, ids: bool) -> Record:
    """Return one side's steps for a stage, and its pieces around the first difference."""
    at, pieces = output.differs_at, output.pieces
    first = max(0, (at or 0) - 2)
    shown = [
        {
            "text": _excerpt(piece.text, shared_chars if index == at else 0),
            "id": piece.id if ids else None,
            "differs": index == at,
        }
        for index, piece in enumerate(pieces[first : first + _PREVIEW_PIECES], first)
        if piece.text
    ]
    steps = [
        {"name": step.component, "summary": step.error or step.summary, "changed": step.changed}
        for step in output.steps
    ]
    return {
        "steps": steps,
        "pieces": shown,
        "before": first,
        "after": max(0, len(pieces) - first - _PREVIEW_PIECES),
    }


def _excerpt(text: str, around: int) -> str:
    start = max(0, min(around - _PREVIEW_CHARS // 3, len(text) - _PREVIEW_CHARS))
    end = start + _PREVIEW_CHARS
    return f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}"
