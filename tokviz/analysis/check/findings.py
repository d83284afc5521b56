"""What a check reports."""

from dataclasses import dataclass, field
from typing import Literal

from tokviz.display import Displayable
from tokviz.formats.json.patch import Edit

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


@dataclass(frozen=True)
class Fix:
    description: str
    edits: tuple[Edit, ...] = field(default=(), repr=False)
    #: Some text gets other ids than the file gave or stated.
    changes_ids: bool = False
    drops_data: bool = False
    #: The author may have meant something else.
    guesses: bool = False
    #: `repair` applies it only when its code is named. That goes for the fix of every note.
    optional: bool = False

    @property
    def caveats(self) -> tuple[str, ...]:
        flags = {"changes ids": self.changes_ids, "drops data": self.drops_data, "is a guess": self.guesses}
        return tuple(words for words, is_set in flags.items() if is_set)

    def diff(self, *, limit: int | None = None) -> list[str]:
        """The values before (`-`) and after (`+`), for the first `limit` places."""
        lines = [line for edit in self.edits[:limit] for line in edit.diff()]
        hidden = len(self.edits) - len(self.edits[:limit])
        return [*lines, f"… and {hidden:,} more"] if hidden else lines


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    #: The place in the file as it was given; empty for the file as a whole.
    path: str
    #: What is wrong, and what that does.
    message: str
    effect: str
    #: A text that shows the effect, and the second text if it takes a pair.
    text: str | None = None
    pair: str | None = None
    fix: Fix | None = None
    #: How often it occurs. The other fields describe the first time, but the fix covers all.
    count: int = 1
    #: The codes of the errors that were taken as fixed in order to get this far.
    assumes: tuple[str, ...] = ()

    def __str__(self) -> str:
        times = f" (×{self.count:,})" if self.count > 1 else ""
        return f"{self.severity} {self.code} at {self.path or 'the file'}{times}: {self.message}"


class Findings(tuple[Finding, ...], Displayable):
    """Errors first, then warnings, then notes."""

    __slots__ = ()

    def of(self, *severities: Severity) -> "Findings":
        return Findings(finding for finding in self if finding.severity in severities)


def in_order(findings: list[Finding]) -> Findings:
    return Findings(sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity)))
