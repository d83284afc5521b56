"""Formats words, their tokens and the labels of both, as a table and as terminal text."""

from collections.abc import Iterator
from itertools import groupby

from rich.cells import cell_len

from tokviz.analysis.labels import WordLabels, first_word_ids
from tokviz.views.core.terminal import cell_text, literal
from tokviz.views.core.view import View
from tokviz.views.learn.lessons import SHOWN_TOKENS
from tokviz.views.learn.token_table import labels_view


def word_labels_view(result: WordLabels, *, warns: bool = True) -> View:
    table, count = labels_view(result.encoding, result.word_labels, result.labels), len(result.labels)
    hidden = [f"These are the first {SHOWN_TOKENS} of {count:,} tokens."] * (count > SHOWN_TOKENS)
    note = " ".join([*hidden, *(result.warnings if warns else ())]) or None
    return View(table.kind, {**table.payload, "note": note}, "Word labels")


def label_lines(result: WordLabels, *, warns: bool = True) -> Iterator[str]:
    """Yield a line for each word: the word, its label, its tokens and their labels."""
    rows = [("word", "label", "tokens", "labels")]
    columns = zip(first_word_ids(result.encoding), result.encoding.tokens, result.labels, strict=True)
    for word, group in groupby(columns, lambda column: column[0]):
        _, tokens, labels = zip(*group, strict=True)
        own = ("", "") if word is None else (cell_text(result.words[word]), str(result.word_labels[word]))
        rows.append((*own, " ".join(map(cell_text, tokens)), " ".join(map(str, labels))))
    widths = [max(min(cell_len(row[index]), 40) for row in rows) for index in range(4)]
    for row in rows:
        cells = (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        yield literal("  ".join(cells).rstrip())
    yield from map(literal, result.warnings if warns else ())
