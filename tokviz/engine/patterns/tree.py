"""The syntax tree of a pattern, which is the same for every regex syntax.

The parser has already applied the flags, and has replaced anchors with look-arounds.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tokviz.engine.patterns.sets import ANY, NEWLINE, CharSet, one_of


@dataclass(frozen=True)
class Series:
    """Nodes that must match one after another, as in `ab`."""

    items: tuple["Node", ...]


@dataclass(frozen=True)
class Choice:
    """Alternatives that are tried in order, as in `a|b`."""

    items: tuple["Node", ...]


@dataclass(frozen=True)
class Repeat:
    """A repeated node, as in `a{2,5}`. `most` is None if there is no upper limit."""

    body: "Node"
    least: int
    most: int | None
    lazy: bool = False


@dataclass(frozen=True)
class Group:
    """An atomic group or a look-around. `kind` is the text after "(" in Python's syntax."""

    kind: Literal["?>", "?=", "?!", "?<=", "?<!"]
    body: "Node"


@dataclass(frozen=True)
class Capture:
    number: int
    body: "Node"


@dataclass(frozen=True)
class Backreference:
    number: int


@dataclass(frozen=True)
class Keep:
    r"""The regex escape `\K`, which makes the reported match start at this position."""


Node = CharSet | Series | Choice | Repeat | Group | Capture | Backreference | Keep


def series(*items: Node) -> Node:
    return items[0] if len(items) == 1 else Series(items)


def choice(*items: Node) -> Node:
    return items[0] if len(items) == 1 else Choice(items)


def children(node: Node) -> tuple[Node, ...]:
    if isinstance(node, Series | Choice):
        return node.items
    return (node.body,) if isinstance(node, Repeat | Group | Capture) else ()


def walk(root: Node) -> Iterator[Node]:
    """Yield `root` and all nodes below it."""
    pending = [root]
    while pending:
        yield (node := pending.pop())
        pending += children(node)


def is_look_around(node: Node) -> bool:
    return isinstance(node, Group) and node.kind != "?>"


def can_be_empty(node: Node) -> bool:
    """Return whether `node` can match the empty string."""
    match node:
        case CharSet():
            return False
        case Choice(items):
            return any(map(can_be_empty, items))
        case Repeat(least=0) | Group(kind="?=" | "?!" | "?<=" | "?<!"):
            return True
    return all(map(can_be_empty, children(node)))


def width(node: Node) -> int | None:
    """Return the number of characters in every match, or None if that number varies."""
    widths = [] if is_look_around(node) else list(map(width, children(node)))
    known = [each for each in widths if each is not None]
    if isinstance(node, Backreference) or len(known) < len(widths):
        return None
    match node:
        case CharSet():
            return 1
        case Choice():
            return known[0] if len(set(known)) == 1 else None
        case Repeat(least=least, most=most):
            return known[0] * least if least == most else None
    return sum(known)


def word_start(word: CharSet) -> Node:
    return series(Group("?<!", word), Group("?=", word))


def word_end(word: CharSet) -> Node:
    return series(Group("?<=", word), Group("?!", word))


def word_boundary(word: CharSet) -> Node:
    return choice(word_start(word), word_end(word))


EMPTY = Series(())
TEXT_START = Group("?<!", ANY)
TEXT_END = Group("?!", ANY)
LINE_START = Group("?<!", ~NEWLINE)
INNER_LINE_START = series(LINE_START, choice(TEXT_START, Group("?=", ANY)))  # not after a final newline
LINE_END = Group("?!", ~NEWLINE)
LINE_BREAK = Group("?>", choice(series(one_of("\r"), NEWLINE), one_of("\n\v\f\r\x85\u2028\u2029")))
