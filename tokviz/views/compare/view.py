"""The side-by-side view of a `Comparison`: a page of its rows, and the two pipelines."""

from collections.abc import Iterator

import numpy as np
from rapidfuzz.distance import Prefix

from tokviz.analysis.compare.align_by_text import KINDS, AlignedRows
from tokviz.analysis.compare.comparison import Comparison
from tokviz.analysis.compare.stages import StageOutput, StagePair, first_differing_stage
from tokviz.engine.text.arrays import Ints
from tokviz.engine.trace import Trace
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
    ids = trace.encoding.columns.id
    unknown = int(np.count_nonzero(ids == trace.tokenizer.unk_id))
    return {"name": trace.tokenizer.name, "label": label, "tokens": len(ids), "unknown": unknown}


def _part(comparison: Comparison, listed: Ints, page: int) -> Record:
    rows = comparison.rows
    first, last = page * PAGE_ROWS, min((page + 1) * PAGE_ROWS, len(listed))
    shown = listed[first:last]
    part: Record = {
        "page": page,
        "label": f"Spans {first + 1:,}–{last:,} of {len(listed):,}",
        "lines": [_line(comparison, start, stop) for start, stop in _lines(rows, shown.tolist())],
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
    one_source = np.ptp(rows.bases.searchsorted(rows.starts[[first, row]], "right")) == 0
    ends_line = "\n" in rows.text[rows.ends[row - 1] - 1 : rows.starts[row]]
    small = rows.a_bounds[row + 1] - rows.a_bounds[first] <= _LINE_TOKENS
    return bool(agrees and follows and one_source and small and not ends_line)


def _line(comparison: Comparison, first: int, stop: int) -> Record:
    rows = comparison.rows
    start, end = int(rows.starts[first]), int(rows.ends[stop - 1])
    line: Record = {"row": first, "rows": stop - first, "kind": KINDS[rows.kinds[first]]}
    if start >= 0:
        text = rows.text[start : min(end, start + _CELL_CHARS)]
        line.update(start=start, text=text, more=end - start - len(text))
    sides = ((comparison.a, rows.a_bounds), (comparison.b, rows.b_bounds))
    line["cells"] = [_cell(trace, rows, int(bounds[first]), int(bounds[stop])) for trace, bounds in sides]
    return line


def _cell(trace: Trace, rows: AlignedRows, first: int, stop: int) -> Record:
    encoding = trace.encoding
    padding = first < stop and not encoding.columns.attention[first:stop].any()  # drawn as one token
    last = stop if padding else min(stop, first + _CELL_TOKENS)
    indices = np.arange(first, last)
    tokens = encoding_records(trace.tokenizer, encoding, indices, sources=trace.sources, bases=rows.bases)
    return {"tokens": tokens, "more": stop - last}


def _notes(comparison: Comparison) -> Iterator[str]:
    """Yield notes on what the rows do not show: different type ids, and text with no token on either side."""
    a, b, rows = comparison.a.encoding.columns, comparison.b.encoding.columns, comparison.rows
    if comparison.same and not np.array_equal(a.type_id, b.type_id):
        yield "The ids are the same, but the type ids differ."
    has_text = rows.starts >= 0
    size = len(rows.text) + 1
    depth = np.bincount(rows.starts[has_text], minlength=size) - np.bincount(
        rows.ends[has_text], minlength=size
    )
    left_out = "".join(map(rows.text.__getitem__, np.flatnonzero(depth.cumsum()[:-1] == 0).tolist()))
    if count := len("".join(left_out.split())):
        what = "1 character has" if count == 1 else f"{count:,} characters have"
        yield f"{what} no token on either side, spaces aside. The Pipeline page shows where text is lost."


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
