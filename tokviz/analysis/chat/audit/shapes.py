"""The shape of a conversation, and the layout that a template gives to every conversation of that shape.

A shape keeps the structure, the roles, the markers and the whitespace around each text. The rest of each text
is a *slot*: `"<think>\\nHm.</think>"` has the shape `("<think>\\n", "</think>")` and the slot `"Hm."`.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, count
from typing import Any

from tokviz.analysis.chat.findings.training import end_token
from tokviz.analysis.chat.markers import MARKER
from tokviz.analysis.chat.render import Request
from tokviz.analysis.chat.result import Chat

#: The backslash of a placeholder shows whether the template escapes the slot as JSON.
_PLACEHOLDER = "Slot{}\\z"
_WRITTEN_PLACEHOLDER = re.compile(r"Slot(\d+)(\\\\?)z")


class Shapes:
    """Splits a request into its shape (the structure and the markers) and its slots (the free texts)."""

    def __init__(self, template: str) -> None:
        markers = sorted(set(MARKER.findall(template)), key=len, reverse=True)
        self._marker = re.compile("(" + ("|".join(map(re.escape, markers)) or "(?!)") + ")")

    def split(self, request: Request) -> tuple[Hashable, list[str]]:
        slots: list[str] = []
        shape = (self._shape(request.messages, slots), self._shape(request.tools, slots))
        return (*shape, repr(request.variables)), slots

    def probe(self, request: Request) -> Request:
        """Return a request of the same shape with a placeholder in each slot."""
        names = map(_PLACEHOLDER.format, count())
        return replace(
            request, messages=self._probe(request.messages, names), tools=self._probe(request.tools, names)
        )

    def _shape(self, value: Any, slots: list[str]) -> Hashable:
        if isinstance(value, str):
            return self._frame(value, slots)
        if isinstance(value, dict):
            return tuple([(k, v if _is_keyword(k, v) else self._shape(v, slots)) for k, v in value.items()])
        if isinstance(value, list):
            return ("list", *[self._shape(item, slots) for item in value])
        return (type(value).__name__, value)

    def _probe(self, value: Any, names: Iterator[str]) -> Any:
        if isinstance(value, str):
            first, *rest = self._frame(value, [])
            return first + "".join(next(names) + text for text in rest)
        if isinstance(value, dict):
            return {k: v if _is_keyword(k, v) else self._probe(v, names) for k, v in value.items()}
        return [self._probe(item, names) for item in value] if isinstance(value, list) else value

    def _frame(self, text: str, slots: list[str]) -> tuple[str, ...]:
        """Append the free texts in `text` to `slots`, and return the markers and whitespace around them."""
        if text and len(text.strip()) == len(text) and not self._marker.search(text):
            slots.append(text)
            return ("", "")
        frame = [""]
        for index, part in enumerate(self._marker.split(text)):
            if index % 2 or not (core := part.strip()):
                frame[-1] += part
            else:
                start = part.index(core[0])
                frame[-1] += part[:start]
                frame.append(part[start + len(core) :])
                slots.append(core)
        return tuple(frame)


def _is_keyword(key: str, value: Any) -> bool:
    return key in ("role", "type") and isinstance(value, str)


def chat_edges(chat: Chat) -> list[int]:
    """Return the text positions that an audit needs: the last end-of-turn token, then the mask's edges.

    The first item is the last character of that token, or -1. The start and end of each mask span follow.
    """
    token = end_token(chat, chat.answers[-1]) if chat.answers else None
    end = -1 if token is None else chat.encoding.offsets[token][1] - 1
    return [end, *(edge for span in chat.mask_spans for edge in span)]


@dataclass(frozen=True)
class Layout:
    """The text that a template writes for one shape: fixed strings, with a slot between each two."""

    literals: Sequence[str]
    #: The index of each slot that is written, and whether it is escaped as JSON.
    slots: Sequence[tuple[int, bool]]
    #: For each of `chat_edges`, the index of its literal and its position in that literal.
    edges: Sequence[tuple[int, int]]

    @classmethod
    def of(cls, probe: Chat) -> "Layout | None":
        """Return the layout of a chat that was rendered with a placeholder in each slot.

        Return None if one of the `chat_edges` lies inside a slot.
        """
        matches = list(_WRITTEN_PLACEHOLDER.finditer(probe.text))
        starts = [0, *(match.end() for match in matches)]
        ends = [*(match.start() for match in matches), len(probe.text)]
        places = [(max(0, bisect_right(starts, edge) - 1), edge) for edge in chat_edges(probe)]
        if any(edge > ends[index] for index, edge in places):
            return None
        return cls(
            [probe.text[start:end] for start, end in zip(starts, ends, strict=True)],
            [(int(match[1]), len(match[2]) == 2) for match in matches],
            [(index, edge - starts[index]) for index, edge in places],
        )

    def edges_in(self, text: str, slots: Sequence[str]) -> list[int] | None:
        """Return the `chat_edges` of a row, or None if its text does not follow this layout."""
        parts = [self.literals[0]]
        for (index, is_escaped), literal in zip(self.slots, self.literals[1:], strict=True):
            slot = slots[index] if index < len(slots) else ""
            parts += (json.dumps(slot, ensure_ascii=False)[1:-1] if is_escaped else slot, literal)
        if "".join(parts) != text:
            return None
        starts = list(accumulate(map(len, parts), initial=0))
        return [starts[2 * index] + position for index, position in self.edges]
