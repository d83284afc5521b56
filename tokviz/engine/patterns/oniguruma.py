"""Oniguruma's dialect, in which tokenizers 0.23 reads the patterns of format 1.0."""

import re

from tokviz.engine.patterns import sets, tree
from tokviz.engine.patterns.parser import CONTROL_ESCAPES, Parser
from tokviz.engine.patterns.sets import ANY, ASCII, HEX_DIGIT, NEWLINE, CharSet
from tokviz.engine.patterns.tree import Group, Keep, Node, Repeat, choice, series
from tokviz.errors import quote

_MAX_COUNT = 100_000
_REPEATS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_ANCHORS = {
    "^": series(tree.LINE_START, choice(tree.TEXT_START, Group("?=", ANY))),  # not after a final newline
    "$": tree.LINE_END,
    r"\A": tree.TEXT_START,
    r"\z": tree.TEXT_END,
    r"\Z": Group("?=", series(Repeat(NEWLINE, 0, 1), tree.TEXT_END)),
    r"\K": Keep(),
}
_UNSUPPORTED = {
    r"\\[XyY]": "a grapheme escape",
    r"\\G": r"\G",
    r"\\g[<']": "a call of a group",
    r"\(\?~": "an absent group",
    r"\(\?\(": "a conditional group",
    r"\(\?\{|\(\*[A-Z]": "a callout",
}
_ANY_UNSUPPORTED = "|".join(_UNSUPPORTED)


