"""Groups the rows of a corpus into batches of limited size.

A long row is split into parts, and each part repeats the end of the previous part. The tokens of that overlap
are subtracted, so whatever a tokenizer adds at the start or end of a text is counted once:
tokens(a + b + c) = tokens(a + b) + tokens(b + c) - tokens(b).
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from tokviz import limits
from tokviz.formats.corpus import Row

BATCH_CHARS = 250_000
_ROW_OVERHEAD = 50  # a row costs the library about as much memory as this many characters
_OVERLAP = 400
_LAST_WORD_END = re.compile(r".*\w(?= \w)", re.DOTALL)
_WORD_START = re.compile(r"(?<=\w )\w")


@dataclass
class Batch:
    """Texts that are encoded together. Each is a row, or a part of a long row."""

    #: For each text, the line number of its row.
    lines: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    #: For each text that continues a row, by index: its start, which repeats the previous part.
    overlaps: dict[int, str] = field(default_factory=dict)

    @property
    def to_encode(self) -> list[str]:
        return [*self.texts, *self.overlaps.values()]


def batches(rows: Iterable[Row]) -> Iterator[Batch]:
    batch, size = Batch(), 0
    for line, text, overlap in _parts(rows):
        if overlap:
            batch.overlaps[len(batch.texts)] = text[:overlap]
        batch.lines.append(line)
        batch.texts.append(text)
        if (size := size + len(text) + _ROW_OVERHEAD) >= BATCH_CHARS:
            yield batch
            batch, size = Batch(), 0
    if batch.texts:
        yield batch


def _parts(rows: Iterable[Row]) -> Iterator[tuple[int, str, int]]:
    """Split long rows into parts, and yield (line number, text, characters repeated from the last part)."""
    limit = limits.MAX_CORPUS_PART_CHARS
    current, pending, overlap = 0, "", 0
    for line, text in rows:
        if line != current:
            if pending:
                yield current, pending, overlap
            current, pending, overlap = line, "", 0
        pending += text
        start = 0
        while len(pending) - start > limit:
            end, restart = _split_point(pending, start + limit)
            yield line, pending[start:end], overlap
            start, overlap = restart, end - restart
        pending = pending[start:]
    if pending:
        yield current, pending, overlap


def _split_point(text: str, latest: int) -> tuple[int, int]:
    """Return where a part ends and where the next part starts, at a space between words if one is near."""
    word_end = _LAST_WORD_END.match(text, latest - 10 * _OVERLAP, latest)
    end = word_end.end() if word_end else latest
    word_start = _WORD_START.search(text, end - 2 * _OVERLAP, end - _OVERLAP)
    return end, word_start.start() if word_start else end - 2 * _OVERLAP
