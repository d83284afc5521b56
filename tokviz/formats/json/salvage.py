"""Find the JSON in a text that was copied from a web page, with a title, table bars or a second copy."""

import itertools
import json
import re
from dataclasses import dataclass
from typing import Any, NoReturn

from tokviz.errors import TokvizError, counted
from tokviz.formats.json.strict import DECODER, first_line, line_and_column

_TABLE_RULE = re.compile(r"^[ \t]*\|[ \t:|]*--[ \t:|-]*$", re.MULTILINE)
# A row may have a line number in its first cell.
_TABLE_ROW = re.compile(r"^(?P<bars>[ \t]*\|(?:[ \t\d]*\|(?=.*\|))?)(?P<cell>.*)\|[ \t]*$", re.MULTILINE)
_OPENING = re.compile(r'^(?:[ \t]*[\[{]|[^\n"\[{]*\{(?=\s*"))', re.MULTILINE)
_OPENING_ON_SAME_LINE = re.compile(r"[ \t]*\{")
# Lines such as `[Download](…)`, `[1] a footnote` and `{title}` start with a bracket too.
_PROSE = re.compile(r'\[[^\n"\[\]{]*\][ \t]*[^\s,\]]|[\[{][^\W\d][^\n"\]}]*[\]}]')
_MEMBER = re.compile(r'^[ \t]*"[^"\n]*"[ \t]*:', re.MULTILINE)
_CONTINUATION = re.compile(r'\s*(?:[,\]}]|"[^"\n]*"\s*:)')


@dataclass(frozen=True)
class Found:
    """A JSON value and its span in the text."""

    value: Any
    start: int
    end: int


def blank_page_markup(text: str) -> tuple[str, tuple[str, ...]]:
    """Return a text that was copied from a web page without its table bars and no-break indents.

    The remaining text keeps its line and column numbers. The second result has notices on what was removed.
    """
    notices = []
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    text, rows = _TABLE_ROW.subn(_table_cell, _TABLE_RULE.sub("", text))
    if rows:
        notices.append(f"Skipped the table bars around {counted(rows, 'line')}.")
    text, indents = re.subn(r"(?m)^ *\xa0[ \xa0]*", lambda indent: " " * len(indent[0]), text)
    if indents:
        notices.append(f"Skipped the no-break spaces that indent {counted(indents, 'line')}.")
    return text, tuple(notices)


def _table_cell(row: re.Match[str]) -> str:
    # Markdown writes a bar inside a cell as \|, which is not an escape in JSON.
    cell = re.sub(r"\\(.)", lambda escape: "|" if escape[1] == "|" else escape[0], row["cell"])
    return " " * len(row["bars"]) + cell


def extract(text: str, name: str, *, lines: bool) -> tuple[Found, tuple[str, ...]]:
    """Return the JSON in the text, and a notice for the lines skipped before it and after it."""
    values, has_partial_copy = _outermost_values(text, name)
    found = _json_lines(values, text) if lines and len(values) > 1 else _only_value(values, text, name)
    notices = []
    if before := text[: found.start].strip():
        notices.append(f"Skipped {_line_count(before)} before the JSON, starting with {first_line(before)}.")
    if after := text[found.end :].strip():
        what = ": a second copy" if found.end < values[-1].end else f", starting with {first_line(after)}"
        what = ": a cut-off second copy" if has_partial_copy else what
        notices.append(f"Skipped {_line_count(after)} after the JSON{what}.")
    return found, tuple(notices)


def _json_lines(values: list[Found], text: str) -> Found:
    for previous, following in itertools.pairwise(values):
        if between := text[previous.end : following.start].lstrip():  # to skip it would lose a record
            raise json.JSONDecodeError("Expecting value", text, following.start - len(between))
    return Found([each.value for each in values], values[0].start, values[-1].end)


def _only_value(values: list[Found], text: str, name: str) -> Found:
    first = values[0]
    if other := next((each for each in values[1:] if each.value != first.value), None):
        raise TokvizError(
            f"{name} contains {len(values)} JSON values: one at {line_and_column(text, first.start)} and a "
            f"different one at {line_and_column(text, other.start)}. Keep only the one that you want."
        )
    return first


def _outermost_values(text: str, name: str) -> tuple[list[Found], bool]:
    """Return the outermost JSON values, and whether a truncated copy of the first value follows them.

    A broken value is an error. Searching inside it would return a fragment as if it were the whole file.
    """
    found: list[Found] = []
    position = 0
    while opening := (found and _OPENING_ON_SAME_LINE.match(text, position)) or _OPENING.search(
        text, position
    ):
        start = position = opening.end() - 1
        if _PROSE.match(text, start):
            position += 1
            continue
        if not found and (member := _MEMBER.search(text, 0, start)):
            _refuse_fragment(text, member.start(), name)
        try:
            value, position = DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            if len(found) == 1 and _is_prefix(text[start : error.pos], text[found[0].start : found[0].end]):
                return found, True
            raise
        if _CONTINUATION.match(text, position):
            _refuse_fragment(text, position, name)
        found.append(Found(value, start, position))
    return found or [_whole_text(text, name)], False


def _whole_text(text: str, name: str) -> Found:
    if member := _MEMBER.search(text):
        _refuse_fragment(text, member.start(), name)
    if not text.lstrip().startswith(("{", "[")):
        raise TokvizError(f"{name} contains no JSON: it starts with {first_line(text.strip())}.")
    return Found(DECODER.decode(text), 0, len(text))


def _is_prefix(part: str, whole: str) -> bool:
    """Return whether `whole` starts with `part`, apart from whitespace and the last line of `part`."""
    part = part.rpartition("\n")[0] or part  # the last line may be a footer, such as "Show more"
    return "".join(whole.split()).startswith("".join(part.split()))


def _refuse_fragment(text: str, position: int, name: str) -> NoReturn:
    raise TokvizError(
        f"{name}, {line_and_column(text, position)}: this is outside the outermost brackets, so the start "
        "of the JSON is missing or a bracket closes too early. Copy the whole file again."
    )


def _line_count(text: str) -> str:
    return counted(text.count("\n") + 1, "line")
