"""Sets of code points, and the ones that the library's regex engines know by name."""

import bisect
import functools
from collections.abc import Iterable
from dataclasses import dataclass

from tokviz.engine.unicode.points import CODE_SPACE
from tokviz.engine.unicode.tables import Tables, edges, stored


@dataclass(frozen=True)
class CharSet:
    """A set of code points; in a pattern's tree, any one of them."""

    edges: tuple[int, ...]
    """Where its ranges start and stop, in order: (48, 58) holds the ASCII digits."""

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
    r"""A property by its name (lower case, no separators), or a class by its spelling: `\w`, `[:alpha:]`."""
    number = stored("properties", unicode)["names"].get(name)
    return None if number is None else _stored_set(number, unicode)


@functools.cache
def _stored_set(number: int, unicode: Tables) -> CharSet:
    points = edges(stored("properties", unicode)["sets"][number]).tolist()
    return CharSet(tuple(points + [CODE_SPACE] * (len(points) % 2)))


@functools.lru_cache(maxsize=1024)
def fold(members: CharSet, unicode: Tables) -> CharSet:
    """The set with every other case of its members."""
    points, groups = _case_groups(unicode)
    inside = (
        points[bisect.bisect_left(points, a) : bisect.bisect_left(points, b)] for a, b in members.ranges()
    )
    others = {char for some in inside for point in some for char in groups[point]}
    return members | one_of("".join(char for char in others if ord(char) not in members))


def long_folds(unicode: Tables) -> dict[str, str]:
    """The characters that match several others when case is ignored: ß matches ss."""
    folds: dict[str, str] = stored("folding", unicode)["long"]
    return folds


@functools.cache
def short_spellings(unicode: Tables) -> dict[tuple[CharSet, ...], CharSet]:
    """The reverse of `long_folds`: from the folded sets of s and s to ß and ẞ."""
    spellings: dict[tuple[CharSet, ...], CharSet] = {}
    for char, folded in long_folds(unicode).items():
        key = tuple(fold(one_of(part), unicode) for part in folded)
        spellings[key] = spellings.get(key, NOTHING) | one_of(char)
    return spellings


@functools.cache
def _case_groups(unicode: Tables) -> tuple[list[int], dict[int, str]]:
    groups = {ord(char): group for group in stored("folding", unicode)["groups"] for char in group}
    return sorted(groups), groups
