"""Formats the "Why not one token?" answer and the Ladder panel as terminal text.

The other explanations share the helpers of this module.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from tokviz.analysis.explain.ladder import Ladder
from tokviz.analysis.explain.one_token import OneTokenAnswer
from tokviz.views.core.marks import visible

SHOWN_LINES = 40
_TOKENS, _TOKEN_CHARS = 24, 60


def answer_lines(answer: OneTokenAnswer) -> list[str]:
    checks = (f"{'✗' if check.blocks else '✓'} {check.gate}: {check.message}" for check in answer.checks)
    return [f"Is {joined([answer.text])} one token?", answer.summary, *checks]


def ladder_lines(ladder: Ladder, *, whole: bool = False) -> list[str]:
    rows = (
        f"U+{ord(p.char):04X}".ljust(9) + f"{p.utf8.hex(' ').upper():<13}{p.letters:<6}{p.name}"
        for p in ladder.code_points
    )
    return ["Its code points, UTF-8 bytes and byte-level characters", *first_lines(rows, whole)]


def first_lines(lines: Iterator[str], whole: bool) -> list[str]:
    """Return the first lines and a note if there are more. With `whole`, return all lines."""
    shown = list(islice(lines, None if whole else SHOWN_LINES))
    return shown if next(lines, None) is None else [*shown, "… (--all shows the rest)"]


def joined(tokens: Sequence[str]) -> str:
    """Return the first tokens, separated by spaces, with invisible characters marked."""
    shown = (visible(token[:_TOKEN_CHARS]) + "…" * (len(token) > _TOKEN_CHARS) for token in tokens[:_TOKENS])
    return " ".join(shown) + " …" * (len(tokens) > _TOKENS)
