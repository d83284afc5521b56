"""Formats new tokens and their savings as lines of terminal text."""

from collections.abc import Iterator

from rich.cells import cell_len

from tokviz.analysis.savings import Savings
from tokviz.views.core.terminal import cell_text, literal
from tokviz.views.savings.view import METHOD


def savings_lines(savings: Savings) -> Iterator[str]:
    names = [cell_text(row.content) for row in savings.rows]
    width = max(map(cell_len, ["token", *names]))
    yield f"{'token':<{width}}  {'id':>7}  {'hits':>9}  {'net saving':>10}  flags"
    for name, row in zip(names, savings.rows, strict=True):
        flags = ", ".join(row.flags) + " (the id is not new)" * (not row.is_new_id)
        padding = " " * (width - cell_len(name))
        yield f"{name}{padding}  {row.id:>7}  {row.hits:>9,}  {row.saving:>10,}  {flags}".rstrip()
        yield from (literal(f"    {problem}") for problem in row.problems)
    yield from ("", savings.summary, METHOD)
