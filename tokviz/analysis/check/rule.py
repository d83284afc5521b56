"""Defines what a rule is, and the `@rule` decorator that makes a rule from a function."""

import inspect
import json
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from tokviz.analysis.check.context import RuleContext
from tokviz.analysis.check.findings import Fix, Severity
from tokviz.formats.json.paths import Keys
from tokviz.formats.json.schema import Json
from tokviz.formats.sources.bundle import TOKENIZER_FILE, Bundle

#: When a rule runs. "file" rules read the raw text, "load" rules explain why the file does not load, and
#: "run" and "slow" rules examine a loaded tokenizer. "folder" rules compare it with the model's other files.
Phase = Literal["file", "load", "run", "folder", "slow"]

#: A valid tokenizer. Each rule's example replaces some of its keys.
EXAMPLE_BASE: Json = {
    "pre_tokenizer": {"type": "WhitespaceSplit"},
    "model": {"type": "WordLevel", "vocab": {"<unk>": 0, "a": 1, "b": 2}, "unk_token": "<unk>"},
}


@dataclass(frozen=True)
class Violation:
    """One occurrence of a problem, as a rule yields it. The checker turns violations into findings."""

    keys: Keys
    message: str
    effect: str
    fix: Fix | None = None
    text: str | None = None
    pair: str | None = None
    #: Set this to override the rule's severity.
    severity: Severity | None = None
    #: Violations with the same group become one finding. By default, violations are grouped if their paths
    #: differ only in list indexes and token names.
    group: Hashable = None
    count: int = 1
    #: The file that `keys` is in, if that is not the tokenizer's own file.
    file: str = ""


Check = Callable[[RuleContext], Iterable[Violation]]


@dataclass(frozen=True)
class Rule:
    """One kind of problem: its code, its explanation, an example file, and the function that finds it."""

    code: str
    severity: Severity
    phase: Phase
    title: str
    why: str
    #: The keys that differ from `EXAMPLE_BASE`, or the text of a whole file.
    example: Json | str
    check: Check
    #: The rule is about the `tokenizers` library, so it skips pipelines that the library cannot run.
    library_only: bool = False
    #: The other files of the example's folder, each as JSON or as text.
    files: Mapping[str, Json | str] = field(default_factory=dict)

    @property
    def example_folder(self) -> Bundle:
        texts = {
            name: text if isinstance(text, str) else json.dumps(text) for name, text in self.files.items()
        }
        others = {name: text.encode() for name, text in texts.items()}
        return Bundle("example", {TOKENIZER_FILE: self.example_file, **others})

    @property
    def example_file(self) -> bytes:
        text = self.example if isinstance(self.example, str) else json.dumps(EXAMPLE_BASE | self.example)
        return text.encode()


def rule(
    code: str,
    severity: Severity,
    example: Json | str,
    *,
    phase: Phase = "run",
    library_only: bool = False,
    files: Mapping[str, Json | str] | None = None,
) -> Callable[[Check], Rule]:
    """Make a rule from a function that yields violations.

    The first line of the function's docstring is the rule's title, and the rest says why the problem matters.
    Users see both. `example` is a file that has the problem, and the tests check it. `files` are the other
    files of the example's folder. `phase` says when the rule runs. A `library_only` rule skips pipelines that
    the `tokenizers` library cannot run.
    """

    def make(check: Check) -> Rule:
        title, _, why = (inspect.getdoc(check) or "").partition("\n\n")
        title, why = title.removesuffix("."), " ".join(why.split())
        return Rule(code, severity, phase, title, why, example, check, library_only, files or {})

    return make
