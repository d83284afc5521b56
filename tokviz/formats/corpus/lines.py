"""Read plain text files."""

from collections.abc import Iterator
from functools import partial
from typing import TextIO

from tokviz.formats.corpus.rows import Log, Row

_READ_CHARS = 1 << 18


def text_rows(stream: TextIO, log: Log) -> Iterator[Row]:
    """Yield each line without its line ending. A long line comes in several parts."""
    number, is_continued = 1, False
    for piece in iter(partial(stream.readline, _READ_CHARS), ""):
        ends = piece[-1] == "\n"
        if is_continued or not piece.isspace() or len(piece) == _READ_CHARS:
            yield number, piece[:-1] if ends else piece
        number += ends
        is_continued = not ends


def document_rows(stream: TextIO, log: Log) -> Iterator[Row]:
    """Yield the whole file as one row, in parts."""
    return ((1, piece) for piece in iter(partial(stream.read, _READ_CHARS), ""))
