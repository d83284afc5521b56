"""Finds the safe boundaries around an edit."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from tokviz.engine.config.component import Component
from tokviz.engine.pipeline_parts import PipelineParts
from tokviz.engine.stages.added_tokens import Matcher
from tokviz.engine.text.boundary import Boundary
from tokviz.engine.text.shared_ends import edited_span

#: The components see this many characters on each side of a place, to decide whether it is safe.
CONTEXT_CHARS = 5

_EDGE = re.compile(r"\b|(?=\n)")
_SEARCHED_CHARS = 600
_TRIED_PLACES = 40


@dataclass(frozen=True)
class Window:
    """The span of one source text that is encoded again. It ends at safe boundaries or with the text."""

    source: int
    start: int
    old_end: int
    new_end: int
    #: The window reaches the end of the text.
    is_last: bool

    @property
    def origin(self) -> int:
        """Where the text that is encoded starts. It includes the context, whose results are not used."""
        return max(self.start - CONTEXT_CHARS, 0)

    @property
    def growth(self) -> int:
        return self.new_end - self.old_end

    def text_in(self, new: str) -> str:
        return new[self.origin : self.new_end + CONTEXT_CHARS]


def find_window(parts: PipelineParts, source: int, old: str, new: str) -> Window:
    """Return the smallest window that has the whole edit. Without safe boundaries, it is the whole text."""
    first, last = edited_span(old, new)
    # The context of a boundary must be the same in both texts.
    first, last = first - CONTEXT_CHARS, last + CONTEXT_CHARS
    before = _places(new, first - _SEARCHED_CHARS, first)
    start = _first_safe(parts, new, reversed(before)) or 0
    end = _first_safe(parts, new, _places(new, last, last + _SEARCHED_CHARS)) or len(new)
    return Window(source, start, end - len(new) + len(old), end, end == len(new))


def _places(text: str, first: int, last: int) -> list[int]:
    """Return the edges of words and lines from `first` to `last` whose context is inside the text."""
    first, last = max(first, CONTEXT_CHARS), min(last, len(text) - CONTEXT_CHARS)
    return [edge.start() for edge in _EDGE.finditer(text, first, max(last, 0))]


def _first_safe(parts: PipelineParts, text: str, places: Iterable[int]) -> int | None:
    return next((place for place in islice(places, _TRIED_PLACES) if is_safe(parts, text, place)), None)


def is_safe(parts: PipelineParts, text: str, place: int) -> bool:
    """Return whether every step up to the model declares that a place in the text is a safe boundary."""
    steps: list[Matcher | Component] = [parts.added.raw, *parts.normalizers, parts.added.normalized]
    steps += [*parts.piece_normalizers, *parts.pre_tokenizers, parts.model]
    boundary = Boundary(text[place - CONTEXT_CHARS : place], text[place : place + CONTEXT_CHARS])
    for step in steps:
        if (carried := step.carry(boundary)) is None:
            return False
        boundary = carried
    return True
