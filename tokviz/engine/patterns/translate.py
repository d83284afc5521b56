"""Translate a pattern's tree to Python's regex syntax, using an alphabet that needs no Unicode tables.

Characters that a pattern cannot distinguish share one symbol. For example, GPT-2's pattern treats all
non-ASCII letters alike. A text is converted to these symbols before it is searched. Each class then has only
a few short ranges, which is fast, and no result depends on Python's Unicode version.
"""

from collections.abc import Sequence

import numpy as np

from tokviz.engine.patterns.sets import CharSet, between, union
from tokviz.engine.patterns.tree import (
    Backreference,
    Capture,
    Choice,
    Group,
    Node,
    Repeat,
    Series,
    walk,
)
from tokviz.engine.text.arrays import AnyInts, ranges
from tokviz.engine.unicode.points import CODE_SPACE, code_points, from_code_points

_MAX_COUNT = 2**31 - 2  # the highest repeat count in Python's engines; no text is this long


class Alphabet:
    """A map from characters to symbols, where characters that one pattern treats alike share a symbol.

    Each ASCII character is its own symbol. With the only class `[aé]`, "é" gets one symbol, and all other
    non-ASCII characters share another. The separator is in no class, so no match or look-around crosses it.
    """

    separator = "\x80"

    def __init__(self, classes: set[CharSet]) -> None:
        edges = {0x80, *(edge for members in classes for edge in members.edges if 0x80 < edge < CODE_SPACE)}
        self._starts = np.array(sorted(edges))
        kinds = np.zeros(len(self._starts), np.int64)
        for members in classes:
            if members.edges and members.edges[-1] > 0x80:
                inside = self._inside(members)
                kinds[inside] = kinds.max() + 1 + np.unique(kinds[inside], return_inverse=True)[1]
        self._symbols = 0x81 + np.unique(kinds, return_inverse=True)[1]
        self._narrow = self._symbols.max() < 0x100

    def _inside(self, members: CharSet) -> AnyInts:
        """Return the indexes of the alphabet's code point ranges that are in the set `members`.

        Range i begins at `_starts[i]`.
        """
        places = self._starts.searchsorted(members.edges)
        return ranges(places[::2], places[1::2] - places[::2])

    def symbols(self, members: CharSet) -> CharSet:
        """Return the symbols that represent the characters in `members`."""
        low = [between(start, min(stop, 0x80) - 1) for start, stop in members.ranges() if start < 0x80]
        if not members.edges or members.edges[-1] <= 0x80:
            return members
        return union(low + [between(s, s) for s in set(self._symbols[self._inside(members)].tolist())])

    def convert(self, texts: Sequence[str]) -> str:
        """Return the texts converted to symbols and joined with the separator."""
        if all(map(str.isascii, texts)):
            return self.separator.join(texts)
        points = code_points("\0".join(texts))
        high = (points > 0x7F).nonzero()[0]
        converted: AnyInts = points.astype(np.uint8) if self._narrow else points.copy()
        converted[high] = self._symbols[self._starts.searchsorted(points[high], side="right") - 1]
        if len(texts) > 1:
            converted[np.cumsum([len(text) + 1 for text in texts[:-1]]) - 1] = ord(self.separator)
        return converted.tobytes().decode("latin-1") if self._narrow else from_code_points(converted)


class FullAlphabet:
    """An alphabet in which each character is its own symbol. It is slower, but back-references need it."""

    separator = "\ud800"

    def symbols(self, members: CharSet) -> CharSet:
        return members - between(0xD800, 0xD800) if 0xD800 in members else members

    def convert(self, texts: Sequence[str]) -> str:
        return self.separator.join(text.replace(self.separator, "\ud801") for text in texts)


class Translation:
    """A pattern rewritten for Python's `re` and `regex`, and the `Alphabet` in which texts are searched."""

    def __init__(self, root: Node) -> None:
        nodes = list(walk(root))
        classes = {node for node in nodes if isinstance(node, CharSet)}
        self._referenced = {node.number for node in nodes if isinstance(node, Backreference)}
        self.alphabet = FullAlphabet() if self._referenced else Alphabet(classes)
        self._classes = {members: _bracket(self.alphabet.symbols(members)) for members in classes}
        self.expression = self._write(root)

    def _write(self, node: Node) -> str:
        match node:
            case CharSet():
                return self._classes[node]
            case Series(items):
                return "".join(map(self._write, items))
            case Choice(items):
                return f"(?:{'|'.join(map(self._write, items))})"
            case Repeat(body, least, most, lazy):
                written = (
                    self._write(body) if isinstance(body, CharSet | Choice) else f"(?:{self._write(body)})"
                )
                return f"{written}{{{least},{'' if most is None else min(most, _MAX_COUNT)}}}{'?' * lazy}"
            case Group(kind, body):
                return f"({kind}{self._write(body)})"
            case Capture(number, body):
                return (
                    f"(?P<g{number}>{self._write(body)})"
                    if number in self._referenced
                    else f"(?:{self._write(body)})"
                )
            case Backreference(number):
                return f"(?P=g{number})"
        return r"\K"


def _bracket(symbols: CharSet) -> str:
    """Return a regex that matches one of `symbols`, such as `[a-z]`."""
    ranges = [_escape(a) if a + 1 == b else f"{_escape(a)}-{_escape(b - 1)}" for a, b in symbols.ranges()]
    if not ranges:
        return "(?:(?!).)"
    return ranges[0] if symbols.edges[-1] - symbols.edges[0] == 1 else f"[{''.join(ranges)}]"


def _escape(point: int) -> str:
    return chr(point) if point > 0x7F or chr(point).isalnum() else f"\\x{point:02x}"
