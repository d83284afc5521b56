"""Counts one tokenizer's tokens in the corpora, with the `tokenizers` library or else with our engine."""

import contextlib
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tokviz import limits
from tokviz.analysis.stats.batches import BATCH_CHARS, Batch, batches
from tokviz.analysis.stats.conversations import Chats
from tokviz.analysis.stats.figures import Figures
from tokviz.analysis.stats.prepared_tokenizer import EngineCounter, PreparedTokenizer, TextError
from tokviz.analysis.stats.tally import Tally
from tokviz.errors import TokvizError
from tokviz.formats.corpus import Corpus, CorpusPass
from tokviz.runtimes.child import ChildError
from tokviz.runtimes.corpus_worker import Counted, LibraryCounter, library_counter

#: Called with the index of the current corpus and the share of it that is done.
Advance = Callable[[int, float], None]
_Counter = LibraryCounter | EngineCounter

ALL_CORPORA = "all"


@dataclass(frozen=True)
class Pass:
    """One tokenizer's counts. `rows`, `failed` and `length_files` have one entry for each corpus."""

    rows: list[Figures]
    total: Figures
    #: The line numbers of the first rows that fail the round trip.
    failed: list[list[int]]
    length_files: Sequence[Path]
    notices: list[str]


def run_pass(
    prepared: PreparedTokenizer,
    corpora: Sequence[Corpus],
    length_files: Sequence[Path],
    advance: Advance,
    python: str | os.PathLike[str] | None,
    chats: Chats,
) -> Pass:
    """Count all the corpora with one tokenizer, and write each row's length to `length_files`.

    If the library fails partway, our engine starts again, so that all figures come from one program.
    """
    notices = []
    if prepared.file and not chats.applies_to(prepared):
        largest = BATCH_CHARS + limits.MAX_CORPUS_PART_CHARS
        try:
            with library_counter(prepared.file, batch_chars=largest, python=python) as counter:
                return _count_all(prepared, counter, corpora, length_files, advance, [], chats)
        except ChildError as error:
            notices.append(
                f"{prepared.name} was counted by tokviz's own engine, as the tokenizers library "
                f"gave no result ({error.outcome}): {error}"
            )
    return _count_all(
        prepared, EngineCounter(prepared.tokenizer()), corpora, length_files, advance, notices, chats
    )


def _count_all(
    prepared: PreparedTokenizer,
    counter: _Counter,
    corpora: Sequence[Corpus],
    length_files: Sequence[Path],
    advance: Advance,
    notices: list[str],
    chats: Chats,
) -> Pass:
    total, rows, failed = Tally(prepared), [], []
    chat_counter = chats.counter(prepared, counter) if isinstance(counter, EngineCounter) else None
    for index, (corpus, path) in enumerate(zip(corpora, length_files, strict=True)):
        is_chat = corpus.name in chats.names
        count = chat_counter.count if chat_counter and is_chat else partial(_count_texts, prepared, counter)
        tally, figures, remarks = count(corpus, path, partial(advance, index))
        total.merge(tally)
        rows.append(figures)
        failed.append(tally.failed)
        notices += remarks
        if is_chat and not chat_counter:
            notices.append(
                f"{prepared.name} has no chat template. Give one, to count what a model is trained on."
            )
    together = total.figures(ALL_CORPORA, counter.label)
    if chat_counter and len(chats.names) == len(corpora):
        together = chat_counter.with_total(together)
    elif chat_counter:
        together = replace(together, round_trip_failures=None)
    return Pass(rows, together, failed, length_files, notices)


def _count_texts(
    prepared: PreparedTokenizer,
    counter: _Counter,
    corpus: Corpus,
    length_path: Path,
    advance: Callable[[float], None],
) -> tuple[Tally, Figures, list[str]]:
    """Return the totals, the figures and the notices of a corpus, and write each row's length."""
    reader, tally = CorpusPass(corpus), Tally(prepared)
    with (
        length_path.open("wb") as length_file,
        contextlib.closing(_count_batches(counter, reader, prepared)) as results,
    ):
        for batch, counted in results:
            tally.add(batch, counted, length_file)
            advance(reader.share_read)
        tally.finish(length_file)
    notices = list(reader.log.notices())
    if long := tally.sizes["long"]:
        notices.append(
            f"{corpus.name}: {long:,} of the texts had more than {limits.MAX_CORPUS_PART_CHARS:,} "
            "characters, and were counted in overlapping parts."
        )
    return tally, tally.figures(corpus.name, counter.label, column=reader.log.column), notices


def _count_batches(
    counter: _Counter, reader: CorpusPass, prepared: PreparedTokenizer
) -> Generator[tuple[Batch, Counted], None, None]:
    """Yield each batch of the corpus with its tokens."""
    if isinstance(counter, LibraryCounter):
        yield from _count_with_prefetch(counter, batches(reader))
        return
    for batch in batches(reader):
        try:
            yield batch, counter.count(batch.to_encode)
        except TextError as error:
            index = [*range(len(batch.texts)), *batch.overlaps][error.index]
            place = reader.log.place(batch.lines[index])
            raise TokvizError(f"{prepared.name} cannot encode {place}. {error}") from None


def _count_with_prefetch(counter: LibraryCounter, source: Iterable[Batch]) -> Iterator[tuple[Batch, Counted]]:
    """Yield each batch with its tokens. One batch is queued ahead, so that the child process never waits."""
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
