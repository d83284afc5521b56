"""The grammar that all regex syntaxes share: alternatives, sequences and groups."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from tokviz import limits
from tokviz.engine.patterns import sets
from tokviz.engine.patterns.sets import CharSet
from tokviz.engine.patterns.tree import (
    Backreference,
    Capture,
    Group,
    Keep,
    Node,
    choice,
    is_look_around,
    series,
    walk,
)
from tokviz.engine.unicode.tables import Tables
from tokviz.errors import LimitError, TokvizError, quote

CONTROL_ESCAPES = {"t": 9, "n": 10, "v": 11, "f": 12, "r": 13, "a": 7, "e": 27}


class Parser(ABC):
    """A parser that reads one pattern from left to right. Each regex syntax is a subclass."""

    unicode: Tables
    """The Unicode tables that this syntax uses."""
    flags_leak = False
    """Whether a flag that is set inside a group, other than (?:…), stays set after it."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.position = 0
        self.flags: frozenset[str] = frozenset()
        self.depth = 0
        self.stacked_repeats = 0
        self.classes = 0
        self.captures = 0
        self.open_captures: set[int] = set()
        self.names: dict[str, list[int]] = {}
        self.numbered_references: list[int] = []

    def parse(self) -> Node:
        """Return the tree of the whole pattern, or raise a TokvizError."""
        tree = self.alternatives()
        if self.peek():
            raise self.invalid('this ")" has no matching "("', r"write \) for the character itself")
        if any(not 0 < number <= self.captures for number in self.numbered_references):
            raise self.invalid("a back-reference names a group that does not exist")
        for look in filter(is_look_around, walk(tree)):
            self.check_look_around(look)
        return tree

    @abstractmethod
    def items(self) -> list[Node]:
        """Parse the nodes up to the next "|" or ")", or to the end of the pattern."""

    def alternatives(self) -> Node:
        options = [series(*self.items())]
        while self.take("|"):
            options.append(series(*self.items()))
        return choice(*options)

    def group_body(self, flags: frozenset[str] | None = None) -> Node:
        """Parse up to the closing parenthesis. `flags`, if given, apply only inside the group."""
        outer, self.flags = self.flags, self.flags if flags is None else flags
        with self.nested():
            body = self.alternatives()
        if not self.take(")"):
            raise self.invalid('a "(" is never closed', r'add ")", or write \( for the character itself')
        if flags is not None or not self.flags_leak:
            self.flags = outer
        return body

    def capture(self, name: str | None = None) -> Node:
        self.captures += 1
        if name is not None:
            self.names.setdefault(name, []).append(self.captures)
        self.open_captures.add(number := self.captures)
        body = self.group_body()
        self.open_captures.remove(number)
        return Capture(number, body)

    def reference(self, target: str) -> Node:
        """Return a back-reference. `target` is a name, a number, or a relative number such as -1."""
        if target in self.names:
            numbers = self.names[target]
        elif re.fullmatch("[-+]?[0-9]{1,9}", target):
            numbers = [int(target) + {"-": self.captures + 1, "+": self.captures}.get(target[0], 0)]
            self.numbered_references += numbers
        else:
            raise self.invalid(f"no group before this point is named {quote(target)}")
        if "i" in self.flags:
            raise self.unsupported("a back-reference that ignores case")
        if len(numbers) > 1 or numbers[0] in self.open_captures:
            raise self.unsupported("a back-reference to several groups or to its own group")
        return Backreference(numbers[0])

    def named_set(self, name: str) -> CharSet:
        self.count_class()
        members = sets.named(name, self.unicode)
        if members is None:
            raise self.invalid(f"{quote(name)} is not a known property", r"use one such as \p{L} or \p{Han}")
        return members

    def folded(self, members: CharSet) -> CharSet:
        """Return the set `members`. If the pattern ignores case here, {a} becomes {a, A}."""
        return sets.fold(members, self.unicode) if "i" in self.flags else members

    # Reading

    def peek(self, length: int = 1) -> str:
        return self.source[self.position : self.position + length]

    def take(self, text: str) -> bool:
        """Consume `text` if it comes next, and return whether it did."""
        found = self.source.startswith(text, self.position)
        self.position += len(text) * found
        return found

    def scan(self, expression: str) -> re.Match[str] | None:
        """Consume and return a match of `expression` at the current position, or return None."""
        found = re.compile(expression, re.DOTALL).match(self.source, self.position)
        if found:
            self.position = found.end()
        return found

    def next_char(self, where: str) -> str:
        """Consume one character. `where` completes the error message if the pattern has ended."""
        char = self.peek()
        if not char:
            raise self.invalid(f"the pattern ends {where}")
        self.position += 1
        return char

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.depth += 1
        self.check_depth(self.depth)
        yield
        self.depth -= 1

    # Limits and errors

    def check_depth(self, depth: int) -> None:
        if depth > limits.MAX_PATTERN_NESTING:
            raise self.too_large(f"nests more than {limits.MAX_PATTERN_NESTING} deep")

    def check_look_around(self, look: Node) -> None:
        inside = set(map(type, walk(look)))
        if Keep in inside:
            raise self.unsupported(r"\K in a look-around")
        if Backreference in inside and isinstance(look, Group) and "<" in look.kind:
            raise self.unsupported("a back-reference in a look-behind")

    def count_stacked_repeat(self) -> None:
        """Count a repeat of a repeat, as in `a{2}{3}`, towards the limit on a pattern's nesting depth."""
        self.stacked_repeats += 1
        self.check_depth(self.depth + self.stacked_repeats)

    def count_class(self) -> None:
        self.classes += 1
        if self.classes > limits.MAX_PATTERN_CLASSES:
            raise self.too_large(f"has over {limits.MAX_PATTERN_CLASSES:,} classes")

    def too_large(self, how: str) -> LimitError:
        return LimitError(f"the pattern {quote(self.source)} {how}; simplify it")

    def invalid(self, reason: str, advice: str = "correct the pattern") -> TokvizError:
        place = f"near character {max(self.position, 1):,}"
        return TokvizError(f"{quote(self.source)} is not a valid pattern: {reason} ({place}); {advice}")

    def unsupported(self, construct: str) -> TokvizError:
        return TokvizError(
            f"{construct} is not supported by tokviz (near character {self.position:,} of the pattern "
            f"{quote(self.source)}); write the pattern without it"
        )
