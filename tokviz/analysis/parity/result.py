"""The results of a parity check."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from tokviz.analysis.diagnose.diagnosis import diagnose_reading
from tokviz.analysis.diff import diff
from tokviz.display import Displayable
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError, counted


def ids_or_none(tokenizer: Tokenizer, text: str) -> list[int] | None:
    """Return the ids of a text, or None if the tokenizer fails on it."""
    try:
        return tokenizer.encode(text).ids
    except TokvizError:
        return None


@dataclass(frozen=True, eq=False)
class Disagreement:
    """A text on which one runtime gives other ids than the first runtime. The cause is found on first use."""

    text: str
    first: Tokenizer = field(repr=False)
    other: Tokenizer = field(repr=False)

    @cached_property
    def first_ids(self) -> list[int] | None:
        return ids_or_none(self.first, self.text)

    @cached_property
    def ids(self) -> list[int] | None:
        return ids_or_none(self.other, self.text)

    @property
    def causes(self) -> tuple[str, ...]:
        """The names of the causes that `diagnose` finds, or else of the stages that make the difference."""
        return self._cause[0]

    @property
    def reason(self) -> str:
        """A sentence on what the other runtime does differently from the first."""
        return self._cause[1]

    @cached_property
    def _cause(self) -> tuple[tuple[str, ...], str]:
        if self.ids is None or self.first_ids is None:
            return (), f"{(self.other if self.ids is None else self.first).dialect.label} fails on this text."
        found = diagnose_reading(self.first, self.other, self.text).explanations
        ours, theirs = self.first.dialect.label, self.other.dialect.label
        if ours == theirs:
            ours, theirs = self.first.name, self.other.name
        if found and found[0].proven:
            sentences = " ".join(change.differs for change in found[0].changes)
            sentences = re.sub(r"[Tt]he other side", lambda _: theirs, sentences)
            return found[0].causes, re.sub(r"[Tt]his (file|side|tokenizer)", lambda _: ours, sentences)
        # Both pipelines are known, so swapping their stages can show where they differ.
        stages = blame.stages if (blame := diff(self.first, self.other, self.text).blame) else ()
        if not stages:
            return (), "No known cause explains the difference."
        names = " and ".join(stage.replace("pre_", "pre-").replace("_", " ") for stage in stages)
        return tuple(stages), f"With the {names} of {theirs}, {ours} gives the same ids."

    def to_dict(self) -> dict[str, Any]:
        fields = ("text", "ids", "first_ids", "causes", "reason")
        return {name: getattr(self, name) for name in fields}


@dataclass(frozen=True, eq=False)
class ParityRow:
    """One source as one runtime reads it, and how its ids compare with those of the first row."""

    source: str
    runtime: str
    #: The environment that was named for this row, if any.
    env: str | None = None
    #: None if the runtime could not read the source. `error` then says why.
    tokenizer: Tokenizer | None = field(default=None, repr=False)
    error: str | None = None
    #: How many texts get the same ids as in the first reading.
    agreeing: int = 0
    #: The shortest text that differs. If only special tokens or ids differ there, a text that is split
    #: differently follows.
    disagreements: tuple[Disagreement, ...] = ()

    @property
    def version(self) -> str | None:
        """The runtime's version: the transformers that was run, or the release that the engine follows."""
        return self.tokenizer.dialect.version if self.tokenizer else None

    @property
    def label(self) -> str:
        return self.tokenizer.dialect.label if self.tokenizer else self.runtime

    @property
    def same(self) -> bool | None:
        """Whether this row gives the first row's ids on every text. None if its tokenizer did not load."""
        return None if self.tokenizer is None else not self.disagreements

    @property
    def text(self) -> str | None:
        return self.disagreements[0].text if self.disagreements else None

    @property
    def causes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(cause for each in self.disagreements for cause in each.causes))

    def to_dict(self) -> dict[str, Any]:
        fields = ("source", "runtime", "version", "env", "same", "agreeing", "text", "causes", "error")
        examples = [each.to_dict() for each in self.disagreements]
        return {**{name: getattr(self, name) for name in fields}, "disagreements": examples}


@dataclass(frozen=True, eq=False)
class Parity(Displayable):
    """The result of `parity`: one row for each source and runtime, compared with the first row."""

    rows: tuple[ParityRow, ...]
    #: The number of texts that were tried.
    total: int

    @property
    def same(self) -> bool:
        """Whether every row whose tokenizer loaded gives the first row's ids."""
        return not any(row.disagreements for row in self.rows)

    @property
    def summary(self) -> str:
        first, *others = (row for row in self.rows if row.tokenizer)
        failed = [row.runtime for row in self.rows if not row.tokenizer]
        rest = f" Not compared: {', '.join(failed)}." if failed else ""
        if not others:
            return f"Only {first.label} read {first.source}, so there is nothing to compare.{rest}"
        if differing := sum(not row.same for row in others):
            subject = "1 reading gives" if differing == 1 else f"{differing} readings give"
            return f"{subject} other ids than {first.label}.{rest}"
        tried = counted(self.total, "text")
        subject = "Both" if len(others) == 1 else f"All {len(others) + 1}"
        return f"{subject} readings give the same ids on the {tried} tried.{rest}"

    def to_dict(self) -> dict[str, Any]:
        """Return the data that `tokviz parity --json` prints."""
        return {"same": self.same, "total": self.total, "rows": [row.to_dict() for row in self.rows]}
