"""Splits one text in three ways: into characters, words and subwords."""

from dataclasses import dataclass

import numpy as np

from tokviz.engine.encoding import Encoding
from tokviz.engine.text.arrays import Bools, Ints


@dataclass(frozen=True)
class Segmentation:
    """A text split into characters, words or subwords: the span of each unit, and which are unknown."""

    name: str
    starts: Ints
    ends: Ints
    unknown: Bools

    def __len__(self) -> int:
        return len(self.starts)


def three_segmentations(encoding: Encoding) -> tuple[Segmentation, Segmentation, Segmentation]:
    """Return the characters, words and subwords of one text that was encoded without special tokens.

    A word counts as unknown unless it is a single known token.
    """
    columns, size = encoding.columns, len(encoding.sources[0])
    unknown = np.isin(columns.id, [] if encoding.tokenizer.unk_id is None else [encoding.tokenizer.unk_id])
    bounds = np.r_[np.flatnonzero(np.diff(columns.word, prepend=-2)), len(columns)]
    firsts, lasts = bounds[:-1], bounds[1:] - 1
    return (
        Segmentation("Characters", np.arange(size), np.arange(1, size + 1), np.zeros(size, dtype=bool)),
        Segmentation(
            "Words",
            columns.source_start[firsts],
            columns.source_end[lasts],
            unknown[firsts] | (lasts > firsts),
        ),
        Segmentation("Subwords", columns.source_start, columns.source_end, unknown),
    )
