"""Show how the start of a corpus file is read, so that the user can correct the options."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from tokviz.errors import TokvizError
from tokviz.formats.corpus.file import Corpus, CorpusPass
from tokviz.formats.corpus.rows import SURROGATE

_TEXTS = 3
_CELL_CHARS = 120


@dataclass(frozen=True)
class Preview:
    """The first rows of a corpus file, as far as they could be read."""

    format: str = ""
    rows: Sequence[tuple[int, Sequence[str]]] = ()
    """The line number and the shortened cells of each row. Other files than tables have one text a row."""
    header_row: int | None = None
    columns: Sequence[str] = ()
    column: str | None = None
    column_index: int | None = None
    """The position of `column` among the cells of a table."""
    is_readable: bool = False


def preview(corpus: Corpus) -> Preview:
    """Return the first rows of a corpus. Errors are ignored, because measuring the corpus reports them."""
    reader, texts, is_readable = CorpusPass(corpus), [], False
    with contextlib.suppress(TokvizError):
        for number, text in islice(reader, _TEXTS):
            texts.append((number, [text]))
        is_readable = bool(texts)
    log = reader.log
    rows = [(number, list(map(_shortened, cells))) for number, cells in log.first_rows or texts]
    return Preview(log.format, rows, log.header_row, log.columns, log.column, log.column_index, is_readable)


def _shortened(cell: str) -> str:
    """Return the start of a cell, with each byte that could not be decoded written as ⟨E9⟩."""
    start = SURROGATE.sub(lambda byte: f"⟨{ord(byte[0]) & 0xFF:02X}⟩", cell[:_CELL_CHARS])
    return start + "…" * (len(cell) > _CELL_CHARS)
