"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from numbers import Number

# A spreadsheet runs a cell that starts with = + - or @, even after spaces, and hides a leading apostrophe.
_NEEDS_APOSTROPHE = re.compile(r"\s*[=+\-@＝＋－＠]|['\t\r\n]")
# Controls that would act on a terminal or end the file early, and halves of surrogate pairs.
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


def to_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """UTF-8 with the mark that Excel needs. A DataFrame's rows are `frame.itertuples(index=False)`.

    Text that a spreadsheet would take for a formula gets an apostrophe before it: `=1+1` becomes `'=1+1`.
    Control characters are spelt as escapes. Numbers stay numbers, and None is an empty cell.
    """
    out = io.StringIO()
    writer = csv.writer(
        out, quoting=csv.QUOTE_NONNUMERIC
    )  # quoted, so that ; in a text starts no cell either
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    return out.getvalue().encode("utf-8-sig")


def _cell(value: object) -> object:
    if isinstance(value, Number):
        return value if value == value else ""  # NaN is how pandas spells a missing number
    text = "" if value is None else str(value)
    text = _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    return f"'{text}" if _NEEDS_APOSTROPHE.match(text) else text
