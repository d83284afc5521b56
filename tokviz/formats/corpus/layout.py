"""Find the separator and the header row of a CSV or TSV file, from its first lines."""

import contextlib
import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from tokviz.formats.corpus.columns import TEXT_NAMES, named

NUMBER = re.compile(r"[\d\s.,:/+%eET-]*\d[\d\s.,:/+%Z-]*")  # also dates, times and percentages

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\uffff"  # in a file with one column, a comma is part of the text
_TITLE_ROWS = 20
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*')
_MISSING = re.compile(r"\s*(?:#?n/?a|nan|null|none|unknown|missing|tbd|-)?\s*", re.IGNORECASE)
_NAME = re.compile(r"[\w.#()/%:-]*[\w#)%](?: [\w#()/%-]+){0,2}")


class Record(NamedTuple):
    """One row of a table. A quoted cell can span several lines."""

    first_line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]


@dataclass(frozen=True)
class Layout:
    """One way to read a table: the `csv` options, the first rows, and which row is the header."""

    dialect: dict[str, Any]
    """The options for `csv.reader`."""
    records: Sequence[Record]
    top: int
    """The index of the header in `records`, or of the first row if the table has no header."""

    @property
    def header(self) -> Record:
        return self.records[self.top]

    @property
    def body(self) -> Sequence[Record]:
        return self.records[self.top + 1 :]


def find_layout(
    sample: list[str], wanted: str | None, header_row: int | None, *, tabs: bool
) -> Layout | None:
    """Try each separator, and return the layout with the most likely header, or None for an empty file."""
    names = TEXT_NAMES if wanted is None else [wanted]
    separators = "\t" + _SEPARATORS if tabs else _SEPARATORS
    if sample and (hint := _EXCEL_HINT.fullmatch(sample[0])) and hint[1] != '"':
        separators, sample = hint[1], ["\n", *sample[1:]]

    def read(dialect: dict[str, Any]) -> Layout | None:
        records = _records(sample, dialect)
        if header_row:
            top = next((index for index, each in enumerate(records) if each.first_line == header_row), None)
            return None if top is None else Layout(dialect, records, top)
        return (
            Layout(dialect, records, 0 if header_row == 0 else _header_index(records, names))
            if records
            else None
        )

    def score(layout: Layout) -> tuple[bool, bool, int]:
        header = layout.header.cells
        fitting = sum(len(record.cells) == len(header) for record in layout.body)
        is_table = len(header) > 1 and 2 * fitting >= len(layout.body)
        return bool(named(header, names)), is_table, fitting

    best = max(filter(None, (read(_dialect(sample, each)) for each in separators)), key=score, default=None)
    if best is None:
        return None
    if len(best.header.cells) == 1:
        return read({"delimiter": _NO_SEPARATOR})
    # A space at the start of a cell is part of its text, unless the header is also typed as `id, text`.
    line, separator = sample[best.header.first_line - 1], best.dialect["delimiter"]
    is_spaced = line.count(f"{separator} ") >= len(best.header.cells) - 1
    return replace(best, dialect={**best.dialect, "skipinitialspace": is_spaced})


def looks_like_names(cells: Sequence[str]) -> bool:
    """Return whether all cells could be the names of columns: a few words each, and not numbers."""
    return all(len(cell) <= 60 and _NAME.fullmatch(cell) and not NUMBER.fullmatch(cell) for cell in cells)


def _dialect(sample: list[str], separator: str) -> dict[str, Any]:
    """Return the `csv.reader` options for a separator.

    Quoting is turned off for a TSV file with a cell such as `"Hi," she said`.
    """
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": True}
    if separator == "\t" and any("\t" in line for line in sample):
        try:
            list(csv.reader(sample, strict=True, **dialect))
        except csv.Error as error:
            if "end of data" not in str(error):  # that error only means that the sample ends inside a cell
                dialect["quoting"] = csv.QUOTE_NONE
    return dialect


def _records(sample: list[str], dialect: dict[str, Any]) -> list[Record]:
    records: list[Record] = []
    reader, end = csv.reader(sample, **dialect), 0
    with contextlib.suppress(csv.Error):  # the error is reported when the rows are read
        for cells in reader:
            start, end = end + 1, reader.line_num
            if any(map(str.strip, cells)):
                records.append(Record(start, end, cells))
    return records


def _header_index(records: list[Record], names: Sequence[str]) -> int:
    """Return the index of the header: the first row as wide as the table, unless that row is a title.

    A row of data can look like a header, so a later row needs more evidence than a familiar word.
    """
    width = Counter(len(record.cells) for record in reversed(records)).most_common(1)[0][0]
    rows = list(enumerate(records[:_TITLE_ROWS]))
    full = [index for index, row in rows if _is_full(row, width)]
    # A header may leave columns unnamed, and unquoted separators may make the rows wider than the header.
    naming = [index for index, row in rows if named(row.filled, names) and looks_like_names(row.filled)]
    first = full[0] if full else 0
    if naming and naming[0] < first and not _heads_numbers(records, first):
        return naming[0]
    if named(records[first].filled, names):
        return first
    for index in full[1:]:
        if index in naming and _is_set_apart(records, index, first):
            return index
        if not looks_like_names(records[first].filled) and _heads_numbers(records, index):
            return index
    return first


def _is_full(row: Record, width: int) -> bool:
    """Return whether a row has text in more than half of the table's columns.

    An empty first cell counts as filled, because pandas leaves that cell of the header empty.
    """
    return len(row.cells) >= width and len(row.filled) + (not row.cells[0].strip()) > width / 2


def _is_set_apart(records: list[Record], index: int, first: int) -> bool:
    """Return whether row `index` looks like the real header, and not like data below row `first`.

    The signs are an empty line before it, numbers below it, or a title directly above it.
    """
    follows_gap = records[index].first_line > records[index - 1].last_line + 1
    is_spaced_out = index + 1 < len(records) and records[index + 1].first_line > records[index].last_line + 1
    if (follows_gap and not is_spaced_out) or _heads_numbers(records, index):
        return True
    title = records[first].filled
    return index == first + 1 and len(title) == 1 and " " in title[0]


def _heads_numbers(records: list[Record], index: int) -> bool:
    """Return whether row `index` has only column names, and one of them is above a column of numbers."""
    below = [record.cells for record in records[index + 1 :]]
    return (
        bool(below)
        and looks_like_names(records[index].filled)
        and any(
            not _MISSING.fullmatch(name)
            and all(column < len(row) and NUMBER.fullmatch(row[column][:100]) for row in below)
            for column, name in enumerate(records[index].cells)
        )
    )
