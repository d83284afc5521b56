"""What the corpus readers share: the log of one pass over a file, and a limit on the length of lines."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TextIO

from tokviz import limits
from tokviz.errors import LimitError, TokvizError, quote
from tokviz.formats.chat.detection import record_messages
from tokviz.formats.corpus.columns import Samples, choose_column

#: The number of the line on which a row starts, and the text. A long text comes in parts with one number.
Row = tuple[int, str]

SURROGATE = re.compile("[\ud800-\udfff]")  # a byte that could not be decoded, or half of a character

_REPORTED_ROWS = 5


@dataclass
class Log:
    """The options of one pass over a corpus file, and what the pass found: layout, bad rows and notices."""

    name: str
    wanted: str | None
    skip_bad_rows: bool
    format: str = ""
    encoding: str = "UTF-8"
    unit: str = "line"
    column: str | None = None
    columns: Sequence[str] = ()
    #: The position of `column` among the cells of a table.
    column_index: int | None = None
    #: The line of a table's header, or 0 if the table has none.
    header_row: int | None = None
    #: The line and the cells of a table's first rows, for a preview. Title rows and the header are included.
    first_rows: Sequence[tuple[int, Sequence[str]]] = ()
    bad: int = 0
    remarks: dict[str, str] = field(default_factory=dict)

    def place(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}"

    def remark(self, topic: str, message: str) -> None:
        """Add a notice for the user, unless the log already has one on this topic."""
        self.remarks.setdefault(topic, message)

    def bad_row(self, number: int, problem: str, remedy: str = "Correct it") -> None:
        if not self.skip_bad_rows:
            raise TokvizError(f"{self.place(number)}: {problem}. {remedy}, or choose to skip bad rows.")
        self.bad += 1
        if self.bad <= _REPORTED_ROWS:
            self.remark(f"bad row {self.bad}", f"{self.place(number)} was skipped: {problem}.")

    def notices(self) -> tuple[str, ...]:
        more = [f"{self.name}: {self.bad:,} bad rows were skipped in all."] * (self.bad > _REPORTED_ROWS)
        return (*self.remarks.values(), *more)

    def surrogate_problem(self, surrogate: str) -> tuple[str, str]:
        """Return the problem that a surrogate shows (a bad byte, or half a character), and its remedy."""
        if not "\udc80" <= surrogate <= "\udcff":
            return f"U+{ord(surrogate):04X} is half of a character", "Remove it"
        remedy = "Choose the file's encoding (Excel often uses cp1252) or save the file as UTF-8"
        return f"byte 0x{ord(surrogate) - 0xDC00:02X} is not {self.encoding}", remedy

    def check_names(self, columns: Sequence[str]) -> None:
        """Raise TokvizError if a column's name could not be decoded."""
        if surrogate := SURROGATE.search("".join(columns)):
            problem, remedy = self.surrogate_problem(surrogate[0])
            raise TokvizError(f"{self.name}, in the names of the columns: {problem}. {remedy}.")

    def choose(self, columns: Sequence[str], samples: Samples) -> str:
        """Return the column to read, and leave a notice if the column is a guess."""
        self.check_names(columns)
        self.columns = columns
        self.column = column = choose_column(self.name, self.wanted, columns, samples)
        if self.wanted is None and column.lower() != "text":
            header = f", whose header is on line {self.header_row}" if self.header_row else ""
            self.remark(
                "column", f"{self.name}: The texts were taken from the column {quote(column)}{header}."
            )
        return column

    def conversation_text(self, number: int, record: object) -> str:
        """Return the text that is measured for a conversation, or no text if the record is a bad row."""
        if (messages := record_messages(record)) is None:
            self.bad_row(number, f"{quote(record)} is not a conversation in which each message has a role")
            return ""
        self.remark(
            "conversations",
            f"{self.name} contains conversations. Each was measured as one text: its messages, joined by "
            "line breaks. Roles, tool calls and the tokens of a chat template are not counted.",
        )
        return "\n".join(message.text for message in messages if message.text)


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
