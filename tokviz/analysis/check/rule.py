"""A rule: its code, its why (the docstring), an example, and a function that yields hits with their fixes."""

import inspect
import json
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Literal

from tokviz.analysis.check.context import RuleContext
from tokviz.analysis.check.findings import Fix, Severity
from tokviz.formats.json.paths import Keys
from tokviz.formats.json.schema import Json

#: "file" rules read the text, "load" rules the reasons for refusing it, and the rest a working tokenizer.
Phase = Literal["file", "load", "run", "slow"]

#: The sound tokenizer of which each example replaces some keys.
EXAMPLE_BASE: Json = {
    "pre_tokenizer": {"type": "WhitespaceSplit"},
    "model": {"type": "WordLevel", "vocab": {"<unk>": 0, "a": 1, "b": 2}, "unk_token": "<unk>"},
}


@dataclass(frozen=True)
class Violation:
    keys: Keys
    message: str
    effect: str
    fix: Fix | None = None
    text: str | None = None
    pair: str | None = None
    #: Where it differs from the rule's.
    severity: Severity | None = None
    #: Hits of one group fold into one finding. By default: those whose paths differ in names and indexes.
    group: Hashable = None
    count: int = 1


Check = Callable[[RuleContext], Iterable[Violation]]


@dataclass(frozen=True)
class Rule:
    code: str
    severity: Severity
    phase: Phase
    title: str
    why: str
    #: The keys that differ from `EXAMPLE_BASE`, or the text of a whole file.
    example: Json | str
    check: Check

    @property
    def example_file(self) -> bytes:
        text = self.example if isinstance(self.example, str) else json.dumps(EXAMPLE_BASE | self.example)
        return text.encode()


def rule(
    code: str, severity: Severity, example: Json | str, *, phase: Phase = "run"
) -> Callable[[Check], Rule]:
    """The docstring's first line is the rule's title, and the rest says why it matters."""

    def make(check: Check) -> Rule:
        title, _, why = (inspect.getdoc(check) or "").partition("\n\n")
        return Rule(code, severity, phase, title.removesuffix("."), " ".join(why.split()), example, check)

    return make