class Oniguruma(Parser):
    format = "1.0"
    behind: tuple[str, ...] = ()
    """The look-behinds that enclose the current position."""

    def items(self) -> list[Node]:
        items: list[Node] = []
        run: list[int] = []  # literal characters wait here, as ignoring case can match two of them to one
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
        depth = self.depth
        while (repeated := self.quantifier(node)) is not None:
            if not repeatable:
                raise self.invalid("an anchor or look-around cannot be repeated")
            node, depth = repeated, depth + 1
            self.check_depth(depth)
        return node

    def quantifier(self, body: Node) -> Node | None:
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
            return Group("?>", Repeat(body, most, least))  # {3,1} is the dialect's possessive {1,3}
        return Repeat(body, least, most, lazy=bool(found[2]) and self.take("?"))  # x{2}? is (?:x{2})?

    def count(self, digits: str) -> int:
        count = int(digits.lstrip("0")[:9] or 0)
        if count > _MAX_COUNT:
            raise self.invalid(f"a repeat count is above {_MAX_COUNT:,}")
        return count

    # Atoms

    def atom(self) -> tuple[Node | int, bool]:
        """The next node or literal code point, and whether it may be repeated."""
        if self.at_quantifier():
            raise self.invalid("there is nothing to repeat", "put a backslash before the character itself")
        if self.peek() in "\\(" and (found := self.scan(_ANY_UNSUPPORTED)):
            raise self.unsupported(next(v for k, v in _UNSUPPORTED.items() if re.fullmatch(k, found[0])))
        if found := self.scan(r"[$^]|\\[AzZKbB]"):
            return self.anchor(found[0]), False
        char = self.next_char("early")
        if char == "(":
            return self.group()
        if char == "[":
            return self.bracket(), True
        if char == ".":
            return ANY if "m" in self.flags else ~NEWLINE, True
        return self.escape() if char == "\\" else ord(char), True

    def anchor(self, spelling: str) -> Node:
        if spelling in _ANCHORS:
            if self.behind and spelling in (r"\z", r"\Z"):
                raise self.invalid(f"a look-behind cannot hold {spelling}")
            return _ANCHORS[spelling]
        boundary = tree.word_boundary(self.class_set(r"\w", "W"))
        return boundary if spelling == r"\b" else Group("?!", boundary)

    def group(self) -> tuple[Node, bool]:
        if not self.take("?"):
            if "?<!" in self.behind:
                raise self.invalid("a negative look-behind cannot hold a capturing group", "write (?:…)")
            return self.capture(), True
        if self.take(":"):
            start = self.position
            body = self.group_body()
            return body, not _is_anchor(body) or start == self.position
        if self.take(">"):
            return Group("?>", self.group_body()), True
        for kind in ("?=", "?!", "?<=", "?<!"):
            if self.take(kind[1:]):
                return Group(kind, self.look_body(kind)), False
        if found := self.scan(r"<([^\W\d][^>)]*)>|'([^\W\d][^')]*)'"):
            return self.capture(found[1] or found[2]), True
        return self.flag_group(), True

    def look_body(self, kind: str) -> Node:
        outer = self.behind
        if "<" in kind:
            self.behind += (kind,)
        if (outer and "<" not in kind) or (kind == "?<!" and "?<=" in outer):
            raise self.invalid(f"a look-behind cannot hold ({kind}…)")
        body = self.group_body()
        self.behind = outer
        return body

    def flag_group(self) -> Node:
        found = self.scan(r"((?:[-imxWDSPCILa]|y\{[gw]\})+)([:)])")
        if not found:
            raise self.invalid(f"{quote('(?' + self.peek(2))} opens no known group", "name one as (?<name>…)")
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
        singles = [self.folded(sets.between(point, point)) for point in points]
        if "i" not in self.flags:
            return list(singles)
        nodes: list[Node] = []
        while len(nodes) < len(singles):
            start = len(nodes)
            length, others = self.long_matches(singles[start : start + 3])
            nodes += [choice(series(*singles[start : start + length]), *others)] + [tree.EMPTY] * (length - 1)
        return [node for node in nodes if node is not tree.EMPTY]

    def long_matches(self, ahead: list[CharSet]) -> tuple[int, list[Node]]:
        """How many of the next characters match something of another length (ß and ss), and what."""
        folds = sets.long_folds(self.format)
        if spelt := self.spelt_out(ahead[0]):
            return 1, spelt
        for length in range(len(ahead), 1, -1):
            chars = [
                char
                for char, fold in folds.items()
                if len(fold) == length and all(ord(c) in s for c, s in zip(fold, ahead, strict=False))
            ]
            if chars:
                return length, [sets.one_of("".join(chars))]
        return 1, []

    def spelt_out(self, members: CharSet) -> list[Node]:
        folds = (fold for char, fold in sets.long_folds(self.format).items() if ord(char) in members)
        return [series(*(self.folded(sets.one_of(char)) for char in fold)) for fold in dict.fromkeys(folds)]

    # Escapes

    def escape(self) -> Node | int:
        if found := self.scan("[RNO]"):
            return {"R": tree.LINE_BREAK, "N": ~NEWLINE, "O": ANY}[found[0]]
        if found := self.scan(r"k<([^>]*)>|k'([^']*)'"):
            return self.reference(found[1] or found[2] or "")
        if self.peek(2) in ("k<", "k'"):
            raise self.invalid("a group's name is never closed")
        start = self.position
        if (found := self.scan("[1-9][0-9]{0,8}")) and int(found[0]) <= max(9, self.captures):
            return self.reference(found[0])
        self.position = start
        return self.set_escape(r"\w") or self.char_escape()

    def set_escape(self, word: str) -> CharSet | None:
        """`word` names the set of word characters: inside brackets it lacks ², ½ and four more."""
        if found := self.scan("[wdshWDSH]"):
            letter = found[0].lower()
            name = word if letter == "w" else "\\" + letter
            members = HEX_DIGIT if letter == "h" else self.class_set(name, letter.upper())
            return members if found[0].islower() else ~members
        if found := self.scan(r"([pP])\{(\^?)([^}]*)(\}?)"):
            if not found[4]:
                raise self.invalid("a property's name is never closed")
            name = re.sub("[-_ ]", "", found[3]).lower()
            members = self.named_set(r"[\w]" if name == "word" and word != r"\w" else name)
            return ~members if (found[1] == "P") != bool(found[2]) else members
        return None

    def class_set(self, name: str, flag: str) -> CharSet:
        """A set that the given flag, or P, limits to ASCII."""
        members = self.named_set(name)
        return members & ASCII if self.flags & {flag, "P"} else members

    def char_escape(self) -> int:
        if found := self.scan(r"x\{([0-9a-fA-F]{1,8})\}|u([0-9a-fA-F]{4})"):
            return int(found[1] or found[2], 16)
        if found := self.scan(r"o\{([0-7]{1,11})\}"):
            return int(found[1], 8)
        if self.scan(r"x\{[0-9a-fA-F]+[ \n]|o\{[0-7]+[ \n]|M-"):
            raise self.unsupported("a code point sequence or meta escape")
        if self.scan(r"x\{[0-9a-fA-F]|o\{[0-9]|u."):
            raise self.invalid("a code point is misspelt", r"write it as \x{1F600} or \u00E9")
        if found := self.scan(r"(?:c|C-)([^\\])"):
            return 0x7F if found[1] == "?" else ord(found[1]) & 0x9F
        if self.scan("[cCM]"):
            raise self.invalid("a control escape is incomplete")
        if (byte := self.byte_escape()) is not None:
            return byte if byte < 0x80 else self.utf8_escape(byte)
        char = self.next_char("with a backslash")
        return CONTROL_ESCAPES.get(char, ord(char))

    def byte_escape(self) -> int | None:
        if found := self.scan("x(?=.)([0-9a-fA-F]{0,2})"):
            return int(found[1] or "0", 16)
        found = self.scan("[0-7]{1,3}")
        return int(found[0], 8) if found else None

    def utf8_escape(self, first: int) -> int:
        r"""Above 7F, \xHH is a byte, not a code point: é is \xC3\xA9."""
        data = [first]
        while len(data) < 2 + (first >= 0xE0) + (first >= 0xF0) and self.take("\\"):
            data.append(self.byte_escape() or 0)
        try:
            return ord(bytes(data).decode())
        except ValueError:
            raise self.invalid(
                "escaped bytes are not UTF-8", rf"write \x{{{first:X}}} for a character"
            ) from None

    # Brackets

    def bracket(self) -> Node:
        negated, members = self.bracket_body()
        members = self.folded(members)
        if negated:
            return ~members
        return choice(members, *self.spelt_out(members)) if "i" in self.flags else members

    def bracket_body(self) -> tuple[bool, CharSet]:
        negated, start = self.take("^"), self.position
        operands: list[list[CharSet]] = [[]]
        with self.nested():
            while self.position == start or not self.take("]"):
                if self.take("&&"):
                    operands.append([])
                else:
                    operands[-1].append(self.bracket_range())
        members = sets.union(operands[0])
        for operand in operands[1:]:
            members &= sets.union(operand)
        return negated, members

    def bracket_range(self) -> CharSet:
        nested = self.peek() == "[" and self.peek(2) != "[:"
        first = self.bracket_member()
        if nested or not self.scan(r"-(?!\]|&&)"):
            return sets.between(first, first) if isinstance(first, int) else first
        if not isinstance(first, int):
            raise self.invalid("a range starts with a class", r"write \- for the character itself")
        last = self.bracket_member()
        if not isinstance(last, int):
            raise self.invalid("a range ends with a class", r"write \- for the character itself")
        if last < first:
            raise self.invalid("a range runs backwards")
        return sets.between(first, last)

    def bracket_member(self) -> CharSet | int:
        if found := self.scan(r"\[:(\^?)([^\W\d_]+):\]"):
            members = self.class_set(
                f"[:{found[2]}:]", {"word": "W", "digit": "D", "space": "S"}.get(found[2], "")
            )
            return ~members if found[1] else members
        char = self.next_char('inside a "["')
        if char == "[":
            negated, members = self.bracket_body()
            return ~members if negated else members
        if char != "\\":
            return ord(char)
        return 8 if self.take("b") else self.set_escape(r"[\w]") or self.char_escape()


def _is_anchor(node: Node) -> bool:
    """Whether the dialect refuses to repeat this."""
    if node in _ANCHORS.values() or (isinstance(node, Group) and node.kind != "?>"):
        return True
    return isinstance(node, tree.Choice) and any(map(_is_anchor, node.items))
