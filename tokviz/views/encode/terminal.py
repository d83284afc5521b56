"""Formats an encoding as terminal text."""

import itertools

from rich.segment import Segment, Segments

from tokviz.engine.encoding import Encoding
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import counted
from tokviz.views.core.terminal import (
    DIM,
    NEWLINE,
    Cell,
    cell_width,
    id_line,
    text_line,
    token_cells,
    wrap_cells,
)


def encoding_text(
    tokenizer: Tokenizer, encoding: Encoding, *, width: int, readable: bool = False
) -> Segments:
    """Return rows of tokens above their ids and word ids, followed by the counts."""
    words = [
        None if word is None else (sequence, word)
        for sequence, word in zip(encoding.sequence_ids, encoding.word_ids, strict=True)
    ]
    cells = token_cells(tokenizer, zip(encoding.tokens, encoding.ids, words, strict=True), readable)
    counts = [counted(len(words), "token"), counted(len(set(words) - {None}), "word")]
    counts.append(f"{encoding.ids.count(tokenizer.unk_id):,} unknown" if tokenizer.unk_id is not None else "")
    segments: list[Segment] = []
    for row in wrap_cells(cells, width - len("tokens  ")):
        segments += [Segment("tokens  ", DIM), *text_line(row), NEWLINE]
        segments += [Segment("ids     ", DIM), Segment(id_line(row)), NEWLINE]
        segments += [Segment(f"words   {_word_line(row)}".rstrip(), DIM), NEWLINE, NEWLINE]
    return Segments([*segments, Segment(", ".join(filter(None, counts))), NEWLINE])


def _word_line(row: list[Cell]) -> str:
    """Return the line of word ids. A word of several tokens has a bracket under them."""
    labels = []
    for word, group in itertools.groupby(row, lambda cell: cell.word):
        sizes = [cell_width(cell) for cell in group]
        size, label = sum(sizes) + len(sizes) - 1, str(word[1]) if word else ""
        labels.append(label.ljust(size - 1, "─") + "┘" if word and len(sizes) > 1 else label.ljust(size))
    return " ".join(labels)
