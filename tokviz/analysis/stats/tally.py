"""Running totals for one tokenizer. Their memory does not grow with the corpus."""

from collections import Counter
from typing import BinaryIO

import numpy as np

from tokviz.analysis.stats.batches import Batch
from tokviz.analysis.stats.figures import Figures
from tokviz.analysis.stats.prepared_tokenizer import PreparedTokenizer
from tokviz.engine.text.arrays import Ints
from tokviz.runtimes.corpus_worker import Counted

_FAILURES_KEPT = 5


class Tally:
    """One tokenizer's running totals of texts, bytes and tokens, over the batches added so far."""

    def __init__(self, prepared: PreparedTokenizer) -> None:
        self._prepared = prepared
        self.uses = np.zeros(len(prepared.ids), np.int64)
        self.sizes: Counter[str] = Counter()
        self.lengths: Counter[int] = Counter()
        #: The line numbers of the first rows that fail the round trip.
        self.failed: list[int] = []
        # The last row of a batch may continue in the next batch, so it waits here. The columns are its line
        # number and its numbers of tokens, failed parts and parts.
        self._unfinished_row = np.zeros((0, 4), np.int64)

    def add(self, batch: Batch, counted: Counted, length_file: BinaryIO) -> None:
        """Add a batch, where `counted` is the result for `batch.to_encode`.

        The parts of a long row are summed. With the columns (line, tokens, failed parts, parts):
        [[7, 5, 0, 1], [7, 3, 1, 1], [8, 2, 0, 1]] -> [[7, 8, 1, 2], [8, 2, 0, 1]].
        The line number and length of each finished row are written to `length_file`.
        """
        count, continued = len(batch.texts), list(batch.overlaps)
        own = int(counted.lengths[:count].sum())
        self._add_texts(batch.texts, counted.ids[:own], 1)
        self._add_texts(list(batch.overlaps.values()), counted.ids[own:], -1)
        parts = np.zeros((count, 4), np.int64)
        parts[:, 0], parts[:, 1], parts[:, 3] = batch.lines, counted.lengths[:count], 1
        parts[continued, 1] -= counted.lengths[count:]
        parts[[index for index in counted.changed if index < count], 2] = 1
        parts = np.concatenate([self._unfinished_row, parts])
        starts = np.flatnonzero(np.diff(parts[:, 0], prepend=0))
        rows = np.add.reduceat(parts, starts)
        rows[:, 0] = parts[starts, 0]
        self._add_rows(rows[:-1], length_file)
        self._unfinished_row = rows[-1:]

    def finish(self, length_file: BinaryIO) -> None:
        """Add the last row. `add` keeps it back, because a long row can continue in the next batch."""
        self._add_rows(self._unfinished_row, length_file)
        self._unfinished_row = self._unfinished_row[:0]

    def merge(self, other: "Tally") -> None:
        self.uses += other.uses
        self.sizes.update(other.sizes)
        self.lengths.update(other.lengths)

    def _add_texts(self, texts: list[str], ids: Ints, sign: int) -> None:
        """Add the sizes and ids of the texts to the totals, or subtract them if `sign` is -1."""
        if texts:
            self.uses += sign * np.bincount(self._indices(ids), minlength=len(self.uses))
            self.sizes["characters"] += sign * sum(map(len, texts))
            self.sizes["bytes"] += sign * sum(map(len, map(str.encode, texts)))
            self.sizes["words"] += sign * sum(map(len, map(str.split, texts)))

    def _add_rows(self, rows: Ints, length_file: BinaryIO) -> None:
        self.lengths.update(rows[:, 1].tolist())
        failed = rows[rows[:, 2] > 0, 0]
        self.sizes["failures"] += len(failed)
        self.sizes["long"] += int((rows[:, 3] > 1).sum())
        self.failed += failed[: _FAILURES_KEPT - len(self.failed)].tolist()
        length_file.write(rows[:, :2].tobytes())

    def _indices(self, ids: Ints) -> Ints:
        """Return the index of each id among the vocabulary's ids, which may have gaps of billions.

        If the vocabulary's ids are [0, 1, 900], then [900, 0] -> [2, 0].
        """
        known = self._prepared.ids
        return ids if not len(known) or known[-1] < len(known) else np.searchsorted(known, ids)

    def figures(self, corpus: str, engine: str, *, column: str | None = None) -> Figures:
        prepared = self._prepared
        return Figures(
            tokenizer=prepared.name,
            corpus=corpus,
            column=column,
            engine=engine,
            texts=self.lengths.total(),
            bytes=self.sizes["bytes"],
            characters=self.sizes["characters"],
            words=self.sizes["words"],
            tokens=int(self.uses.sum()),
            unknown_tokens=int(self.uses[self._indices(prepared.unknown_ids)].sum()),
            byte_fallback_tokens=int(self.uses[self._indices(prepared.byte_ids)].sum()),
            vocab_used=int((self.uses > 0).sum()),
            vocab_size=prepared.vocab_size,
            round_trip_failures=self.sizes["failures"],
            template_tokens=prepared.template_tokens,
            lengths=dict(sorted(self.lengths.items())),
        )
