"""Parse the syntax of Oniguruma, which tokenizers 0.23 uses for the patterns of format 1.0."""

import re

from tokviz.engine.patterns import sets, tree
from tokviz.engine.patterns.parser import CONTROL_ESCAPES, Parser
from tokviz.engine.patterns.sets import ANY, ASCII, HEX_DIGIT, NEWLINE, CharSet
from tokviz.engine.patterns.tree import Group, Keep, Node, Repeat, choice, series
from tokviz.errors import TokvizError, quote

_MAX_COUNT = 100_000
_REPEATS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_ASCII_FLAGS = {
    r"\w": "WP",
    r"[\w]": "WP",
    "word": "WP",
    r"\d": "DP",
    "digit": "DP",
    r"\s": "SP",
    "space": "SP",
}
_POSIX_NAMES = ("alnum", "alpha", "blank", "cntrl", "graph", "lower", "print", "punct", "upper", "xdigit")
_ASCII_FLAGS |= dict.fromkeys(_POSIX_NAMES, "P")
_ANCHORS = {
    "^": tree.INNER_LINE_START,
    "$": tree.LINE_END,
    r"\A": tree.TEXT_START,
    r"\z": tree.TEXT_END,
    r"\Z": Group("?=", series(Repeat(NEWLINE, 0, 1), tree.TEXT_END)),
    r"\K": Keep(),
}
_ESCAPES: dict[str, Node] = {"R": tree.LINE_BREAK, "N": ~NEWLINE, "O": ANY}
_UNSUPPORTED = {
    r"\\[XyY]": "a grapheme escape",
    r"\\G": r"\G",
    r"\\g[<']": "a call of a group",
    r"\(\?~": "an absent group",
    r"\(\?\(": "a conditional group",
    r"\(\?\{|\(\*[A-Z]": "a callout",
}
_ANY_UNSUPPORTED = "|".join(_UNSUPPORTED)


class _Byte(int):
    r"""A byte that cannot start a UTF-8 character, from an escape such as \x9F. It never matches alone."""


