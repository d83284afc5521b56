"""The jobs that compare the programs that can read one model."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tokviz.analysis.parity import ParityRow, compare_readings, first_disagreements
from tokviz.errors import TokvizError
from tokviz.formats.corpus import Corpus, CorpusPass
from tokviz.runtimes.load import split_runtime
from tokviz.runtimes.pool.progress import report
from tokviz.ui.session.readings import runtimes_of
from tokviz.ui.session.workspace import Entry
from tokviz.views.core.view import View
from tokviz.views.parity.view import parity_view


@dataclass(frozen=True)
class ParityResult:
    """The view of a parity check, and for each of its rows the texts that differ."""

    view: View
    texts: list[list[str]]


def on_texts(entries: Sequence[Entry], texts: Iterable[str] | None) -> ParityResult:
    """Compare the entries with the first, by default on hard texts. Raise LoadError if it does not load."""
    entries[0].tokenizer()
    rows = [_row(entry) for entry in entries]
    report(None, "Encoding the texts")
    parity = compare_readings(rows, texts)
    report(None, "Looking for causes")
    differing = [[each.text for each in row.disagreements] for row in parity.rows]
    return ParityResult(parity_view(parity), differing)


def on_corpora(entries: Sequence[Entry], corpora: Sequence[Corpus]) -> ParityResult:
    return on_texts(entries, _texts(corpora))


def disagreements(entry: Entry) -> list[tuple[str, str, str]]:
    """Return (runtime, label, example text) for each other runtime that gives other ids."""
    try:
        return first_disagreements(entry.bundle)
    except TokvizError:
        return []


def _texts(corpora: Sequence[Corpus]) -> Iterator[str]:
    total, done = max(sum(corpus.size for corpus in corpora), 1), 0
    for corpus in corpora:
        for _, text in (rows := CorpusPass(corpus)):
            report((done + rows.share_read * corpus.size) / total, corpus.name)
            yield text
        done += corpus.size


def _row(entry: Entry) -> ParityRow:
    report(None, f"Reading {entry.name}")
    source = split_runtime(entry.name)[0]
    if entry.problem is None:
        return ParityRow(source, entry.tokenizer().runtime, tokenizer=entry.tokenizer())
    runtime = entry.bundle.reading.runtime or next(iter(runtimes_of(entry)), "tokenizers")
    return ParityRow(source, runtime, error=entry.problem)
