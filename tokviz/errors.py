"""The errors that input can cause, and the spelling of values in messages."""

import json


class TokvizError(Exception):
    """A file, text or option cannot be used. The message names the cause and the next step."""


class LimitError(TokvizError):
    """The input passes one of the bounds in `tokviz.limits`."""


def quote(value: object, *, width: int = 60) -> str:
    """Spell a value for a message, as JSON on one short line: `"removed"`, `null`, `[1, 2, …`."""
    text = json.dumps(value, ensure_ascii=False, default=repr)
    text = text if len(text) <= width else text[: width - 1] + "…"
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
