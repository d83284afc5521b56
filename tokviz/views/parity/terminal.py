"""Formats a parity check as lines of terminal text."""

from collections.abc import Iterator

from tokviz.analysis.parity import Disagreement, Parity
from tokviz.errors import quote
from tokviz.views.core.terminal import literal
from tokviz.views.parity.view import METHOD, agreement, row_name, short_text

_MARKS = {True: "✓", False: "✗", None: "?"}
_SHOWN_IDS = 24


def parity_lines(parity: Parity) -> Iterator[str]:
    names = [
        " ".join(filter(None, [row.label, row_name(parity, row) and f"({row_name(parity, row)})"]))
        for row in parity.rows
    ]
    for name, row in zip(names, parity.rows, strict=True):
        mark = " " if row is parity.rows[0] else _MARKS[row.same]
        yield literal(f"{mark} {name.ljust(max(map(len, names)))}  {agreement(parity, row)}")
        details = (
            [row.error] if row.error else [line for each in row.disagreements for line in _example(each)]
        )
        yield from (literal(f"    {line}") for line in details)
    yield from ("", literal(parity.summary))
    if len(parity.rows) > 1:
        yield METHOD


def _example(found: Disagreement) -> Iterator[str]:
    sides = [(found.first.dialect.label, found.first_ids), (found.other.dialect.label, found.ids)]
    pairs = enumerate(zip(found.first_ids or (), found.ids or (), strict=False))
    differs_at = next((index for index, (a, b) in pairs if a != b), min(len(ids or ()) for _, ids in sides))
    start = max(differs_at - _SHOWN_IDS // 2, 0)
    width = max(len(label) for label, _ in sides)
    yield f"On {quote(short_text(found.text), width=200)}:"
    for label, ids in sides:
        yield f"  {label.ljust(width)}  {'fails' if ids is None else _excerpt(ids, start)}"
    yield f"  Cause: {' + '.join(found.causes)}. {found.reason}" if found.causes else f"  {found.reason}"


def _excerpt(ids: list[int], start: int) -> str:
    shown = map(str, ids[start : start + _SHOWN_IDS])
    return " ".join([*["…"][:start], *shown, *(["…"] if len(ids) > start + _SHOWN_IDS else [])])
