"""Corpus statistics as terminal text."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len, set_cell_size

from tokviz.analysis.stats import Stats
from tokviz.views.core.marks import visible
from tokviz.views.stats.view import LEFT_OUT, describe, measures

_TEXT_CELLS = 50


def stats_lines(stats: Stats, *, max_length: int, top: int) -> Iterator[str]:
    several = len(stats.corpora) > 1
    names = [figures.tokenizer for figures in stats.totals]
    if several:
        by_corpus = [[name, *(f"{f.tokens:,}" for f in stats.of(name))] for name in stats.corpora]
        yield from _table([["Tokens", *names], *by_corpus])
        yield ""
    columns = stats.of(None if several else stats.corpora[0])
    yield _plain(f"{'All together' if several else stats.corpora[0]}: {describe(columns[0])}")
    yield from _table([["", *names], *([m.label, *map(m.show, columns)] for m in measures(max_length))])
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
    yield LEFT_OUT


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