class Oniguruma(Parser):
    """The parser for Oniguruma's syntax."""

    unicode = "tokenizers-0.23"

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self.behind: tuple[str, ...] = ()  # the look-behinds that enclose the current position
        self.anchors: dict[int, Node] = {}  # keyed by id(), as equal nodes need not be anchors

    def parse(self) -> Node:
        root = super().parse()
        if self.numbered_references and self.names:
            raise self.invalid("a pattern with named groups refers to a group by number", r"write \k<name>")
        return root

    def items(self) -> list[Node]:
        items: list[Node] = []
        run: list[int] = []  # pending literals: when case is ignored, two of them can match one character
        while self.skip_blanks() not in ("", "|", ")"):
            atom, repeatable = self.atom()
            if isinstance(atom, int) and not self.at_quantifier():
                run.append(atom)
                continue
            node = series(*self.literal([atom])) if isinstance(atom, int) else atom
            items += [*self.literal(run), self.quantified(node, repeatable)]
            run = []
        return items + self.literal(run)

    def skip_blanks(self) -> str:
        """Skip comments, and also whitespace if the x flag is set. Return the next character."""
        comment = r"\(\?#(?:\\.|[^\\)])*\)"
        self.scan(rf"(?:{comment}|[ \t\n\r\f]|#[^\n]*)+" if "x" in self.flags else f"(?:{comment})+")
        return self.peek()

    # Repeats

    def at_quantifier(self) -> bool:
        start = self.position
        found = self.quantifier(tree.EMPTY)
        self.position = start
        return found is not None

    def quantified(self, node: Node, repeatable: bool) -> Node:
        """Return `node` with all the quantifiers that follow it."""
        atom = node
        while (repeated := self.quantifier(node)) is not None:
            if not repeatable:
                raise self.invalid("an anchor or look-around cannot be repeated")
            if node is not atom:
                self.count_stacked_repeat()
            node = repeated
        return node

    def quantifier(self, body: Node) -> Node | None:
        """Parse one quantifier and return the repeated `body`. Return None if there is no quantifier."""
        sign = self.skip_blanks()
        if sign in _REPEATS:
            self.position += 1
            repeat = Repeat(body, *_REPEATS[sign], lazy=self.take("?"))
            return Group("?>", repeat) if not repeat.lazy and self.take("+") else repeat
        found = self.scan(r"\{(?=,?[0-9])([0-9]*)(,?)([0-9]*)\}") if sign == "{" else None
        if not found:
            return None
        least = self.count(found[1] or "0")
        most = self.count(found[3]) if found[3] else None if found[2] else least
        if most is not None and most < least:
            return Group("?>", Repeat(body, most, least))  # {3,1} means a possessive {1,3}
        return Repeat(body, least, most, lazy=bool(found[2]) and self.take("?"))  # x{2}? is (?:x{2})?

    def count(self, digits: str) -> int:
        count = int(digits.lstrip("0")[:9] or 0)
        if count > _MAX_COUNT:
            raise self.invalid(f"a repeat count is above {_MAX_COUNT:,}")
        return count

    # Atoms

    def atom(self) -> tuple[Node | int, bool]:
        """Parse the next node or literal code point. Return it and whether it may be repeated."""
        if self.at_quantifier():
            raise self.invalid("there is nothing to repeat", "put a backslash before the character itself")
        if self.peek() in "\\(" and (found := self.scan(_ANY_UNSUPPORTED)):
            raise self.unsupported(next(v for k, v in _UNSUPPORTED.items() if re.fullmatch(k, found[0])))
        if found := self.scan(r"[$^]|\\[AzZKbB]"):
            anchor = self.anchor(found[0])
            self.anchors[id(anchor)] = anchor
            return anchor, False
        char = self.next_char("too early")
        if char == "(":
            return self.group()
        if char == "[":
            return self.bracket(), True
        if char == ".":
            return ANY if "m" in self.flags else ~NEWLINE, True
        return self.escape() if char == "\\" else ord(char), True

    def anchor(self, written: str) -> Node:
        if written in _ANCHORS:
            if self.behind and written in (r"\z", r"\Z"):
                raise self.invalid(f"a look-behind cannot contain {written}")
            return _ANCHORS[written]
        boundary = tree.word_boundary(self.class_set(r"\w"))
        return boundary if written == r"\b" else Group("?!", boundary)

    def group(self) -> tuple[Node, bool]:
        if not self.take("?"):
            return self.capture(), True
        if self.take(":"):
            body = self.group_body()
            return body, not self.is_anchor(body)
        if self.take(">"):
            return Group("?>", self.group_body()), True
        for kind in ("?=", "?!", "?<=", "?<!"):
            if self.take(kind[1:]):
                return Group(kind, self.look_body(kind)), False
        if found := self.scan(r"<([^\W\d][^>)]*)>|'([^\W\d][^')]*)'"):
            return self.capture(found[1] or found[2]), True
        return self.flag_group(), True

    def is_anchor(self, node: Node) -> bool:
        """Return whether `node` is an anchor or a look-around, which Oniguruma refuses to repeat."""
        if id(node) in self.anchors or tree.is_look_around(node):
            return True
        return isinstance(node, tree.Choice) and any(map(self.is_anchor, node.items))

    def capture(self, name: str | None = None) -> Node:
        if "?<!" in self.behind:
            raise self.invalid("a negative look-behind cannot contain a capturing group", "write (?:…)")
        return super().capture(name)

    def look_body(self, kind: str) -> Node:
        outer = self.behind
        if "<" in kind:
            self.behind += (kind,)
        if (outer and "<" not in kind) or (kind == "?<!" and "?<=" in outer):
            raise self.invalid(f"a look-behind cannot contain ({kind}…)")
        body = self.group_body()
        self.behind = outer
        if "<" in kind and any(map(_is_atomic_repeat, tree.walk(body))):
            raise self.unsupported(r"\R or an atomic or possessive repeat in a look-behind")
        return body

    def flag_group(self) -> Node:
        """Parse the rest of `(?flags)` or `(?flags:…)`."""
        found = self.scan(r"((?:[-imxWDSPCIL]|y\{[gw]\})+)([:)])")
        if not found:
            raise self.invalid(
                f"{quote('(?' + self.peek(2))} does not start a known kind of group",
                "write a named group as (?<name>…)",
            )
        if set(found[1]) & set("CIL"):
            raise self.unsupported(f"the option {quote(found[1])}")
        on, _, off = found[1].partition("-")
        flags = (self.flags | set(on)) - set(off)
        if found[2] == ":":
            return self.group_body(flags)
        outer, self.flags = self.flags, flags
        with self.nested():
            body = self.alternatives()  # a(?i)b|c is a(?i:b|c)
        self.flags = outer
        return body

    def literal(self, points: list[int]) -> list[Node]:
        """Return the nodes that match these literal characters under the current flags."""
        singles = [self.folded(sets.between(point, point)) for point in points]
        if "i" not in self.flags:
            return list(singles)
        nodes: list[Node] = []
        start = 0
        while start < len(singles):
            length, others = self.long_matches(tuple(singles[start : start + 3]))
            nodes.append(choice(series(*singles[start : start + length]), *others))
            start += length
        return nodes

    def long_matches(self, ahead: tuple[CharSet, ...]) -> tuple[int, list[Node]]:
        """Find what matches the next characters if case is ignored, but has another length, as ß matches ss.

        Return how many of the characters in `ahead` are covered, and the other nodes that match them.
        """
        reverse_folds = sets.reverse_long_folds(self.unicode)
        for several in (ahead, ahead[:2]):
            if several in reverse_folds:
                return len(several), [reverse_folds[several]]
        return 1, self.expanded_folds(ahead[0]) if ahead[0].edges[:1] > (0x7F,) else []

    def expanded_folds(self, members: CharSet) -> list[Node]:
        """Return a node for each longer text that matches one of `members` if case is ignored: ss for ß."""
        folds = (fold for char, fold in sets.long_folds(self.unicode).items() if ord(char) in members)
        return [series(*(self.folded(sets.one_of(char)) for char in fold)) for fold in dict.fromkeys(folds)]

    # Escapes

    def escape(self) -> Node | int:
        if found := self.scan("[RNO]"):
            return _ESCAPES[found[0]]
        if found := self.scan(r"k<([^>]*)>|k'([^']*)'"):
            return self.reference(found[1] or found[2] or "")
        if self.peek(2) in ("k<", "k'"):
            raise self.invalid("a group's name is never closed")
        start = self.position
        if (found := self.scan("[1-9][0-9]{0,8}")) and int(found[0]) <= max(9, self.captures):
            return self.reference(found[0])
        self.position = start
        atom = self.set_escape(r"\w") or self.char_escape()
        if isinstance(atom, _Byte) and atom < 0xC0:
            raise self.not_utf8(atom)
        return sets.NOTHING if isinstance(atom, _Byte) else atom

    def set_escape(self, word: str) -> CharSet | None:
        r"""Parse an escape for a set, such as `\d` or `\p{L}`. Return None for any other escape.

        `word` names the set of word characters. Inside brackets, that set lacks ², ½ and four others.
        """
        if found := self.scan("[wdshWDSH]"):
            letter = found[0].lower()
            name = word if letter == "w" else "\\" + letter
            members = HEX_DIGIT if letter == "h" else self.class_set(name)
            return members if found[0].islower() else ~members
        if found := self.scan(r"([pP])\{(\^?)([^}]*)(\}?)"):
            if not found[4]:
                raise self.invalid("a property's name is never closed")
            name = re.sub("[-_ ]", "", found[3]).lower()
            members = self.class_set(r"[\w]" if name == "word" and word != r"\w" else name)
            return ~members if (found[1] == "P") != bool(found[2]) else members
        return None

    def class_set(self, name: str) -> CharSet:
        """Return a named set, or only its ASCII part if a flag requires that."""
        members = self.named_set(name)
        flags = _ASCII_FLAGS.get(name.removeprefix("[:").removesuffix(":]"), "")
        return members if self.flags.isdisjoint(flags) else members & ASCII

    def char_escape(self) -> int:
        """Parse an escape for one character, and return its code point or a `_Byte`."""
        if found := self.scan(r"x\{([0-9a-fA-F]{1,8})\}|u([0-9a-fA-F]{4})"):
            return self.code_point(int(found[1] or found[2], 16), found.start())
        if found := self.scan(r"o\{([0-7]{1,11})\}"):
            return self.code_point(int(found[1], 8), found.start())
        if self.scan(r"x\{[0-9a-fA-F]+[ \n]|o\{[0-7]+[ \n]|M-"):
            raise self.unsupported("a code point sequence or meta escape")
        if self.scan(r"x\{[0-9a-fA-F]|o\{[0-9]|u."):
            raise self.invalid("a code point is written incorrectly", r"write it as \x{1F600} or \u00E9")
        if found := self.scan(r"(?:c|C-)([^\\])"):
            return 0x7F if found[1] == "?" else ord(found[1]) & 0x9F
        if self.scan("[cCM]"):
            raise self.invalid("a control escape is incomplete")
        if (byte := self.byte_escape()) is not None:
            return byte if byte < 0x80 else self.utf8_escape(byte) if 0xC0 <= byte <= 0xF4 else _Byte(byte)
        char = self.next_char("with a backslash")
        return CONTROL_ESCAPES.get(char, ord(char))

    def code_point(self, point: int, start: int) -> int:
        if point > 0x13FFFF and self.source[start - 2] != "-":  # a range may end anywhere
            raise self.invalid(f"{point:X} is not a code point")
        return point

    def byte_escape(self) -> int | None:
        if found := self.scan("x(?=.)([0-9a-fA-F]{0,2})"):
            return int(found[1] or "0", 16)
        found = self.scan("[0-7]{1,3}")
        return int(found[0], 8) & 0xFF if found else None

    def utf8_escape(self, first: int) -> int:
        r"""Parse the remaining bytes of a UTF-8 character, and return its code point.

        Above 7F, \xHH is a byte and not a code point: é is \xC3\xA9.
        """
        data = [first]
        while len(data) < 2 + (first >= 0xE0) + (first >= 0xF0) and self.take("\\"):
            data.append(self.byte_escape() or 0)
        try:
            return ord(bytes(data).decode())
        except ValueError:
            raise self.not_utf8(first) from None

    def not_utf8(self, byte: int) -> TokvizError:
        return self.invalid("escaped bytes are not UTF-8", rf"write \x{{{byte:X}}} for the character")

    # Brackets

    def bracket(self) -> Node:
        """Parse a character class after its "["."""
        negated, members = self.bracket_body()
        members = self.folded(members)
        if negated:
            return ~members
        return choice(members, *self.expanded_folds(members)) if "i" in self.flags else members

    def bracket_body(self) -> tuple[bool, CharSet]:
        """Parse a class up to its "]". Return whether it is negated, and the members that it lists."""
        negated, start = self.take("^"), self.position
        self.count_class()
        operands: list[list[CharSet]] = [[]]
        with self.nested():
            while self.position == start or not self.take("]"):
                if self.take("&&"):
                    operands.append([])
                else:
                    operands[-1].append(self.bracket_range(negated))
        members = sets.union(operands[0])
        for operand in operands[1:]:
            members &= sets.union(operand)
        return negated, members

    def bracket_range(self, negated: bool) -> CharSet:
        nested = self.peek() == "[" and self.peek(2) != "[:"
        first = last = self.bracket_member()
        if not nested and self.scan(r"-(?!\]|&&)"):
            if isinstance(first, int) and self.peek() == "[" and self.peek(2) != "[:":
                raise self.unsupported("a range that ends with a bracket")
            last = self.bracket_member()
        elif isinstance(first, CharSet):
            return first
        if isinstance(first, CharSet) or isinstance(last, CharSet):
            raise self.invalid("a range starts or ends with a class", r"write \- for the character itself")
        if last < first:
            raise self.invalid("a range ends before it starts")
        if not isinstance(last, _Byte) or (first > 0x7F and not isinstance(first, _Byte)):
            return sets.between(first, last)
        if negated and first <= 0xF4 <= last:  # what this matches depends on the library's optimizer
            raise self.unsupported(r"a negated range of bytes (the character is \x{FF}, not \xFF)")
        return sets.between(first, last) & ASCII

    def bracket_member(self) -> CharSet | int:
        if found := self.scan(r"\[:(\^?)([^\W\d_]+):\]"):
            members = self.class_set(f"[:{found[2]}:]")
            return ~members if found[1] else members
        char = self.next_char('inside a "["')
        if char == "[":
            negated, members = self.bracket_body()
            return ~members if negated else members
        if char != "\\":
            return ord(char)
        return 8 if self.take("b") else self.set_escape(r"[\w]") or self.char_escape()


def _is_atomic_repeat(node: Node) -> bool:
    return isinstance(node, Group) and node.kind == "?>" and tree.width(node) is None
