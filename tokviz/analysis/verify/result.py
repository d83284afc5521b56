"""What running a golden file reports."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

from tokviz.display import Displayable
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import counted

#: A list without a text can only be decoded, and checked against its twin: "decoded" is no pass.
Status = Literal["pass", "fail", "decoded"]
UNEXPLAINED = "no cause found"


@dataclass(frozen=True)
class CaseResult:
    """One list of ids."""

    number: int
    key: str
    status: Status
    #: What was encoded: None if the file has no text, and a tuple for pre-split words.
    text: str | tuple[str, ...] | None
    pair: str | tuple[str, ...] | None
    add_special_tokens: bool
    ids: tuple[int, ...] = field(repr=False)
    #: The best explanation of a failure, whose replay gives these very ids.
    causes: tuple[str, ...] = ()
    #: What failed or, for a list without a text, what it decodes to.
    message: str = ""

    @property
    def matches(self) -> bool:
        return self.status == "pass"

    @property
    def group(self) -> str:
        return self.status if self.status != "fail" else " + ".join(self.causes) or UNEXPLAINED


@dataclass(frozen=True, eq=False)
class Verification(Displayable):
    tokenizer: Tokenizer = field(repr=False)
    cases: tuple[CaseResult, ...] = field(repr=False)
    #: What had to be worked out or was left aside, in sentences.
    notes: tuple[str, ...]

    @property
    def total(self) -> int:
        return len(self.cases)

    @property
    def matched(self) -> int:
        """The lists whose ids, and all other fields, are the tokenizer's."""
        return sum(case.matches for case in self.cases)

    @property
    def failed(self) -> int:
        return sum(case.status == "fail" for case in self.cases)

    @property
    def explained(self) -> int:
        """The failures that have a cause."""
        return sum(bool(case.causes) for case in self.cases)

    @property
    def groups(self) -> dict[str, int]:
        """The number of failures by cause, the commonest first."""
        return dict(Counter(case.group for case in self.cases if case.status == "fail").most_common())

    @property
    def summary(self) -> str:
        if all(case.text is None for case in self.cases):
            found = (
                f"{self.failed:,} cannot be right" if self.failed else "none is at odds with the tokenizer"
            )
            return f"{counted(self.total, 'id list')} without texts, decoded: {found}."
        explained = (
            f" {self.explained:,} of {counted(self.failed, 'failure')} explained." if self.failed else ""
        )
        return f"{self.matched:,} of {counted(self.total, 'id list')} match.{explained}"

    def to_dict(self) -> dict[str, Any]:
        counts = {
            name: getattr(self, name)
            for name in ("total", "matched", "failed", "explained", "groups", "notes")
        }
        return counts | {"cases": [vars(case) for case in self.cases]}

    def __repr__(self) -> str:
        return f"<Verification: {self.summary}>"
