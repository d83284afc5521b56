"""Parse the syntax of Rust's fancy-regex, which tokenizers 1.0 uses for the patterns of format 2.0."""

import itertools
import operator
import re

from tokviz.engine.patterns import sets, tree
from tokviz.engine.patterns.parser import CONTROL_ESCAPES, Parser
from tokviz.engine.patterns.sets import ANY, HEX_DIGIT, NEWLINE, CharSet
from tokviz.engine.patterns.tree import Group, Keep, Node, Repeat, series
from tokviz.errors import quote

_REPEATS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_OPERATORS = {"&&": operator.and_, "--": operator.sub, "~~": operator.xor}
_BEFORE_FINAL_NEWLINES = Group("?=", series(Repeat(NEWLINE, 0, None), tree.TEXT_END))
_ANCHORS = (tree.TEXT_START, tree.TEXT_END, tree.INNER_LINE_START, tree.LINE_END, _BEFORE_FINAL_NEWLINES)
_ESCAPES: dict[str, Node] = {
    "A": tree.TEXT_START,
    "z": tree.TEXT_END,
    "Z": _BEFORE_FINAL_NEWLINES,
    "K": Keep(),
    "R": tree.LINE_BREAK,
    "N": ~NEWLINE,
    "O": ANY,
}
_UNSUPPORTED = {
    r"\\G": r"\G",
    r"\\g|\(\?P>": "a call of a group",
    r"\(\?~": "an absent group",
    r"\(\?\(": "a conditional group",
    r"\(\*[A-Z]": "a backtracking verb",
}
_ANY_UNSUPPORTED = "|".join(_UNSUPPORTED)


