"""Encodings and traces as terminal text. Nothing in a user's text or file can act on the terminal."""

import itertools
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rich.cells import cell_len, chop_cells
from rich.segment import Segment, Segments
from rich.style import Style

from tokviz.engine.encoding import Encoding
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.trace import Step, Trace
from tokviz.errors import counted
from tokviz.views.core.marks import visible, visible_bytes
from tokviz.views.trace.round_trip import is_lossless

# Black on pale colours reads the same on a light and a dark terminal.
_HUES = [Style.parse(f"color(16) on color({number})") for number in (153, 223, 157, 219, 229, 183)]
_SPECIAL = Style.parse("color(231) on color(240)")
_UNKNOWN = Style.parse("bold color(231) on color(124)")
_DIM, _BOLD = Style(dim=True), Style(bold=True)
_NEWLINE = Segment.line()
_ACTIVE = re.compile(r"\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_INDENT = "    "
_PIECES_SHOWN = 120
_CHARS_SHOWN = 600


@dataclass(frozen=True)
class _Cell:
    text: str
    style: Style
    id: str = ""
    word: tuple[int | None, int] | None = None
    """The sequence and the word id."""


def literal(text: str) -> str:
    """Running text, with marks in place of escapes and other controls. Spaces, tabs and newlines stay."""
    return _ACTIVE.sub(lambda match: visible(match[0]), text)


def encoding_view(
    tokenizer: Tokenizer, encoding: Encoding, *, width: int, readable: bool = False
) -> Segments:
    """Rows of tokens over their ids and word ids, then the counts."""
    words = [
        None if word is None else (sequence, word)
        for sequence, word in zip(encoding.sequence_ids, encoding.word_ids, strict=True)
    ]
    cells = _token_cells(tokenizer, zip(encoding.tokens, encoding.ids, words, strict=True), readable)
    counts = [counted(len(words), "token"), counted(len(set(words) - {None}), "word")]
    counts.append(f"{encoding.ids.count(tokenizer.unk_id):,} unknown" if tokenizer.unk_id is not None else "")
    segments: list[Segment] = []
    for row in _wrap(cells, width - len("tokens  ")):
        segments += [Segment("tokens  ", _DIM), *_texts(row), _NEWLINE]
        segments += [Segment("ids     ", _DIM), Segment(_ids(row)), _NEWLINE]
        segments += [Segment(f"words   {_words(row)}".rstrip(), _DIM), _NEWLINE, _NEWLINE]
    return Segments([*segments, Segment(", ".join(filter(None, counts))), _NEWLINE])


def trace_view(trace: Trace, *, width: int, readable: bool = False, whole: bool = False) -> Segments:
    """Each step with its pieces. A step that changed nothing takes one line."""
    segments: list[Segment] = []
    for number, step in enumerate(trace.steps, 1):
        title = f"{number:>2}  {step.stage}" + (f": {visible(step.component)}" if step.component else "")
        if step.changed or step.stage == "input" or number == len(trace.steps):
            segments += [Segment(title, _BOLD), _NEWLINE]
            segments += _step_body(trace.tokenizer, step, width - len(_INDENT), readable, whole)
        else:
            segments += [Segment(f"{title} (no change)", _DIM), _NEWLINE]
    lossless = is_lossless(trace.sources, trace.decoded)
    verdict = "gives the text back" if lossless else "does not give the text back"
    if error := trace.steps[-1].error:
        verdict = f"fails: {literal(error).removesuffix('.')}"
    return Segments(
        [
            *segments,
            _NEWLINE,
            Segment(f"{counted(len(trace.encoding), 'token')}; decoding {verdict}."),
            _NEWLINE,
        ]
    )


def _step_body(
    tokenizer: Tokenizer, step: Step, width: int, readable: bool, whole: bool
) -> Iterator[Segment]:
    for line in textwrap.wrap(literal(step.summary), max(width, 20)):
        yield from (Segment(_INDENT + line, _DIM), _NEWLINE)
    pieces = step.pieces[: None if whole else _PIECES_SHOWN]
    texts = [
        piece.text if whole or len(piece.text) <= _CHARS_SHOWN else piece.text[:_CHARS_SHOWN] + "…"
        for piece in pieces
    ]
    if step.stage != "decoder" and pieces and all(piece.id is not None for piece in pieces):
        words = [None if piece.word_id is None else (piece.sequence, piece.word_id) for piece in pieces]
        cells = _token_cells(
            tokenizer, zip(texts, [piece.id or 0 for piece in pieces], words, strict=True), readable
        )
    else:
        cells = (_Cell(_shown(text), hue) for text, hue in zip(texts, itertools.cycle(_HUES)))
    for row in _wrap(cells, width):
        yield from (Segment(_INDENT), *_texts(row), _NEWLINE)
        if ids := _ids(row):
            yield from (Segment(_INDENT + ids), _NEWLINE)
    if not pieces:
        yield from (Segment(f"{_INDENT}(nothing)", _DIM), _NEWLINE)
    elif hidden := len(step.pieces) - len(pieces):
        yield from (Segment(f"{_INDENT}… and {hidden:,} more (--all shows them)", _DIM), _NEWLINE)


def _token_cells(
    tokenizer: Tokenizer, tokens: Iterable[tuple[str, int, tuple[int | None, int] | None]], readable: bool
) -> Iterator[_Cell]:
    hues = itertools.cycle(_HUES)
    for (token, id_, word), run in itertools.groupby(tokens):
        added = tokenizer.added.by_id.get(id_)
        text = _shown(visible_bytes(tokenizer.spelling.read(token).data) if readable else token)
        special = word is None or (added is not None and added.special)
        repeats = sum(1 for _ in run)
        if word is None and repeats > 3:
            yield _Cell(f"{text}×{repeats:,}", _SPECIAL, str(id_))  # a run of padding
            continue
        for _ in range(repeats):
            unknown = id_ == tokenizer.unk_id and word is not None
            yield _Cell(text, _UNKNOWN if unknown else _SPECIAL if special else next(hues), str(id_), word)


def _shown(text: str) -> str:
    """A mark with no letter before it would land on its neighbour, and an empty token would not be seen."""
    text = visible(text) or "∅"
    return "◌" + text if unicodedata.category(text[0]).startswith("M") else text


def _width(cell: _Cell) -> int:
    return max(cell_len(cell.text), len(cell.id), len(str(cell.word[1])) if cell.word else 0)


def _wrap(cells: Iterable[_Cell], width: int) -> Iterator[list[_Cell]]:
    width = max(width, 10)
    row: list[_Cell] = []
    used = 0
    for cell in cells:
        size = _width(cell)
        if row and used + size > width:
            yield row
            row, used = [], 0
        if size > width and not cell.id:
            yield from ([_Cell(line, cell.style)] for line in chop_cells(cell.text, width))
        else:
            row.append(cell)
            used += size + 1
    if row:
        yield row


def _texts(row: list[_Cell]) -> Iterator[Segment]:
    gap = 0
    for cell in row:
        yield from (Segment(" " * gap), Segment(cell.text, cell.style))
        gap = _width(cell) - cell_len(cell.text) + 1


def _ids(row: list[_Cell]) -> str:
    return " ".join(cell.id.ljust(_width(cell)) for cell in row).rstrip()


def _words(row: list[_Cell]) -> str:
    """Each word's id, with a line under all of its tokens if it has several."""
    labels = []
    for word, group in itertools.groupby(row, lambda cell: cell.word):
        sizes = [_width(cell) for cell in group]
        size, label = sum(sizes) + len(sizes) - 1, str(word[1]) if word else ""
        labels.append(label.ljust(size - 1, "─") + "┘" if word and len(sizes) > 1 else label.ljust(size))
    return " ".join(labels)
