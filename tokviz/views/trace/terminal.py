"""Formats a trace as terminal text."""

import itertools
import textwrap
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.segment import Segment, Segments
from rich.text import Text

from tokviz.analysis.decode.round_trip import is_lossless, is_short, round_trip_changes
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.trace import Step, Trace
from tokviz.errors import counted
from tokviz.limits import MAX_ROUND_TRIP_CHARS
from tokviz.views.core.marks import visible
from tokviz.views.core.terminal import (
    BOLD,
    DIM,
    HUES,
    NEWLINE,
    Cell,
    cell_text,
    id_line,
    literal,
    text_line,
    token_cells,
    wrap_cells,
)
from tokviz.views.trace.round_trip import grouped_causes

_INDENT = "    "
_PIECES_SHOWN = 120
_CHARS_SHOWN = 600
_PLACES_SHOWN = 4


def trace_text(trace: Trace, *, width: int, readable: bool = False, whole: bool = False) -> Segments:
    """Return the steps, and whether decoding gives the text back."""
    segments = steps_text(trace.tokenizer, trace.steps, width=width, readable=readable, whole=whole)
    lossless = is_lossless(trace.sources, trace.decoded)
    verdict = "gives the text back" if lossless else "does not give the text back"
    if error := trace.steps[-1].error:
        verdict = f"fails: {literal(error).removesuffix('.')}"
    return Segments(
        [
            *segments,
            *_changes(trace.tokenizer, width),
            NEWLINE,
            Segment(f"{counted(len(trace.encoding), 'token')}; decoding {verdict}."),
            NEWLINE,
            *(part for line in _round_trip_lines(trace, whole) for part in _wrapped(line, width)),
        ]
    )


def steps_text(
    tokenizer: Tokenizer, steps: Sequence[Step], *, width: int, readable: bool = False, whole: bool = False
) -> Iterator[Segment]:
    """Yield each step with its pieces. A step that changed nothing takes one line."""
    for number, step in enumerate(steps, 1):
        title = f"{number:>2}  {step.stage}" + (f": {visible(step.component)}" if step.component else "")
        if step.changed or step.stage == "input" or number == len(steps):
            yield from (Segment(title, BOLD), NEWLINE)
            yield from _step_body(tokenizer, step, width - len(_INDENT), readable, whole)
        else:
            yield from (Segment(f"{title} (no change)", DIM), NEWLINE)


def _round_trip_lines(trace: Trace, whole: bool) -> Iterator[str]:
    """Yield the places where the round trip changes the text, each group with the step that does it."""
    if trace.steps[-1].error or is_lossless(trace.sources, trace.decoded):
        return
    for cause in grouped_causes(round_trip_changes(trace)):
        places = cause["places"][: None if whole else _PLACES_SHOWN]
        shown = [f"{cell_text(p['original'])} → {cell_text(p['decoded'])} at {p['span'][0]}" for p in places]
        more = len(cause["places"]) - len(places)
        yield _INDENT + ", ".join(shown) + f" and {more:,} more" * bool(more)
        yield literal(f"{_INDENT}  {cause['sentence']}" + f" ({cause['path']})" * bool(cause["path"]))
    if not is_short(trace):
        yield f"{_INDENT}At most the first {MAX_ROUND_TRIP_CHARS:,} characters were examined, on their own."


def _wrapped(line: str, width: int) -> Iterator[Segment]:
    """Yield a line in rows that fit the width, each with the line's indentation."""
    indent = line[: len(line) - len(line.lstrip(" "))]
    for row in Text(line.lstrip(" ")).wrap(Console(), max(width - len(indent), 20)):
        yield from (Segment(indent + row.plain.rstrip()), NEWLINE)


def _changes(tokenizer: Tokenizer, width: int) -> Iterator[Segment]:
    """Yield what transformers changed in the model's files, with the cause of each change."""
    if tokenizer.info.changes:
        yield from (NEWLINE, Segment(f"What {tokenizer.dialect.label} did", BOLD), NEWLINE)
    for change in tokenizer.info.changes:
        for text, style in ((change.sentence, None), (f"Cause: {change.cause}.", DIM)):
            for line in textwrap.wrap(literal(text), max(width - len(_INDENT), 20)):
                yield from (Segment(_INDENT + line, style), NEWLINE)


def _step_body(
    tokenizer: Tokenizer, step: Step, width: int, readable: bool, whole: bool
) -> Iterator[Segment]:
    for line in textwrap.wrap(literal(step.summary), max(width, 20)):
        yield from (Segment(_INDENT + line, DIM), NEWLINE)
    pieces = step.pieces[: None if whole else _PIECES_SHOWN]
    texts = [
        piece.text if whole or len(piece.text) <= _CHARS_SHOWN else piece.text[:_CHARS_SHOWN] + "…"
        for piece in pieces
    ]
    if step.stage != "decoder" and pieces and all(piece.id is not None for piece in pieces):
        words = [None if piece.word_id is None else (piece.sequence, piece.word_id) for piece in pieces]
        cells = token_cells(
            tokenizer, zip(texts, [piece.id or 0 for piece in pieces], words, strict=True), readable
        )
    else:
        cells = (Cell(cell_text(text), hue) for text, hue in zip(texts, itertools.cycle(HUES)))
    for row in wrap_cells(cells, width):
        yield from (Segment(_INDENT), *text_line(row), NEWLINE)
        if ids := id_line(row):
            yield from (Segment(_INDENT + ids), NEWLINE)
    if not pieces:
        yield from (Segment(f"{_INDENT}(nothing)", DIM), NEWLINE)
    elif hidden := len(step.pieces) - len(pieces):
        yield from (Segment(f"{_INDENT}… and {hidden:,} more (--all shows them)", DIM), NEWLINE)
