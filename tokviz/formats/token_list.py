"""Reads new tokens as users type them."""

import contextlib
import json
import re
from collections.abc import Mapping
from typing import Any


def read_token_list(text: str, flags: Mapping[str, bool]) -> list[dict[str, Any]]:
    """Return a dict with `content` and the `flags` for each line, or for each item of a JSON list.

    Spaces are part of a token. An item of a JSON list can be an object with `content` and its own flags.
    """
    items: list[Any] = [line for line in re.split(r"\r\n?|\n", text) if line]
    with contextlib.suppress(ValueError, RecursionError):
        parsed = json.loads(text)
        if parsed and isinstance(parsed, list) and all(isinstance(item, str | dict) for item in parsed):
            items = parsed
    return [{**flags, **(item if isinstance(item, dict) else {"content": item})} for item in items]
