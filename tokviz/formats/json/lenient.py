"""Reads a JSON file that may have a byte order mark, another encoding, or extra lines around the JSON.

`strict.py` parses the JSON, and `salvage.py` finds it among the other lines.
"""

import contextlib
import gc
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tokviz.formats.json import salvage, strict
from tokviz.formats.sources.files import check_size
from tokviz.formats.text import decode_text


@dataclass(frozen=True)
class ParsedJson:
    value: Any = field(repr=False)
    notices: tuple[str, ...]
    text: str = field(repr=False)
    """The JSON that was parsed, without the text that was skipped."""


def parse_json(data: bytes, *, name: str, lines: bool = False) -> ParsedJson:
    """Parse a file as strictly as `tokenizers` does, but skip the text around the JSON, with a notice.

    With `lines`, several values in a row (JSON Lines) are returned as a list.
    """
    check_size(len(data), name=name)
    text, notices = decode_text(data, name)
    with strict.explained_errors(text, name), garbage_collector_paused():
        try:
            found = salvage.Found(strict.DECODER.decode(text), 0, len(text))
        except json.JSONDecodeError:
            text, blanked = salvage.blank_page_markup(text)
            found, skipped = salvage.extract(text, name, lines=lines)
            notices += blanked + skipped
        strict.check_depth(found.value, name)
    strict.check_literals(text, found.start, found.end, name)
    return ParsedJson(found.value, notices, text[found.start : found.end])


@contextlib.contextmanager
def garbage_collector_paused() -> Iterator[None]:
    """Pause Python's cycle collector, in all threads.

    A large vocabulary creates up to a million objects and no cycles. The collector would scan those
    objects again and again, which doubles the time to parse XLM-R's file.
    """
    if was_enabled := gc.isenabled():  # another thread may have paused it already
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
