"""The jobs that examine every token of a vocabulary."""

from functools import partial
from typing import Any

from tokviz.analysis.vocabulary.overlap import compare_tables
from tokviz.analysis.vocabulary.table import Table
from tokviz.runtimes.pool.progress import report_count
from tokviz.ui.session.workspace import Entry


def table_of(entry: Entry) -> Table:
    """Return the cached vocabulary table of a picker entry. All visitors with the same file share it."""
    tokenizer = entry.tokenizer().renamed("")
    return entry.derived("vocabulary", lambda: Table(tokenizer), weight=12)


def unreachable(entry: Entry) -> dict[int, str]:
    return table_of(entry).unreachable(partial(report_count, "Token"))


def overlap(a: Entry, b: Entry) -> dict[str, Any]:
    """Return the fields of a `VocabularyComparison`, except the two tables, which the server has too."""
    comparison = compare_tables(table_of(a), table_of(b))
    return {name: value for name, value in vars(comparison).items() if name != "tables"}
