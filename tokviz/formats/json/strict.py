"""Parse JSON as strictly as `tokenizers` does, and explain each error with its line and column.

Python's parser accepts NaN, huge numbers and half a surrogate pair. `tokenizers` refuses all three.
"""

import contextlib
import json
import math
import re
from collections.abc import Iterator
from typing import Any

from tokviz import limits
from tokviz.errors import LimitError, TokvizError, quote

_STRING_OR_NUMBER = re.compile(r'"(?:[^"\\]++|\\.)*+"|NaN|-?Infinity|-?\d[\d.eE+-]*')
_ESCAPE = re.compile(r"\\(?:ud[89ab]..\\ud[c-f]..|(?P<lone>ud[89a-f]..)|.)", re.IGNORECASE)
_UNFINISHED_VALUE = re.compile(r"-|[.eE][+-]?|t(ru?)?|f(a(ls?)?)?|n(ul?)?|\\?u[0-9a-fA-F]{0,4}|```")
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")


def _finite(literal: str) -> float:
    number = float(literal)
    if not math.isfinite(number):
        raise ValueError(literal)
    return number


DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)


@contextlib.contextmanager
def explained_errors(text: str, name: str) -> Iterator[None]:
    """Turn the errors that `DECODER` raises for `text` into messages."""
    try:
        yield
    except json.JSONDecodeError as error:
        raise TokvizError(_syntax_problem(error, name)) from None
    except RecursionError:
        raise _too_deep(name) from None
    except ValueError:
        _check_numbers(text, 0, len(text), name)
        raise TokvizError(f"{name} contains NaN, Infinity or too large a number. Replace it.") from None


def check_depth(value: Any, name: str) -> None:
    """Refuse nesting that would overflow the stack of the code that reads the value."""
    level = [[value]]
    for _ in range(limits.MAX_JSON_DEPTH + 1):
        members = (parent.values() if isinstance(parent, dict) else parent for parent in level)
        level = [child for children in members for child in children if type(child) in (dict, list)]
        if not level:
            return
    raise _too_deep(name)


def _too_deep(name: str) -> LimitError:
    return LimitError(
        f"{name} nests lists and objects deeper than the limit of {limits.MAX_JSON_DEPTH} levels. Flatten it."
    )


def check_literals(text: str, start: int, end: int, name: str) -> None:
    """Refuse half a surrogate pair, or an integer too large for a double, in `text[start:end]`."""
    body = text[start:end]
    # Each exact search is slow, so a quick test comes before it.
    if re.search(r"\\u[dD][89a-fA-F]", body):
        for escape in _ESCAPE.finditer(text, start, end):
            if escape["lone"]:
                raise TokvizError(
                    f"{name}, {line_and_column(text, escape.start())}: {escape[0]} is half of a surrogate "
                    "pair, not a character. Add the other half or remove it."
                )
    if b"0" * 309 in body.encode().translate(_DIGITS_TO_ZERO):  # the largest double has 309 digits
        _check_numbers(text, start, end, name)


def _check_numbers(text: str, start: int, end: int, name: str) -> None:
    for literal in _STRING_OR_NUMBER.finditer(text, start, end):
        with contextlib.suppress(ValueError):  # a string, or a date in a line around the JSON
            if not math.isfinite(float(literal[0])):
                raise TokvizError(
                    f"{name}, {line_and_column(text, literal.start())}: {quote(literal[0], width=24)} is "
                    "not a valid JSON number. Write a finite number, such as -1e30."
                ) from None


def _syntax_problem(error: json.JSONDecodeError, name: str) -> str:
    text, position = error.doc, error.pos
    rest = text[position:].strip()
    if not rest or _UNFINISHED_VALUE.fullmatch(rest) or error.msg.startswith("Unterminated string"):
        return (
            f"{name} is cut off: it ends at {line_and_column(text, len(text.rstrip()))}, before its JSON "
            "is complete. Download or copy the whole file again."
        )
    problem = error.msg.removesuffix(" at").partition(" (")[0]
    hint = "Correct it there, or download the file again."
    if rest[0] in "]}" and text[:position].rstrip().endswith(","):
        hint = "Remove the comma before it."
    elif rest[0] in "'“”":
        hint = 'JSON takes only straight double quotes (").'
    elif rest.startswith(("...", "…")):
        hint = "This copy was shortened: download the whole file."
    return (
        f"{name}, {line_and_column(text, position)}: not valid JSON ({problem[0].lower()}{problem[1:]}) "
        f"at {first_line(rest)}. {hint}"
    )


def line_and_column(text: str, position: int) -> str:
    line, column = text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)
    return f"line {line}, column {column}"


def first_line(text: str) -> str:
    """Return the start of the text's first line, quoted for a message."""
    return quote(text[:100].partition("\n")[0].rstrip(), width=40)
