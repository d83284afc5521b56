"""The errors that input can cause, and helpers that write values in messages."""

import json
from collections.abc import Sequence


class TokvizError(Exception):
    """A file, text or option cannot be used. The message names the cause and the next step."""


class LimitError(TokvizError):
    """The input exceeds one of the limits in `tokviz.limits`."""


class PatternNeededError(TokvizError):
    """The file does not say how to split text into words. The user can choose one of `choices`."""

    def __init__(self, message: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.choices = tuple(choices)


def quote(value: object, *, width: int = 60) -> str:
    """Return a value for a message, as JSON on one short line: `"removed"`, `null`, `[1, 2, …`."""
    text = json.dumps(value, ensure_ascii=False, default=repr)
    text = text if len(text) <= width else text[: width - 1] + "…"
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def counted(number: int, noun: str) -> str:
    """Return a number with its noun: `"1 line"`, `"1,200 lines"`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
