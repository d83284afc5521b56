"""Finds the rows on which tokenizers differ most, from the row lengths that each pass wrote to disk."""

import contextlib
from collections.abc import Iterator, Mapping, Set
from pathlib import Path

import numpy as np

from tokviz import limits
from tokviz.analysis.stats.figures import Line
from tokviz.engine.text.arrays import Ints
from tokviz.formats.corpus import Corpus, CorpusPass

_CHUNK_BYTES = 16 << 16  # a row is two 64-bit numbers: its line and its length


def outlier_lines(
    corpus: Corpus, length_files: Mapping[str, Path], also: Set[int], *, top: int
) -> tuple[list[Line], dict[int, Line]]:
    """Return the `top` rows on which the tokenizers differ most, and a dict of rows by line number.

    The dict contains those rows and the rows whose line numbers are in `also`.
    """
    widest = others = np.zeros((0, 1 + len(length_files)), np.int64)
    for chunk in _chunks(length_files):
        others = np.concatenate([others, chunk[np.isin(chunk[:, 0], list(also))]])
        rows = np.concatenate([widest, chunk])
        spread = np.ptp(rows[:, 1:], axis=1) * (rows[:, 1:].min(axis=1) >= 0)  # a rejected row has no length
        order = np.argsort(-spread, kind="stable")[:top]
        widest = rows[order[spread[order] > 0]]
    counts = {line: lengths for line, *lengths in np.concatenate([widest, others]).tolist()}
    texts = _texts(corpus, counts.keys())
    lines = {
        line: Line(corpus.name, line, dict(zip(length_files, lengths, strict=True)), texts.get(line, ""))
        for line, lengths in counts.items()
    }
    return [lines[line] for line in widest[:, 0].tolist()], lines


def _chunks(length_files: Mapping[str, Path]) -> Iterator[Ints]:
    """Yield arrays that have one row for each corpus row: [line number, length in A, length in B, …]."""
    with contextlib.ExitStack() as stack:
        files = [stack.enter_context(path.open("rb")) for path in length_files.values()]
        while True:
            tables = [np.frombuffer(file.read(_CHUNK_BYTES), np.int64).reshape(-1, 2) for file in files]
            if not len(tables[0]):
                return
            yield np.column_stack([tables[0][:, 0], *(table[:, 1] for table in tables)])


def _texts(corpus: Corpus, lines: Set[int]) -> dict[int, str]:
    """Read the corpus again, and return the texts of the given lines."""
    texts: dict[int, str] = {}
    for line, text in CorpusPass(corpus) if lines else ():
        if line in lines:
            texts.setdefault(line, text[: limits.MAX_CORPUS_PART_CHARS])
            if len(texts) == len(lines):
                break
    return texts
