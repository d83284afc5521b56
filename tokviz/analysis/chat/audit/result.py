"""The results of an audit, which renders a whole dataset of conversations and counts the findings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tokviz.analysis.check.findings import Severity
from tokviz.formats.chat.conversation import Conversation


@dataclass(frozen=True)
class Example:
    """One row of the dataset that has a finding. Pass its `conversation` to `tokviz.chat` to see it."""

    corpus: str
    #: The line on which the row starts. In a JSON array or a Parquet file, the row's number.
    line: int
    conversation: Conversation = field(repr=False)


@dataclass(frozen=True)
class RowGroup:
    """The rows that have one finding, or that the template rejects for one reason."""

    #: The finding's code, or "rejected".
    code: str
    severity: Severity
    #: What the code means, or the template's error.
    message: str
    rows: int
    #: The first few rows.
    examples: tuple[Example, ...]

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"examples": [{"corpus": e.corpus, "line": e.line} for e in self.examples]}


@dataclass(frozen=True)
class Audit:
    """The results of rendering a dataset with a chat template: trained tokens and findings.

    A row that the template rejects is counted only in `rejected`.
    """

    #: The name of the template, as in `Template.name`.
    template: str
    mask_inferred: bool
    trained_tokens: int
    findings: tuple[RowGroup, ...]
    rejected: tuple[RowGroup, ...]
    #: How many rows have their first trained token at each position, and their last end-of-turn token.
    answer_starts: Mapping[int, int] = field(repr=False)
    answer_ends: Mapping[int, int] = field(repr=False)

    @property
    def rejected_rows(self) -> int:
        return sum(group.rows for group in self.rejected)

    def rows_losing_answer(self, max_length: int) -> int:
        """Return how many rows would lose all their trained tokens, if truncated on the right."""
        return sum(rows for position, rows in self.answer_starts.items() if position >= max_length)

    def rows_losing_eos(self, max_length: int) -> int:
        """Return how many rows would lose the end token of their last answer, if truncated on the right."""
        return sum(rows for position, rows in self.answer_ends.items() if position >= max_length)

    def to_dict(self, *, max_length: int) -> dict[str, Any]:
        return {
            "template": self.template,
            "mask_inferred": self.mask_inferred,
            "rows_losing_answer": self.rows_losing_answer(max_length),
            "rows_losing_eos": self.rows_losing_eos(max_length),
            "findings": [group.to_dict() for group in self.findings],
            "rejected_rows": self.rejected_rows,
            "rejected": [group.to_dict() for group in self.rejected],
        }
