"""The results of running a golden file."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Literal

from tokviz.display import Displayable
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import counted

#: Ids without a text cannot be compared with an encoding. They get "decoded", which is not a pass.
Status = Literal["pass", "fail", "decoded"]
UNEXPLAINED = "no cause found"


@dataclass(frozen=True)
class CaseResult:
    """The result for one list of ids."""

    number: int
    key: str
    status: Status
    #: What was encoded: None if the file has no text, and a tuple for pre-split words.
    text: str | tuple[str, ...] | None
    pair: str | tuple[str, ...] | None
    add_special_tokens: bool
    ids: tuple[int, ...] = field(repr=False)
    #: The causes of a failure. Encoding with these causes applied gives exactly `ids`.
    causes: tuple[str, ...] = ()
    #: What failed. For ids without a text, the decoded text.
    message: str = ""

    @property
    def matches(self) -> bool:
        return self.status == "pass"

    @property
    def group(self) -> str:
        """The heading under which the case is listed: its status, or the causes of its failure."""
        return self.status if self.status != "fail" else " + ".join(self.causes) or UNEXPLAINED


@dataclass(frozen=True, eq=False)
class Verification(Displayable):
    """The results for all the cases of a golden file."""

    tokenizer: Tokenizer = field(repr=False)
    cases: tuple[CaseResult, ...] = field(repr=False)
    #: Sentences about what was inferred, and about what was not checked.
    notes: tuple[str, ...]

    @property
    def total(self) -> int:
        return len(self.cases)

    @property
    def matched(self) -> int:
        """The number of cases in which the ids and all other fields match."""
        return sum(case.matches for case in self.cases)

    @property
    def failed(self) -> int:
        return sum(case.status == "fail" for case in self.cases)

    @property
    def explained(self) -> int:
        """The number of failures that have a cause."""
        return sum(bool(case.causes) for case in self.cases)

    @property
    def causes(self) -> tuple[str, ...]:
        """The smallest set of causes for all the failures that are explained, the most common first."""
        return tuple(
            cause for cause, _ in Counter(c for case in self.cases for c in case.causes).most_common()
        )

    @property
    def groups(self) -> dict[str, int]:
        """The number of failures for each cause, the most common first."""
        return dict(Counter(case.group for case in self.cases if case.status == "fail").most_common())

    @property
    def summary(self) -> str:
        if all(case.text is None for case in self.cases):
            found = f"{self.failed:,} cannot be right" if self.failed else "none conflicts with the tokenizer"
            return f"{counted(self.total, 'id list')} without texts, decoded: {found}."
        explained = (
            f" {self.explained:,} of {counted(self.failed, 'failure')} explained." if self.failed else ""
        )
        causes = f" Cause{'s' * (len(self.causes) > 1)}: {', '.join(self.causes)}." if self.causes else ""
        verb = "matches" if self.total == 1 else "match"
        return f"{self.matched:,} of {counted(self.total, 'id list')} {verb}.{explained}{causes}"

    def to_dict(self) -> dict[str, Any]:
        counts = {
            name: getattr(self, name)
            for name in ("total", "matched", "failed", "explained", "causes", "groups", "notes")
        }
        return counts | {"cases": [vars(case) for case in self.cases]}

    def __repr__(self) -> str:
        return f"<Verification: {self.summary}>"
