"""The errors that input can cause, and helpers that write values in messages."""

import json


class TokvizError(Exception):
    """A file, text or option cannot be used. The message names the cause and the next step."""


class LimitError(TokvizError):
    """The input exceeds one of the limits in `tokviz.limits`."""


def quote(value: object, *, width: int = 60) -> str:
    """Return a value for a message, as JSON on one short line: `"removed"`, `null`, `[1, 2, …`."""
    text = json.dumps(value, ensure_ascii=False, default=repr)
    text = text if len(text) <= width else text[: width - 1] + "…"
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def counted(number: int, noun: str) -> str:
    """Return a number with its noun: `"1 line"`, `"1,200 lines"`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
