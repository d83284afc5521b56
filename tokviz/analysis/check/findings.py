"""The results of a check: findings and their fixes."""

from dataclasses import dataclass, field
from typing import Literal

from tokviz.display import Displayable
from tokviz.formats.json.patch import Edit

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


@dataclass(frozen=True)
class Fix:
    """A change to the file that solves a finding. Flags say whether it changes ids, drops data or guesses."""

    description: str
    edits: tuple[Edit, ...] = field(default=(), repr=False)
    #: Some text gets different ids from those that the file gave or stated.
    changes_ids: bool = False
    drops_data: bool = False
    #: The file's author may have meant something else.
    guesses: bool = False
    #: `repair` applies the fix only if its rule's code is named. The fix of every note is optional.
    optional: bool = False

    @property
    def caveats(self) -> tuple[str, ...]:
        flags = {"changes ids": self.changes_ids, "drops data": self.drops_data, "is a guess": self.guesses}
        return tuple(words for words, is_set in flags.items() if is_set)

    def diff(self, *, limit: int | None = None) -> list[str]:
        """Return lines with the old (`-`) and new (`+`) values, for the first `limit` edits."""
        lines = [line for edit in self.edits[:limit] for line in edit.diff()]
        hidden = len(self.edits) - len(self.edits[:limit])
        return [*lines, f"… and {hidden:,} more"] if hidden else lines


@dataclass(frozen=True)
class Finding:
    """One problem in a file."""

    code: str
    severity: Severity
    #: The JSON path in the original file. It is empty if the problem concerns the whole file.
    path: str
    #: `message` says what is wrong, and `effect` says what happens as a result.
    message: str
    effect: str
    #: A text that shows the effect, and a second text if only a pair shows it.
    text: str | None = None
    pair: str | None = None
    fix: Fix | None = None
    #: How often the problem occurs. The other fields describe one occurrence; the fix covers all.
    count: int = 1
    #: The codes of the errors that had to be fixed before this problem could be found.
    assumes: tuple[str, ...] = ()
    #: The file of a model's folder that `path` is in. It is empty if the source is a single file.
    file: str = ""

    @property
    def place(self) -> str:
        """The file and the path, such as `config.json: vocab_size`. Either one may be missing."""
        return ": ".join(filter(None, (self.file, self.path)))

    def __str__(self) -> str:
        times = f" (×{self.count:,})" if self.count > 1 else ""
        return f"{self.severity} {self.code} at {self.place or 'the file'}{times}: {self.message}"


class Findings(tuple[Finding, ...], Displayable):
    """The findings of a check: errors first, then warnings, then notes."""

    __slots__ = ()

    def of(self, *severities: Severity) -> "Findings":
        """Return the findings that have one of these severities."""
        return Findings(finding for finding in self if finding.severity in severities)


def in_order(findings: list[Finding]) -> Findings:
    return Findings(sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity)))
