"""Running sums for one tokenizer. Their size does not grow with the corpus."""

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
    def __init__(self, subject: PreparedTokenizer) -> None:
        self._subject = subject
        self.uses = np.zeros(len(subject.ids), np.int64)
        self.sizes: Counter[str] = Counter()
        self.lengths: Counter[int] = Counter()
        #: The lines of the first rows that fail the round trip.
        self.failed: list[int] = []
        # The last row of a batch may go on in the next: its line, tokens, failed parts and parts so far.
        self._open = np.zeros((0, 4), np.int64)

    def add(self, batch: Batch, counted: Counted, spool: BinaryIO) -> None:
        """`counted` is the result for `batch.to_encode`. Each row's line and length go to `spool`."""
        count, continued = len(batch.texts), list(batch.overlaps)
        own = int(counted.lengths[:count].sum())
        self._add_texts(batch.texts, counted.ids[:own], 1)
        self._add_texts(list(batch.overlaps.values()), counted.ids[own:], -1)
        parts = np.zeros((count, 4), np.int64)
        parts[:, 0], parts[:, 1], parts[:, 3] = batch.lines, counted.lengths[:count], 1
        parts[continued, 1] -= counted.lengths[count:]
        parts[[index for index in counted.changed if index < count], 2] = 1
        parts = np.concatenate([self._open, parts])
        starts = np.flatnonzero(np.diff(parts[:, 0], prepend=0))
        rows = np.add.reduceat(parts, starts)
        rows[:, 0] = parts[starts, 0]
        self._add_rows(rows[:-1], spool)
        self._open = rows[-1:]

    def finish(self, spool: BinaryIO) -> None:
        self._add_rows(self._open, spool)
        self._open = self._open[:0]

    def absorb(self, other: "Tally") -> None:
        self.uses += other.uses
        self.sizes.update(other.sizes)
        self.lengths.update(other.lengths)

    def _add_texts(self, texts: list[str], ids: Ints, sign: int) -> None:
        if texts:
            self.uses += sign * np.bincount(self._places(ids), minlength=len(self.uses))
            self.sizes["characters"] += sign * sum(map(len, texts))
            self.sizes["bytes"] += sign * sum(map(len, map(str.encode, texts)))
            self.sizes["words"] += sign * sum(map(len, map(str.split, texts)))

    def _add_rows(self, rows: Ints, spool: BinaryIO) -> None:
        self.lengths.update(rows[:, 1].tolist())
        failed = rows[rows[:, 2] > 0, 0]
        self.sizes["failures"] += len(failed)
        self.sizes["long"] += int((rows[:, 3] > 1).sum())
        self.failed += failed[: _FAILURES_KEPT - len(self.failed)].tolist()
        spool.write(rows[:, :2].tobytes())

    def _places(self, ids: Ints) -> Ints:
        """Ids may have gaps of billions, so they are counted by their place in the vocabulary."""
        known = self._subject.ids
        return ids if not len(known) or known[-1] < len(known) else np.searchsorted(known, ids)

    def figures(self, corpus: str, engine: str, *, column: str | None = None) -> Figures:
        subject = self._subject
        return Figures(
            tokenizer=subject.name,
            corpus=corpus,
            column=column,
            engine=engine,
            texts=self.lengths.total(),
            bytes=self.sizes["bytes"],
            characters=self.sizes["characters"],
            words=self.sizes["words"],
            tokens=int(self.uses.sum()),
            unknown_tokens=int(self.uses[self._places(subject.unknown_ids)].sum()),
            byte_fallback_tokens=int(self.uses[self._places(subject.byte_ids)].sum()),
            vocab_used=int((self.uses > 0).sum()),
            vocab_size=subject.vocab_size,
            round_trip_failures=self.sizes["failures"],
            template_tokens=subject.template_tokens,
            lengths=dict(sorted(self.lengths.items())),
        )
