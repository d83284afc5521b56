"""Finds added tokens as llama.cpp does: each token in the whole text in turn, the longest token first.

With the tokens `ab` and `bcd`, the text `abcd` gives `a` and `bcd`. The leftmost match would be `ab`.
"""

from collections.abc import Iterable, Iterator, Mapping
from heapq import heapify, heappop, heappush
from typing import Protocol

#: What C's `isspace` accepts.
_SPACES = " \t\n\v\f\r"
_SHORT_RANGE = 16


class Strips(Protocol):
    @property
    def lstrip(self) -> bool: ...
    @property
    def rstrip(self) -> bool: ...


class LongestFirst:
    """A matcher that chooses the longest of several overlapping added tokens, wherever it starts."""

    def __init__(self, tokens: Mapping[str, tuple[int, Strips]], skipped: Iterable[str]) -> None:
        """Sort the tokens, which map a text to its id and flags.

        A `skipped` token never matches, but it still affects the order of tokens with equal lengths.
        """
        by_id = sorted(tokens, key=lambda form: tokens[form][0])
        ordered = _sorted_by_size([(len(form.encode()), form) for form in by_id])
        self._tokens, self._turns = tokens, {form: turn for turn, (_, form) in enumerate(ordered)}
        for form in skipped:
            del self._turns[form]

    def spans(self, text: str, longest: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int, int]]:
        """Yield the whole text as (start, end, id) spans. The text between tokens has the id -1.

        `longest` has the span of the longest token at each position where a token starts.
        """
        done = 0
        for start, end, id in sorted(self._extract(text, longest)):
            if done < start:
                yield done, start, -1
            yield start, end, id
            done = end
        yield done, len(text), -1

    def _extract(self, text: str, longest: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int, int]]:
        taken = bytearray(len(text))
        waiting = [match for start, end in longest if (match := self._match(text, start, end))]
        heapify(waiting)
        while waiting:
            _, start, end = heappop(waiting)
            if (blocked := taken.find(1, start, end)) >= 0:
                if shorter := self._match(text, start, blocked):
                    heappush(waiting, shorter)
                continue
            id, token = self._tokens[text[start:end]]
            while token.lstrip and start and not taken[start - 1] and text[start - 1] in _SPACES:
                start -= 1
            while token.rstrip and end < len(text) and not taken[end] and text[end] in _SPACES:
                end += 1
            taken[start:end] = b"\1" * (end - start)
            yield start, end, id

    def _match(self, text: str, start: int, limit: int) -> tuple[int, int, int] | None:
        """Return (priority, start, end) of the longest token that starts at `start` and ends by `limit`."""
        for end in range(limit, start, -1):
            if (turn := self._turns.get(text[start:end])) is not None:
                return turn, start, end
        return None


def _sorted_by_size(items: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """Sort (size, token) pairs by falling size. Equal sizes get the order that GCC's `std::sort` gives them.

    That sort is not stable: it partitions every range of more than 16 items, and then sorts by insertion.
    """
    ranges = [(0, len(items), 2 * (len(items).bit_length() - 1))]
    while ranges:
        first, stop, depth = ranges.pop()
        if stop - first > _SHORT_RANGE and depth:
            middle = _partition(items, first, stop)
            ranges += [(first, middle, depth - 1), (middle, stop, depth - 1)]
    return sorted(items, key=lambda item: -item[0])


def _partition(items: list[tuple[int, str]], first: int, stop: int) -> int:
    """Partition a range around the median of three of its sizes. Return where the second part starts."""
    places = first + 1, (first + stop) // 2, stop - 1
    a, b, c = (items[place][0] for place in places)
    median = places[(1 if b > c else 2 if a > c else 0) if a > b else (0 if a > c else 2 if b > c else 1)]
    items[first], items[median] = items[median], items[first]
    pivot, left, right = items[first][0], first + 1, stop - 1
    while True:
        while items[left][0] > pivot:
            left += 1
        while pivot > items[right][0]:
            right -= 1
        if left >= right:
            return left
        items[left], items[right] = items[right], items[left]
        left, right = left + 1, right - 1
