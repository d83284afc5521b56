"""Finds the longest of a set of strings at each position, as SentencePiece finds user-defined pieces."""

import re
from collections.abc import Iterable, Iterator


class PrefixMatcher:
    """Searches a text for some fixed strings."""

    def __init__(self, strings: Iterable[str]) -> None:
        self.strings = frozenset(filter(None, strings))
        lengths: dict[str, set[int]] = {}
        for string in self.strings:
            lengths.setdefault(string[0], set()).add(len(string))
        self._lengths = {first: sorted(sizes, reverse=True) for first, sizes in lengths.items()}
        self._firsts = re.compile(f"[{''.join(map(re.escape, sorted(lengths)))}]" if lengths else "(?!)")

    def matches(self, text: str) -> Iterator[tuple[int, int]]:
        """Yield the span of the longest match at each position that has one. The spans can overlap."""
        for first in self._firsts.finditer(text) if self.strings else ():
            start = first.start()
            for length in self._lengths[first[0]]:
                if start + length <= len(text) and text[start : start + length] in self.strings:
                    yield start, start + length
                    break

    def split(self, text: str) -> list[str]:
        """Split a text into matches and single characters: with `<b>`, `a<b>c` gives `a`, `<b>` and `c`."""
        symbols: list[str] = []
        done = 0
        for start, end in self.matches(text):
            if start >= done:
                symbols += [*text[done:start], text[start:end]]
                done = end
        return symbols + list(text[done:])
