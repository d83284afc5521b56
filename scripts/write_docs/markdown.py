"""Helpers that write Markdown."""

from collections.abc import Iterable, Sequence


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a table. A `|` inside a cell is escaped."""
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in [headings, *rows]]
    lines.insert(1, "|---" * len(headings) + "|")
    return "\n".join(lines)


def document(title: str, source: str, blocks: Iterable[str]) -> str:
    """Return a page, with a comment that tells editors to change `source` instead."""
    comment = f"<!-- `python -m scripts.write_docs` writes this page from {source}. Do not edit it. -->"
    return "\n\n".join([f"# {title}", comment, *blocks]) + "\n"
