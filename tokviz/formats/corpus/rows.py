"""What the corpus readers share: reporting bad rows, limiting line length, and choosing a column."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TextIO

from tokviz import limits
from tokviz.errors import LimitError, TokvizError, quote

#: The number of the line on which a row starts, and the text. A long text comes in parts with one number.
Row = tuple[int, str]

TEXT_NAMES = ("text", "sentence", "content", "document", "body", "review", "comment", "message", "prompt")
_REPORTED_ROWS = 5


class ColumnError(TokvizError):
    """It is not clear which column contains the text. `columns` are the candidates."""

    def __init__(self, message: str, columns: Sequence[str]) -> None:
        super().__init__(message)
        self.columns = tuple(columns)


@dataclass
class Log:
    """The columns and bad rows found so far in one pass over a file."""

    name: str
    wanted: str | None
    skip_bad_rows: bool
    unit: str = "line"
    column: str | None = None
    columns: Sequence[str] = ()
    bad: int = 0
    remarks: list[str] = field(default_factory=list)

    def place(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}"

    def bad_row(self, number: int, problem: str, remedy: str = "Correct it") -> None:
        if not self.skip_bad_rows:
            raise TokvizError(f"{self.place(number)}: {problem}. {remedy}, or choose to skip bad rows.")
        self.bad += 1
        if self.bad <= _REPORTED_ROWS:
            self.remarks.append(f"{self.place(number)} was skipped: {problem}.")

    def notices(self) -> tuple[str, ...]:
        more = [f"{self.name}: {self.bad:,} bad rows were skipped in all."] * (self.bad > _REPORTED_ROWS)
        return (*self.remarks, *more)

    def choose(self, columns: Sequence[str], with_text: Sequence[str]) -> str:
        """Return the requested column, or else the column with a usual name, or else the only text column."""
        self.columns = columns
        if self.wanted is not None:
            found = [c for c in columns if c == self.wanted] or named(columns, [self.wanted])
        else:
            found = named(columns, TEXT_NAMES[:1]) or named(with_text, TEXT_NAMES) or list(with_text)
        if len(found) != 1:
            raise ColumnError(self._no_column(columns, found), [*dict.fromkeys([*with_text, *columns])])
        self.column = found[0]
        return found[0]

    def _no_column(self, columns: Sequence[str], found: Sequence[str]) -> str:
        listed = f"Its columns are {quote(list(columns), width=200)}."
        if len(found) > len(set(found)):
            return f"{self.name} has several columns called {quote(found[0])}. Rename all but one."
        if self.wanted is None:
            return (
                f"It is not clear which column of {self.name} contains the text. {listed} Choose a column; "
                "if the file has no header, add one or choose the format text."
            )
        close = difflib.get_close_matches(self.wanted, columns, n=1)
        hint = f"Did you mean {quote(close[0])}?" if close else "Choose one of them."
        return f"{self.name} has no column {quote(self.wanted)}. {listed} {hint}"


def named(columns: Sequence[str], names: Sequence[str]) -> list[str]:
    """Return the columns that have one of these names, in any case."""
    folded = {name.strip().casefold() for name in names}
    return [column for column in columns if column.strip().casefold() in folded]


def bounded_lines(stream: TextIO, log: Log) -> Iterator[str]:
    """Yield whole lines. Raise LimitError for a line that is too long to parse in memory."""
    limit = limits.MAX_CORPUS_RECORD_CHARS
    for number, line in enumerate(iter(partial(stream.readline, limit + 1), ""), 1):
        if len(line) > limit:
            raise LimitError(
                f"{log.place(number)} is longer than the limit of {limit:,} characters for a record. "
                "Split it, or save its text as a text file, whose lines may have any length."
            )
        yield line
