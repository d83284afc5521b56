"""One text as characters, as words and as subwords."""

from dataclasses import dataclass

import numpy as np

from tokviz.engine.encoding import Encoding
from tokviz.engine.text.arrays import Bools, Ints


@dataclass(frozen=True)
class Segmentation:
    """The spans of the tokens that one kind of unit makes of a text, and which of them are unknown."""

    name: str
    starts: Ints
    ends: Ints
    unknown: Bools

    def __len__(self) -> int:
        return len(self.starts)


def three_segmentations(encoding: Encoding) -> tuple[Segmentation, Segmentation, Segmentation]:
    """`encoding` is of one text, without special tokens. A word is known if the vocabulary holds it whole."""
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
