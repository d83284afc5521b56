"""JSON as people save it: in any Unicode encoding, or copied from a page with other lines around it."""

import contextlib
import gc
import itertools
import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn

from tokviz import limits
from tokviz.errors import LimitError, TokvizError, counted, quote
from tokviz.formats.sources.files import check_size

_TABLE_RULE = re.compile(r"^[ \t]*\|[ \t:|]*--[ \t:|-]*$", re.MULTILINE)
_TABLE_ROW = re.compile(r"^([ \t]*\|(?:[ \t\d]*\|(?=.*\|))?)(.*)\|[ \t]*$", re.MULTILINE)
_OPENING = re.compile(r'^(?:[ \t]*[\[{]|[^\n"\[{]*\{(?=\s*"))', re.MULTILINE)
_ADJOINING = re.compile(r"[ \t]*\{")
# Lines such as `[Download](…)`, `[1] a footnote` and `{title}` open with a bracket too.
_PROSE = re.compile(r'\[[^\n"\[\]{]*\][ \t]*[^\s,\]]|[\[{][^\W\d][^\n"\]}]*[\]}]')
_MEMBER = re.compile(r'^[ \t]*"[^"\n]*"[ \t]*:', re.MULTILINE)
_CONTINUATION = re.compile(r'\s*(?:[,\]}]|"[^"\n]*"\s*:)')
_LEXEME = re.compile(r'"(?:[^"\\]++|\\.)*+"|NaN|-?Infinity|-?\d[\d.eE+-]*')
_ESCAPE = re.compile(r"\\(?:ud[89ab]..\\ud[c-f]..|(ud[89a-f]..)|.)", re.IGNORECASE)
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")


class JsonSyntaxError(TokvizError):
    """The text is not JSON."""


@dataclass(frozen=True)
class ParsedJson:
    value: Any = field(repr=False)
    notices: tuple[str, ...]
    text: str = field(repr=False)
    """The JSON that was parsed, without what was skipped."""


@dataclass(frozen=True)
class _Found:
    value: Any
    start: int
    end: int


def parse_json(data: bytes, *, name: str, lines: bool = False) -> ParsedJson:
    """Parse as strictly as `tokenizers` does, but skip what surrounds the JSON, and say so.

    With `lines`, several values in a row (JSON Lines) give a list of them.
    """
    check_size(len(data), name=name)
    text, notices = decode_text(data, name)
    try:
        with _gc_paused():
            try:
                parsed = ParsedJson(_DECODER.decode(text), notices, text)
            except json.JSONDecodeError:
                text, unwrapped = _unwrap(text)
                parsed = _extract(text, name, notices + unwrapped, lines)
            _check_depth(parsed.value)
    except json.JSONDecodeError as error:
        raise _syntax_error(error, name) from None
    except RecursionError:
        raise LimitError(
            f"{name} nests lists and objects deeper than the limit of {limits.MAX_JSON_DEPTH} levels. "
            "Flatten it."
        ) from None
    except ValueError:
        _refuse_numbers(text, 0, len(text), name)
        raise JsonSyntaxError(f"{name} holds NaN, Infinity or too large a number. Replace it.") from None
    _check_literals(parsed.text, text, name)
    return parsed


def decode_text(data: bytes, name: str) -> tuple[str, tuple[str, ...]]:
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        if error.end >= len(error.object) and error.start > 0:
            raise JsonSyntaxError(f"{name} is cut off inside a character. Download it again.") from None
        line = error.object.count(b"\n", 0, error.start) + 1
        raise JsonSyntaxError(
            f"{name}, line {line}: byte 0x{error.object[error.start]:02X} is not valid "
            f"{error.encoding.upper()}. Save the file as UTF-8."
        ) from None
    if not text or text.isspace():
        raise JsonSyntaxError(f"{name} is empty. Download or copy it again.")
    if encoding == "utf-8-sig":
        return text, ("Skipped a byte order mark (BOM) at the start.",)
    return text, () if encoding == "utf-8" else (f"Read the file as {encoding.upper()}, not UTF-8.",)


def _finite(literal: str) -> float:
    number = float(literal)
    if not math.isfinite(number):
        raise ValueError(literal)
    return number


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


