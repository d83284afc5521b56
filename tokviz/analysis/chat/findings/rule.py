"""Defines a chat rule and the problems that it yields.

The function's name is the rule's code, and the first line of its docstring describes it to users.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from tokviz.analysis.chat.origins import united
from tokviz.analysis.chat.result import Chat, ChatFinding, Range
from tokviz.analysis.check.findings import Fix, Severity


@dataclass(frozen=True)
class Problem:
    """A problem that a chat rule found. `Rule` turns it into a `ChatFinding`."""

    message: str
    effect: str
    fix: str
    tokens: Sequence[Range] = ()
    severity: Severity = "warning"
    path: str = "template"
    lines: Sequence[int] = ()
    messages: Sequence[int] = ()


class Rule:
    """One check of a rendered conversation. Put `@Rule` on a function that yields `Problem`s."""

    def __init__(self, check: Callable[[Chat], Iterator[Problem]]) -> None:
        self._check = check
        self.code = check.__name__.replace("_", "-")
        self.summary = (inspect.getdoc(check) or "").partition("\n")[0]

    def __call__(self, chat: Chat) -> Iterator[ChatFinding]:
        for problem in self._check(chat):
            ranges = united(problem.tokens)
            spans = [
                span for first, end in ranges for token in {first, end - 1} for span in chat.origins(token)
            ]
            yield ChatFinding(
                self.code,
                problem.severity,
                problem.path,
                problem.message,
                problem.effect,
                fix=Fix(problem.fix),
                count=max(1, len(problem.tokens) or len(problem.messages)),
                tokens=ranges,
                lines=tuple(sorted({*problem.lines} or {span.line for span in spans if span.line})),
                messages=tuple(sorted({*problem.messages} or {s.turn for s in spans if s.turn is not None})),
            )


def single(tokens: Sequence[int]) -> list[Range]:
    """Return a token range for each token index: `[3, 7]` gives `[(3, 4), (7, 8)]`."""
    return [(token, token + 1) for token in tokens]
