"""Choose the column of a table that contains the text."""

import difflib
import re
from collections.abc import Mapping, Sequence

from tokviz.errors import TokvizError, quote

TEXT_NAMES = ("text", "sentence", "content", "document", "body", "review", "comment", "message", "prompt")

_SHORT_TEXT_NAMES = ("question", "answer", "response", "reply", "title", "summary", "query", "translation")
_ID_NAME = re.compile(r"(?i:(?:.*[\W_])?(?:id|uuid|guid|key|hash|url|index))|.*[a-z]I[Dd]")
_PROSE_CHARS = 15

#: The first values of each column that contains strings. The values may be unknown.
Samples = Mapping[str, Sequence[str]]


class ColumnError(TokvizError):
    """The error for a table in which no single column is clearly the text. `columns` are the candidates."""

    def __init__(self, message: str, columns: Sequence[str]) -> None:
        super().__init__(message)
        self.columns = tuple(columns)


def named(columns: Sequence[str], names: Sequence[str]) -> list[str]:
    """Return the columns that have one of these names, ignoring case."""
    folded = {name.strip().casefold() for name in names}
    return [column for column in columns if column.strip().casefold() in folded]


def choose_column(file: str, wanted: str | None, columns: Sequence[str], samples: Samples) -> str:
    """Return the `wanted` column, or else the only likely column. Raise ColumnError if there is none."""
    if wanted is None:
        found = named(columns, ["text"]) or _likely_columns(samples)
    else:
        found = [column for column in columns if column == wanted] or named(columns, [wanted])
    if len(found) != 1:
        raise ColumnError(_problem(file, wanted, columns, found), [*dict.fromkeys([*samples, *columns])])
    return found[0]


def _likely_columns(samples: Samples) -> list[str]:
    """Return the columns that may be the text, judged by their names and by their first values."""
    names = [name for name in samples if not _ID_NAME.fullmatch(name)]
    prose = [name for name in names if _is_prose(samples[name])]
    by_name = named(names, TEXT_NAMES) or [
        name for name in names if "text" in re.split(r"[\W_]", name.lower())
    ]
    if by_name and prose:
        # A column called "review" may contain only "yes" and "no".
        return [name for name in by_name if name in prose] or by_name + prose
    others = [name for name in names if name not in prose]
    are_labels = all(_is_label(samples[name]) for name in others) and not named(others, _SHORT_TEXT_NAMES)
    return by_name or (prose if prose and are_labels else names)


def _is_prose(values: Sequence[str]) -> bool:
    """Return whether most values look like sentences: three or more words, or a long non-ASCII text."""
    count = sum(
        value.count(" ") >= 2 or (len(value) > _PROSE_CHARS and not value.isascii()) for value in values
    )
    return 2 * count > len(values)


def _is_label(values: Sequence[str]) -> bool:
    return all(value.count(" ") < 2 and not value.endswith(("?", "!")) for value in values)


def _problem(file: str, wanted: str | None, columns: Sequence[str], found: Sequence[str]) -> str:
    listed = f"Its columns are {quote(list(columns), width=200)}."
    if len(found) > len(set(found)):
        return f"{file} has several columns called {quote(found[0])}. Rename all but one."
    if wanted is None:
        return f"It is not clear which column of {file} contains the text. {listed} Choose a column."
    close = difflib.get_close_matches(wanted, columns, n=1)
    hint = f"Did you mean {quote(close[0])}?" if close else "Choose one of them."
    return f"{file} has no column {quote(wanted)}. {listed} {hint}"