class Fancy(Parser):
    """The parser for patterns that are marked "fancy_regex"."""

    unicode = "tokenizers-1.0"
    flags_leak = True
    boundaries = r"b\{(?:start|end)(?:-half)?\}|[bB](?!\{(?![,0-9]))|[<>]"
    line_start: Node = tree.LINE_START

    def items(self) -> list[Node]:
        items: list[Node] = []
        while self.skip_blanks() not in ("", "|", ")"):
            node = self.quantified(*self.atom())
            if node != tree.EMPTY:
                items.append(node)
        if Keep() in itertools.takewhile(tree.can_be_empty, reversed(items)):
            raise self.unsupported(r"\K with nothing after it")
        return items

    def skip_blanks(self) -> str:
        """Skip comments, and also whitespace if the x flag is set. Return the next character."""
        comment = r"\(\?#(?:\\.|[^\\)])*\)"
        self.scan(rf"(?:{comment}|[ \t\n\r]|#[^\n]*)+" if "x" in self.flags else f"(?:{comment})+")
        return self.peek()

    # Repeats

    def quantified(self, node: Node, repeatable: bool) -> Node:
        """Return `node` with the quantifier that follows it, if there is one."""
        counts = self.counts()
        if counts is None:
            return node
        if not repeatable:
            raise self.invalid("there is nothing to repeat")
        return self.repeat(node, *counts)

    def counts(self) -> tuple[int, int | None] | None:
        """Parse a quantifier, and return its minimum and maximum. Return None if there is none."""
        sign = self.skip_blanks()
        if sign in _REPEATS:
            self.position += 1
            return _REPEATS[sign]
        counted = r"\{_(?=[,0-9])([0-9]{0,19})_(?:(,)_([0-9]{0,19})_)?\}"
        found = self.scan(counted.replace("_", r"\s*" * ("x" in self.flags))) if sign == "{" else None
        if not found:
            return None
        least = int(found[1] or 0)
        return least, int(found[3]) if found[3] else None if found[2] else least

    def repeat(self, body: Node, least: int, most: int | None, *, may_possess: bool = True) -> Node:
        if most is not None and most < least:
            raise self.unsupported("a repeat whose minimum is above its maximum")
        self.skip_blanks()
        repeat = Repeat(body, least, most, lazy=self.take("?") != ("U" in self.flags))
        return Group("?>", repeat) if may_possess and self.take("+") else repeat

    # Atoms

    def atom(self) -> tuple[Node, bool]:
        """Parse the next node. Return the node and whether it may be repeated."""
        if self.peek() in "\\(" and (found := self.scan(_ANY_UNSUPPORTED)):
            raise self.unsupported(next(v for k, v in _UNSUPPORTED.items() if re.fullmatch(k, found[0])))
        char = self.next_char("too early")
        if char in _REPEATS:
            raise self.invalid("there is nothing to repeat", "put a backslash before the character itself")
        if char == "(":
            return self.group()
        if char == "[":
            return self.bracket(), True
        if char == ".":
            return ANY if "s" in self.flags else ~NEWLINE, True
        if char == "^":
            return self.line_start if "m" in self.flags else tree.TEXT_START, True
        if char == "$":
            return tree.LINE_END if "m" in self.flags else tree.TEXT_END, True
        node = self.escape() if char == "\\" else self.literal(ord(char))
        return node, node != Keep()

    def literal(self, point: int) -> CharSet:
        return self.folded(sets.between(point, point))

    def group(self) -> tuple[Node, bool]:
        self.skip_blanks()
        if not self.take("?"):
            return self.capture(), True
        for kind in ("?>", "?=", "?!", "?<=", "?<!"):
            if self.take(kind[1:]):
                return Group(kind, self.look_behind() if "<" in kind else self.group_body()), kind == "?>"
        if found := self.scan(r"P?<([^>]+)>|'([^']+)'"):
            return self.capture(found[1] or found[2]), True
        if found := self.scan(r"P=(\w+)\)"):
            return self.reference(found[1]), True
        body = self.flag_group()
        return body, body != tree.EMPTY and (body in _ANCHORS or not tree.is_look_around(body))

    def look_behind(self) -> Node:
        outer, self.line_start = self.line_start, tree.LINE_START
        body = self.group_body()
        self.line_start = outer
        for option in body.items if isinstance(body, tree.Choice) else (body,):
            atomic = any(isinstance(node, Group) and node.kind == "?>" for node in tree.walk(option))
            if atomic and tree.width(option) is None:
                raise self.invalid("a look-behind whose length varies cannot contain an atomic part")
        return body

    def flag_group(self) -> Node:
        """Parse the rest of `(?flags)` or `(?flags:…)`."""
        found = self.scan(r"(?!\))(?!-\))([imsxUuR]*)(?:-([imsxUR]*))?([:)])")
        if not found:
            raise self.invalid(f"{quote('(?' + self.peek(2))} does not start a known kind of group")
        if "R" in found[1]:
            raise self.unsupported("the option R")
        flags = (self.flags | set(found[1])) - set(found[2] or "")
        if found[3] == ":":
            return self.group_body(flags)
        self.flags = flags
        return tree.EMPTY

    # Escapes

    def escape(self) -> Node:
        if found := self.scan("[AzZKRNO]"):
            return _ESCAPES[found[0]]
        if (boundary := self.boundary()) is not None:
            return boundary
        if found := self.scan(r"k<([^>]*)>|k'([^']*)'|([0-9]+)"):
            return self.reference(found[1] or found[2] or found[3] or "")
        return self.set_escape(in_bracket=False) or self.literal(self.char_escape())

    def boundary(self) -> Node | None:
        found = self.scan(self.boundaries)
        if not found:
            return None
        word = self.word(in_bracket=False)
        return {
            "b": tree.word_boundary(word),
            "B": Group("?!", tree.word_boundary(word)),
            "<": tree.word_start(word),
            ">": tree.word_end(word),
            "b{start}": tree.word_start(word),
            "b{end}": tree.word_end(word),
            "b{start-half}": Group("?<!", word),
            "b{end-half}": Group("?!", word),
        }[found[0]]

    def word(self, *, in_bracket: bool) -> CharSet:
        return self.named_set(r"\w")

    def set_escape(self, *, in_bracket: bool) -> CharSet | None:
        r"""Parse an escape for a set, such as `\d` or `\p{L}`. Return None for any other escape."""
        if found := self.scan("[wdshWDSH]"):
            letter = found[0].lower()
            if letter == "w":
                members = self.word(in_bracket=in_bracket)
            else:
                members = HEX_DIGIT if letter == "h" else self.named_set("\\" + letter)
            return members if found[0].islower() else ~members
        if found := self.scan(r"([pP])(?:\{(\^?)([^}]*)\}|([^{]))"):
            members = self.folded(self.property(found[4] or found[3]))
            return ~members if (found[1] == "P") != bool(found[2]) else members
        return None

    def property(self, written: str) -> CharSet:
        name = re.sub("[-_ ]", "", written).lower()
        if found := re.fullmatch("(gc|generalcategory|sc|script|scx|scriptextensions)(!=|=|:)(.*)", name):
            members = self.named_set("scx=" * (found[1] in ("scx", "scriptextensions")) + found[3])
            return ~members if found[2] == "!=" else members
        if name.startswith(
            ("age=", "gcb=", "wb=", "sb=", "graphemeclusterbreak=", "wordbreak=", "sentencebreak=")
        ):
            raise self.unsupported(f"the property {quote(written)}")
        return self.named_set(name if name == "isc" else name.removeprefix("is"))

    def char_escape(self) -> int:
        """Parse an escape for one character, and return its code point."""
        if found := self.scan(
            r"[xuU]\{([0-9a-fA-F]{1,8})\}|x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|U([0-9a-fA-F]{8})"
        ):
            point = int(found[found.lastindex or 0], 16)
            if point > 0x10FFFF or 0xD800 <= point <= 0xDFFF:
                raise self.invalid(f"{point:X} is not a character")
            return point
        char = self.next_char("with a backslash")
        if char.isascii() and char.isalpha() and char not in CONTROL_ESCAPES:
            raise self.invalid(rf"\{char} is not a known escape, or is incomplete")
        return CONTROL_ESCAPES.get(char, ord(char))

    # Brackets

    def bracket(self) -> CharSet:
        """Parse a character class after its "["."""
        negated = self.take("^")
        self.count_class()
        with self.nested():
            leading = self.scan(r"\]|-+")
            members = self.bracket_union(sets.one_of(leading[0]) if leading else sets.NOTHING)
            while found := self.scan("&&|--|~~"):
                members = _OPERATORS[found[0]](members, self.bracket_union(sets.NOTHING))
        self.take("]")
        return ~members if negated else members

    def bracket_union(self, first: CharSet) -> CharSet:
        parts = [first]
        while self.peek() != "]" and self.peek(2) not in _OPERATORS:
            parts.append(self.bracket_range())
        return self.folded(sets.union(parts))

    def bracket_range(self) -> CharSet:
        if (found := self.scan(r"\[:(\^?)([a-z]+):\]")) is not None:
            if (posix := sets.named(f"[:{found[2]}:]", self.unicode)) is not None:
                return ~self.folded(posix) if found[1] else posix
            self.position = found.start()
        if self.take("["):
            return self.bracket()
        first = self.bracket_member()
        if not self.scan(r"-(?![-\]])"):
            return sets.between(first, first) if isinstance(first, int) else first
        last = self.bracket_member()
        if not isinstance(first, int) or not isinstance(last, int):
            raise self.invalid("a range starts or ends with a class", r"write \- for the character itself")
        if last < first:
            raise self.invalid("a range ends before it starts")
        return sets.between(first, last)

    def bracket_member(self) -> CharSet | int:
        char = self.next_char('inside a "["')
        if char != "\\":
            return ord(char)
        if found := self.scan("[AzBGKRk]"):  # these have no meaning in brackets
            return ord(found[0])
        if self.scan("[0-9]"):
            raise self.invalid("brackets cannot contain a back-reference", r"write a code point as \x{41}")
        return 8 if self.take("b") else self.set_escape(in_bracket=True) or self.char_escape()


