"""Counts the tokens of chat corpora as a chat template renders them."""

import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tokviz.analysis.chat.audit.rows import RowResult
from tokviz.analysis.chat.audit.run import Audited, Auditor, AuditTally, ChatOptions
from tokviz.analysis.stats.batches import Batch
from tokviz.analysis.stats.figures import Figures
from tokviz.analysis.stats.prepared_tokenizer import EngineCounter, PreparedTokenizer
from tokviz.analysis.stats.tally import Tally
from tokviz.engine.text.arrays import ints
from tokviz.formats.chat.rows import ChatPass
from tokviz.formats.corpus import Corpus
from tokviz.runtimes.corpus_worker import Counted

#: The length that a length file has for a row that the template rejects.
REJECTED = -1


@dataclass(frozen=True)
class Chats:
    """The names of the corpora that contain conversations, and how to render them."""

    names: frozenset[str]
    options: ChatOptions

    def applies_to(self, prepared: PreparedTokenizer) -> bool:
        return bool(self.names) and (prepared.has_template or self.options.template is not None)

    def counter(self, prepared: PreparedTokenizer, engine: EngineCounter) -> "ChatCounter | None":
        return ChatCounter(prepared, engine, self.options) if self.applies_to(prepared) else None


class ChatCounter:
    """Counts the tokens of chat corpora with one tokenizer, and collects the findings on their rows."""

    def __init__(self, prepared: PreparedTokenizer, engine: EngineCounter, options: ChatOptions) -> None:
        self._prepared, self._engine = prepared, engine
        self._auditor, self._total = Auditor(engine.tokenizer, options), AuditTally()

    def count(
        self, corpus: Corpus, length_path: Path, advance: Callable[[float], None]
    ) -> tuple[Tally, Figures, list[str]]:
        """Return the totals, the figures and the notices of a corpus, and write each row's length."""
        reader, tally, audit = ChatPass(corpus), Tally(self._prepared), AuditTally()
        with length_path.open("wb") as length_file:
            for batch in self._auditor.batches(reader):
                for row, result in batch:
                    audit.add(corpus.name, row, result)
                    self._total.add(corpus.name, row, result)
                self._add(tally, batch)
                lengths = [
                    (row.line, len(r.ids) if isinstance(r, RowResult) else REJECTED)
                    for row, r in batch
                    if row.chars
                ]
                length_file.write(np.array(lengths, np.int64).tobytes())
                advance(reader.texts.share_read)
        tally.finish(io.BytesIO())
        figures = tally.figures(corpus.name, self._engine.label, column=reader.log.column)
        return tally, self._with_audit(figures, audit), list(reader.log.notices())

    def with_total(self, figures: Figures) -> Figures:
        return self._with_audit(figures, self._total)

    def _with_audit(self, figures: Figures, tally: AuditTally) -> Figures:
        return replace(figures, template_tokens=0, round_trip_failures=None, audit=tally.audit(self._auditor))

    def _add(self, tally: Tally, batch: Audited) -> None:
        rows = {row.line: result for row, result in batch if isinstance(result, RowResult)}
        if rows:
            texts = [result.text for result in rows.values()]
            ids = np.concatenate([result.ids for result in rows.values()])
            lengths = ints([len(result.ids) for result in rows.values()])
            counted = Counted(ids, lengths, changed=())
            tally.add(Batch(list(rows), texts), counted, io.BytesIO())
