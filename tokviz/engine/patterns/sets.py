"""Sets of code points, including the named sets of the library's regex engines."""

import bisect
import functools
from collections.abc import Iterable
from dataclasses import dataclass

from tokviz.engine.unicode.points import CODE_SPACE
from tokviz.engine.unicode.tables import Tables, edges, stored


@dataclass(frozen=True)
class CharSet:
    """A set of code points. As a node of a pattern's tree, it matches one character of the set."""

    edges: tuple[int, ...]
    """The start and the exclusive end of each range, in order: (48, 58) is the set of ASCII digits."""

    def __contains__(self, point: int) -> bool:
        return bisect.bisect(self.edges, point) % 2 == 1

    def __invert__(self) -> "CharSet":
        return CharSet(tuple(sorted({0, CODE_SPACE}.symmetric_difference(self.edges))))

    def __or__(self, other: "CharSet") -> "CharSet":
        return union([self, other])

    def __and__(self, other: "CharSet") -> "CharSet":
        return ~(~self | ~other)

    def __sub__(self, other: "CharSet") -> "CharSet":
        return ~(~self | other)

    def __xor__(self, other: "CharSet") -> "CharSet":
        return CharSet(tuple(sorted(set(self.edges).symmetric_difference(other.edges))))

    def ranges(self) -> Iterable[tuple[int, int]]:
        return zip(self.edges[::2], self.edges[1::2], strict=True)


def between(first: int, last: int) -> CharSet:
    """Return the code points from `first` to `last`, both included."""
    return CharSet(
        (first, last + 1) if last < CODE_SPACE else (first, CODE_SPACE)[: 2 * (first < CODE_SPACE)]
    )


def one_of(chars: str) -> CharSet:
    return union(between(ord(char), ord(char)) for char in chars)


def union(sets: Iterable[CharSet]) -> CharSet:
    merged: list[int] = []
    for start, stop in sorted(span for members in set(sets) for span in members.ranges()):
        if not merged or start > merged[-1]:
            merged += (start, stop)
        elif stop > merged[-1]:
            merged[-1] = stop
    return CharSet(tuple(merged))


NOTHING = CharSet(())
ANY = ~NOTHING
ASCII = between(0, 0x7F)
NEWLINE = one_of("\n")
HEX_DIGIT = one_of("0123456789abcdefABCDEF")


def named(name: str, unicode: Tables) -> CharSet | None:
    r"""Return the set with this name, or None.

    The name is a property (in lower case, without separators) or a class such as `\w` or `[:alpha:]`.
    """
    number = stored("properties", unicode)["names"].get(name)
    return None if number is None else _stored_set(number, unicode)


@functools.cache
def _stored_set(number: int, unicode: Tables) -> CharSet:
    points = edges(stored("properties", unicode)["sets"][number]).tolist()
    return CharSet(tuple(points + [CODE_SPACE] * (len(points) % 2)))


@functools.lru_cache(maxsize=1024)
def fold(members: CharSet, unicode: Tables) -> CharSet:
    """Return the set with all other cases of its members added: {a} gives {a, A}."""
    points, groups = _case_groups(unicode)
    inside = (
        points[bisect.bisect_left(points, a) : bisect.bisect_left(points, b)] for a, b in members.ranges()
    )
    others = {char for some in inside for point in some for char in groups[point]}
    return members | one_of("".join(char for char in others if ord(char) not in members))


def long_folds(unicode: Tables) -> dict[str, str]:
    """Return the characters that match several characters when case is ignored: ß matches ss."""
    folds: dict[str, str] = stored("folding", unicode)["long"]
    return folds


@functools.cache
def reverse_long_folds(unicode: Tables) -> dict[tuple[CharSet, ...], CharSet]:
    """Return the reverse of `long_folds`. For example, the folded sets of s and s map to {ß, ẞ}."""
    reverse_folds: dict[tuple[CharSet, ...], CharSet] = {}
    for char, folded in long_folds(unicode).items():
        key = tuple(fold(one_of(part), unicode) for part in folded)
        reverse_folds[key] = reverse_folds.get(key, NOTHING) | one_of(char)
    return reverse_folds


@functools.cache
def _case_groups(unicode: Tables) -> tuple[list[int], dict[int, str]]:
    """Return the sorted code points that have other cases, and all cases of each."""
    groups = {ord(char): group for group in stored("folding", unicode)["groups"] for char in group}
    return sorted(groups), groups