class FancyAsOniguruma(Fancy):
    """The parser for patterns marked "oniguruma" in format 2.0. tokenizers 1.0 only imitates that syntax."""

    boundaries = "[bB]"
    line_start = tree.INNER_LINE_START

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.flags = frozenset("m")

    def quantified(self, node: Node, repeatable: bool) -> Node:
        atom = node
        while True:
            counted = self.skip_blanks() == "{"
            if (counts := self.counts()) is None:
                return node
            if node in _ANCHORS or (not repeatable and node != tree.EMPTY):
                raise self.invalid("an anchor or look-around cannot be repeated")
            if node is not atom:
                self.count_stacked_repeat()
            least, most = counts
            if most is not None and most < least:
                node = Group("?>", self.repeat(node, most, least, may_possess=False))
            else:
                node = self.repeat(node, least, most, may_possess=not counted)
            repeatable = True

    def bracket_range(self) -> CharSet:
        if found := self.scan(r"\\[wW]"):  # read as a nested bracket, so a "-" may follow
            word = self.folded(self.word(in_bracket=True))
            return word if found[0].islower() else ~word
        return super().bracket_range()

    def word(self, *, in_bracket: bool) -> CharSet:
        word = self.named_set(r"\w") - sets.one_of("\u200c\u200d")
        return word if in_bracket else word | sets.one_of("²³¹¼½¾")
