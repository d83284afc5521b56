"""Formats corpus statistics as terminal text."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.cells import cell_len, set_cell_size

from tokviz.analysis.stats import Figures, Stats
from tokviz.errors import counted
from tokviz.views.core.marks import visible
from tokviz.views.stats.view import describe, left_out, measures

_TEXT_CELLS = 50
_BAR_CELLS = 40


def stats_lines(stats: Stats, *, max_length: int, top: int) -> Iterator[str]:
    several = len(stats.corpora) > 1
    names = [figures.tokenizer for figures in stats.totals]
    if several:
        by_corpus = [[name, *(f"{f.tokens:,}" for f in stats.of(name))] for name in stats.corpora]
        yield from _table([["Tokens", *names], *by_corpus])
        yield ""
    columns = stats.of(None if several else stats.corpora[0])
    yield _plain(f"{'All together' if several else stats.corpora[0]}: {describe(columns[0])}")
    yield from _table(
        [["", *names], *([m.label, *map(m.show, columns)] for m in measures(max_length, columns))]
    )
    for figures in stats.rows:
        yield from _audit_lines(figures)
    if lines := stats.differences[:top]:
        yield ""
        rows = [[f"{line.corpus}:{line.line}", *(f"{n:,}" for n in line.tokens.values())] for line in lines]
        texts = ["", *(_start(line.text) for line in lines)]
        for row, text in zip(_table([["Differ most", *names], *rows]), texts, strict=True):
            yield f"{row}  {text}".rstrip()
    yield ""
    for name, failed in stats.failures.items():
        if failed:
            places = ", ".join(f"{line.corpus}:{line.line}" for line in failed[:3])
            yield _plain(f"The round trip of {name} first fails on {places}.")
    yield left_out(stats.rows)


def _audit_lines(figures: Figures) -> Iterator[str]:
    """Yield the lengths of a chat corpus's rows, and the number of rows that have each finding."""
    if figures.audit:
        yield ""
        yield _plain(f"{figures.tokenizer} on {figures.corpus}, with the template {figures.audit.template}:")
        yield from _histogram(figures)
        for group in (*figures.audit.rejected, *figures.audit.findings):
            lines = ", ".join(str(example.line) for example in group.examples)
            more = ", …" * (group.rows > len(group.examples))
            yield f"{group.severity} {group.code}: {counted(group.rows, 'row')} ({lines}{more})"
            yield _plain(f"  {group.message}")
        if figures.audit.rejected or figures.audit.findings:
            yield "To see a row, run `tokviz chat SOURCE FILE --row NUMBER`."
        else:
            yield "No row has a finding."


def _histogram(figures: Figures) -> Iterator[str]:
    """Yield a bar for each power of two, from the shortest row to the longest."""
    rows: Counter[int] = Counter()
    for length, count in figures.lengths.items():
        rows[max(length - 1, 0).bit_length()] += count
    for power in range(min(rows, default=1), max(rows, default=0) + 1):
        bar = "#" * -(-_BAR_CELLS * rows[power] // max(rows.values()))
        yield f"  up to {2**power:>7,} tokens {rows[power]:>9,} {bar}".rstrip()


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    shown = [list(map(_plain, row)) for row in rows]
    first, *widths = (max(map(cell_len, column)) for column in zip(*shown, strict=True))
    for label, *cells in shown:
        padded = (" " * (width - cell_len(cell)) + cell for cell, width in zip(cells, widths, strict=True))
        yield "  ".join([set_cell_size(label, first), *padded])


def _plain(text: str) -> str:
    """Return `text` with marks for invisible characters. Ordinary spaces are kept."""
    return " ".join(map(visible, text.split(" ")))


def _start(text: str) -> str:
    """Return the start of `text`, at most `_TEXT_CELLS` terminal columns wide."""
    shown = _plain(text[: 4 * _TEXT_CELLS])
    return shown if cell_len(shown) <= _TEXT_CELLS else set_cell_size(shown, _TEXT_CELLS - 1) + "…"