@contextlib.contextmanager
def _gc_paused() -> Iterator[None]:
    """A vocabulary is up to a million new objects and no garbage: collecting would triple the time."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _check_depth(value: Any) -> None:
    """Refuse what would overflow the stack of later code. `get_referents` walks a whole level in C."""
    level = [value]
    for _ in range(limits.MAX_JSON_DEPTH + 1):
        if not (level := gc.get_referents(*level)):
            return
    raise RecursionError


def _check_literals(body: str, text: str, name: str) -> None:
    """Python's parser takes half a surrogate pair and a 400-digit integer. The library's does not."""
    if re.search(r"\\u[dD][89a-fA-F]", body):
        for escape in _ESCAPE.finditer(body):
            if escape[1]:
                place = _place(text, text.find(body) + escape.start())
                raise JsonSyntaxError(
                    f"{name}, {place}: {escape[0]} is half of a surrogate pair, not a character. "
                    "Add the other half or remove it."
                )
    if b"0" * 309 in body.encode().translate(_DIGITS_TO_ZERO):
        start = text.find(body)
        _refuse_numbers(text, start, start + len(body), name)


def _refuse_numbers(text: str, start: int, end: int, name: str) -> None:
    for lexeme in _LEXEME.finditer(text, start, end):
        with contextlib.suppress(ValueError):  # a string, or a date in a line around the JSON
            if not math.isfinite(float(lexeme[0])):
                raise JsonSyntaxError(
                    f"{name}, {_place(text, lexeme.start())}: {quote(lexeme[0], width=24)} is not a number "
                    "that JSON can hold. Write a finite one, such as -1e30."
                ) from None


def _unwrap(text: str) -> tuple[str, tuple[str, ...]]:
    """Blank what a web page adds to every line, so that lines and columns stay where they were."""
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
    # Markdown writes a bar inside a cell as \|, which JSON never does.
    cell = re.sub(r"\\(.)", lambda escape: "|" if escape[1] == "|" else escape[0], row[2])
    return " " * len(row[1]) + cell


def _extract(text: str, name: str, notices: tuple[str, ...], lines: bool) -> ParsedJson:
    found, cut_off = _find_values(text, name)
    first, last = found[0], found[-1]
    if lines and len(found) > 1:
        for one, following in itertools.pairwise(found):
            if between := text[one.end : following.start].lstrip():  # skipping it would lose a record
                raise json.JSONDecodeError("Expecting value", text, following.start - len(between))
        value, end = [each.value for each in found], last.end
    elif other := next((each for each in found[1:] if each.value != first.value), None):
        raise JsonSyntaxError(
            f"{name} holds {len(found)} JSON values: one at {_place(text, first.start)} and a different "
            f"one at {_place(text, other.start)}. Keep only the one that you want."
        )
    else:
        value, end = first.value, first.end
    if before := text[: first.start].strip():
        notices += (f"Skipped {_describe(before)} before the JSON, starting with {_first_line(before)}.",)
    if after := text[end:].strip():
        copy = "a cut-off second copy" if cut_off else "a second copy" if end < last.end else None
        what = f": {copy}" if copy else f", starting with {_first_line(after)}"
        notices += (f"Skipped {_describe(after)} after the JSON{what}.",)
    return ParsedJson(value, notices, text[first.start : end])


def _find_values(text: str, name: str) -> tuple[list[_Found], bool]:
    """The outermost values, and whether a cut-off copy follows. A broken value is never searched inside."""
    found: list[_Found] = []
    position = 0
    while opening := (found and _ADJOINING.match(text, position)) or _OPENING.search(text, position):
        start = position = opening.end() - 1
        if _PROSE.match(text, start):
            position += 1
            continue
        if not found and (member := _MEMBER.search(text, 0, start)):
            _refuse_fragment(text, member.start(), name)
        try:
            value, position = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            if len(found) == 1 and _repeats(text[found[0].start : found[0].end], text[start : error.pos]):
                return found, True
            raise
        if _CONTINUATION.match(text, position):
            _refuse_fragment(text, position, name)
        found.append(_Found(value, start, position))
    if not found:
        if member := _MEMBER.search(text):
            _refuse_fragment(text, member.start(), name)
        if not text.lstrip().startswith(("{", "[")):
            raise JsonSyntaxError(f"{name} holds no JSON: it starts with {_first_line(text.strip())}.")
        return [_Found(_DECODER.decode(text), 0, len(text))], False
    return found, False


def _repeats(whole: str, part: str) -> bool:
    # The last line before the error may be a footer, or the mark of a shortened copy.
    part = part.rpartition("\n")[0] or part
    return "".join(whole.split()).startswith("".join(part.split()))


def _refuse_fragment(text: str, position: int, name: str) -> NoReturn:
    raise JsonSyntaxError(
        f"{name}, {_place(text, position)}: this is outside the outermost brackets, so the start of the "
        "JSON is missing or a bracket closes too early. Copy the whole file again."
    )


def _syntax_error(error: json.JSONDecodeError, name: str) -> JsonSyntaxError:
    text, position = error.doc, error.pos
    rest = text[position:].strip()
    unfinished = re.fullmatch(r"-|[.eE][+-]?|t(ru?)?|f(a(ls?)?)?|n(ul?)?|\\?u[0-9a-fA-F]{0,4}|```", rest)
    if not rest or unfinished or error.msg.startswith("Unterminated string"):
        return JsonSyntaxError(
            f"{name} is cut off: it ends at {_place(text, len(text.rstrip()))}, before its JSON is complete. "
            "Download or copy the whole file again."
        )
    problem = error.msg.removesuffix(" at").partition(" (")[0]
    hint = "Correct it there, or download the file again."
    if rest[0] in "]}" and text[:position].rstrip().endswith(","):
        hint = "Remove the comma before it."
    elif rest[0] in "'“”":
        hint = 'JSON takes only straight double quotes (").'
    elif rest.startswith(("...", "…")):
        hint = "This copy was shortened: download the whole file."
    return JsonSyntaxError(
        f"{name}, {_place(text, position)}: not valid JSON ({problem[0].lower()}{problem[1:]}) "
        f"at {_first_line(rest)}. {hint}"
    )


def _place(text: str, position: int) -> str:
    line, column = text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
    return f"line {line}, column {column}"


def _first_line(text: str) -> str:
    return quote(text[:100].partition("\n")[0].rstrip(), width=40)


def _describe(skipped: str) -> str:
    return counted(skipped.count("\n") + 1, "line")
