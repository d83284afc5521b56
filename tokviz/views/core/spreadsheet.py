"""Writes CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from numbers import Number

#: Shown wherever a CSV file is offered.
CSV_NOTE = (
    "A cell that starts with =, +, -, @, an apostrophe, a tab or a line break gets an apostrophe in front, "
    "so that spreadsheets do not run it as a formula. Remove one leading apostrophe to get the text."
)

# A spreadsheet runs a cell that starts with = + - or @, even after spaces, and hides a leading apostrophe.
_NEEDS_APOSTROPHE = re.compile(r"\s*[=+\-@＝＋－＠]|['\t\r\n]")
# Control characters, which could affect a terminal or end the file early, and lone surrogates.
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


def to_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """Return a CSV file in UTF-8, with the BOM that Excel needs.

    Text that a spreadsheet would run as a formula gets a leading apostrophe: `=1+1` becomes `'=1+1`. Control
    characters are written as escapes. Numbers stay numbers, and None is an empty cell.
    """
    out = io.StringIO()
    # All text is quoted, because some spreadsheets also start a new cell at a semicolon.
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    return out.getvalue().encode("utf-8-sig")


def _cell(value: object) -> object:
    if isinstance(value, Number):
        return value if value == value else ""  # pandas represents a missing number as NaN.
    text = "" if value is None else str(value)
    text = _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    return f"'{text}" if _NEEDS_APOSTROPHE.match(text) else text
