"""Rows grouped into batches of bounded size.

A long row is cut into parts, and each part repeats the end of the one before. What that overlap costs
alone is subtracted, so whatever a tokenizer does at the start or end of a text is counted once:
tokens(ab + c) = tokens(ab) + tokens(b + c) - tokens(b).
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
    #: For each text, the line of its row.
    lines: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    #: For the texts that continue a row, by index: the start that they repeat.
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
    """Each part's line, its text, and how many of its characters are overlap."""
    limit = limits.MAX_CORPUS_PART_CHARS
    current, held, overlap = 0, "", 0
    for line, text in rows:
        if line != current:
            if held:
                yield current, held, overlap
            current, held, overlap = line, "", 0
        held += text
        start = 0
        while len(held) - start > limit:
            end, restart = _cut(held, start + limit)
            yield line, held[start:end], overlap
            start, overlap = restart, end - restart
        held = held[start:]
    if held:
        yield current, held, overlap


def _cut(text: str, latest: int) -> tuple[int, int]:
    """Where a part ends and where the next begins: at a single space between words, if one is near."""
    word_end = _LAST_WORD_END.match(text, latest - 10 * _OVERLAP, latest)
    end = word_end.end() if word_end else latest
    word_start = _WORD_START.search(text, end - 2 * _OVERLAP, end - _OVERLAP)
    return end, word_start.start() if word_start else end - 2 * _OVERLAP
