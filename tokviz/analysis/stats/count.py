"""One tokenizer's pass over the corpora: by the library where it can, else by our engine."""

import contextlib
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tokviz import limits
from tokviz.analysis.stats.batches import BATCH_CHARS, Batch, batches
from tokviz.analysis.stats.figures import Figures
from tokviz.analysis.stats.prepared_tokenizer import EngineCounter, PreparedTokenizer, TextError
from tokviz.analysis.stats.tally import Tally
from tokviz.errors import TokvizError
from tokviz.formats.corpus import Corpus, CorpusPass
from tokviz.runtimes.child import ChildError
from tokviz.runtimes.corpus_worker import Counted, LibraryCounter, library_counter

#: Told the index of the corpus at hand, and the share of it that is done.
Advance = Callable[[int, float], None]
_Counter = LibraryCounter | EngineCounter

ALL_CORPORA = "all"


@dataclass(frozen=True)
class Pass:
    """`rows`, `failed` and `spools` have an entry for each corpus."""

    rows: list[Figures]
    total: Figures
    failed: list[list[int]]
    spools: Sequence[Path]
    notices: list[str]


def run_pass(
    subject: PreparedTokenizer,
    corpora: Sequence[Corpus],
    spools: Sequence[Path],
    advance: Advance,
    python: str | os.PathLike[str] | None,
) -> Pass:
    """If the library gives up part of the way, all is counted again, so that one engine answers for it."""
    notices = []
    if subject.file:
        largest = BATCH_CHARS + limits.MAX_CORPUS_PART_CHARS
        try:
            with library_counter(subject.file, batch_chars=largest, python=python) as counter:
                return _count_all(subject, counter, corpora, spools, advance, [])
        except ChildError as error:
            notices.append(
                f"{subject.name} was counted by tokviz's own engine, as the tokenizers library "
                f"gave no result ({error.outcome}): {error}"
            )
    return _count_all(subject, EngineCounter(subject.tokenizer()), corpora, spools, advance, notices)


def _count_all(
    subject: PreparedTokenizer,
    counter: _Counter,
    corpora: Sequence[Corpus],
    spools: Sequence[Path],
    advance: Advance,
    notices: list[str],
) -> Pass:
    total, rows, failed = Tally(subject), [], []
    for index, (corpus, path) in enumerate(zip(corpora, spools, strict=True)):
        reading, tally = CorpusPass(corpus), Tally(subject)
        with path.open("wb") as spool, contextlib.closing(_counted(counter, reading, subject)) as results:
            for batch, counted in results:
                tally.add(batch, counted, spool)
                advance(index, reading.share_read)
            tally.finish(spool)
        total.absorb(tally)
        rows.append(tally.figures(corpus.name, counter.label, column=reading.log.column))
        failed.append(tally.failed)
        notices += reading.log.notices()
        if long := tally.sizes["long"]:
            notices.append(
                f"{corpus.name}: {long:,} of the texts had more than {limits.MAX_CORPUS_PART_CHARS:,} "
                "characters, and were counted in overlapping parts."
            )
    return Pass(rows, total.figures(ALL_CORPORA, counter.label), failed, spools, notices)


def _counted(
    counter: _Counter, reading: CorpusPass, subject: PreparedTokenizer
) -> Generator[tuple[Batch, Counted], None, None]:
    if isinstance(counter, LibraryCounter):
        yield from _overlapped(counter, batches(reading))
        return
    for batch in batches(reading):
        try:
            yield batch, counter.count(batch.to_encode)
        except TextError as error:
            index = [*range(len(batch.texts)), *batch.overlaps][error.index]
            place = reading.log.place(batch.lines[index])
            raise TokvizError(f"{subject.name} cannot encode {place}. {error}") from None


def _overlapped(counter: LibraryCounter, source: Iterable[Batch]) -> Iterator[tuple[Batch, Counted]]:
    """The next batch always waits its turn, so the child never idles while we read or add up."""
    sender = ThreadPoolExecutor(1)
    waiting: deque[tuple[Batch, Future[Counted]]] = deque()
    try:
        for batch in source:
            waiting.append((batch, sender.submit(counter.count, batch.to_encode)))
            if len(waiting) > 1:
                done, future = waiting.popleft()
                yield done, future.result()
        for done, future in waiting:
            yield done, future.result()
    finally:
        sender.shutdown(wait=False, cancel_futures=True)
