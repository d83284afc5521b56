"""Finds out whether one attempt to match a pattern can read two given characters in a row.

If it cannot, the search is independent on both sides of such a pair: an attempt that starts before the pair
reads nothing after it, and the search then goes on from the pair's second character.
"""

from typing import NamedTuple

from tokviz.engine.patterns.sets import CharSet
from tokviz.engine.patterns.tree import (
    Backreference,
    Choice,
    Group,
    Keep,
    Node,
    Repeat,
    can_be_empty,
    children,
    is_look_around,
    walk,
)


class _Reach(NamedTuple):
    """What a node can do with the two characters of a pair."""

    ends_with_first: bool = False
    starts_with_second: bool = False
    reads_both: bool = False


def only_reads_forward(root: Node) -> bool:
    """Return whether every match has some text, and depends on nothing before its start."""
    return not can_be_empty(root) and not any(
        isinstance(node, Backreference | Keep) or (isinstance(node, Group) and node.kind.startswith("?<"))
        for node in walk(root)
    )


def can_read(root: Node, pair: str) -> bool:
    """Return False only if no attempt can accept the first character of `pair` and then the second.

    For ` ?[a-z]+`, the pairs "ab" and " a" give True, and "a " gives False.
    """
    return _reach(root, ord(pair[0]), ord(pair[1])).reads_both


def _reach(node: Node, first: int, second: int) -> _Reach:
    if isinstance(node, CharSet):
        return _Reach(first in node, second in node)
    members = [_reach(child, first, second) for child in children(node)]
    if isinstance(node, Choice):
        return _Reach(*map(any, zip(*members, strict=True)))
    ends = starts = both = False
    is_first = True
    for child, member in zip(children(node), members, strict=True):
        optional = can_be_empty(child)
        both |= member.reads_both or (ends and member.starts_with_second)
        starts |= is_first and member.starts_with_second
        ends, is_first = member.ends_with_first or (ends and optional), is_first and optional
    if isinstance(node, Repeat) and node.most != 1:
        both |= ends and starts
    # After a look-ahead, the match goes on from where the look-ahead started.
    return _Reach(ends and not is_look_around(node), starts, both)
