"""Helpers for terminal text: escaping of control characters, and rows of coloured tokens."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from rich.style import Style

from tokviz.engine.tokenizer import Tokenizer
from tokviz.views.core.marks import visible, visible_bytes

# Black text on pale colours is readable on both light and dark terminals.
HUES = [Style.parse(f"color(16) on color({number})") for number in (153, 223, 157, 219, 229, 183)]
_SPECIAL = Style.parse("color(231) on color(240)")
_UNKNOWN = Style.parse("bold color(231) on color(124)")
DIM, BOLD = Style(dim=True), Style(bold=True)
NEWLINE = Segment.line()
_CONTROL = re.compile(
    r"\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


@dataclass(frozen=True)
class Cell:
    """One token or piece in a row, with the id that is printed under it."""

    text: str
    style: Style
    id: str = ""
    word: tuple[int | None, int] | None = None
    """The sequence id and the word id."""


def literal(text: str) -> str:
    """Replace control characters with marks, so that `text` cannot control the terminal.

    Spaces, tabs and newlines are kept.
    """
    return _CONTROL.sub(lambda match: visible(match[0]), text)


def token_cells(
    tokenizer: Tokenizer, tokens: Iterable[tuple[str, int, tuple[int | None, int] | None]], readable: bool
) -> Iterator[Cell]:
    """Yield a cell for each (token, id, word). A long run of padding becomes one cell."""
    hues = itertools.cycle(HUES)
    for (token, id_, word), run in itertools.groupby(tokens):
        added = tokenizer.added.by_id.get(id_)
        text = cell_text(visible_bytes(tokenizer.spelling.read(token).data) if readable else token)
        special = word is None or (added is not None and added.special)
        repeats = sum(1 for _ in run)
        if word is None and repeats > 3:
            yield Cell(f"{text}×{repeats:,}", _SPECIAL, str(id_))  # a run of padding
            continue
        for _ in range(repeats):
            unknown = id_ == tokenizer.unk_id and word is not None
            yield Cell(text, _UNKNOWN if unknown else _SPECIAL if special else next(hues), str(id_), word)


def cell_text(text: str) -> str:
    """Return `text` with invisible characters marked, and `∅` for an empty text.

    A leading combining mark gets a dotted circle, because it would otherwise attach to the previous cell.
    """
    text = visible(text) or "∅"
    return "◌" + text if unicodedata.category(text[0]).startswith("M") else text


def cell_width(cell: Cell) -> int:
    return max(cell_len(cell.text), len(cell.id), len(str(cell.word[1])) if cell.word else 0)


def wrap_cells(cells: Iterable[Cell], width: int) -> Iterator[list[Cell]]:
    """Yield rows of cells that fit in `width` terminal columns."""
    width = max(width, 10)
    row: list[Cell] = []
    used = 0
    for cell in cells:
        size = cell_width(cell)
        if row and used + size > width:
            yield row
            row, used = [], 0
        if size > width and not cell.id:
            yield from ([Cell(line, cell.style)] for line in chop_cells(cell.text, width))
        else:
            row.append(cell)
            used += size + 1
    if row:
        yield row


def text_line(row: list[Cell]) -> Iterator[Segment]:
    gap = 0
    for cell in row:
        yield from (Segment(" " * gap), Segment(cell.text, cell.style))
        gap = cell_width(cell) - cell_len(cell.text) + 1


def id_line(row: list[Cell]) -> str:
    return " ".join(cell.id.ljust(cell_width(cell)) for cell in row).rstrip()
