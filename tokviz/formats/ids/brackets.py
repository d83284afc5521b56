"""Find the lists of numbers in brackets, at any depth, and the lists of records that each have an id."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from tokviz.errors import LimitError, quote
from tokviz.formats.ids.candidate import (
    EXAMPLE,
    Candidate,
    Role,
    is_index,
    is_numeric,
    looks_like_numbers,
    role_of,
    split_items,
    thousands_problem,
)
from tokviz.formats.ids.cleanup import STRING
from tokviz.limits import MAX_JSON_DEPTH

GROUP = "\0"  # replaces a group in the text around it

_OPENING_OF = {"]": "[", ")": "(", "}": "{"}
_LABEL_CHARS = 120
# The last label, if no number has used it already: `ids: tensor` matches, and `count: 4` does not.
_LABEL = re.compile(r"(?:^|[,;\n:=])([^,;\n:=]*)(?::|=>?)(?!\s*\d)\s*(?:[^,;\n:=]|::)*\s*\Z")
_ID_FIELD = re.compile(r"(?<![\w.])(?:id|token_?id|token)\s*(?::|=>?)\s*(\d+)(?![\w.-])", re.IGNORECASE)
_KEYED_ITEM = re.compile(r"(?<![^\s,])([^\s,:]+) ?(?::|=>)\s*(\S+?)(?=[\s,]|\Z)")


@dataclass
class _Group:
    """A pair of brackets in pasted text, with its label, its text and the groups nested in it."""

    bracket: str
    label: str
    role: Role
    parts: list[str] = field(default_factory=list)
    """The text before, between and after the children."""
    children: list["_Group"] = field(default_factory=list)
    is_closed: bool = False

    @property
    def text(self) -> str:
        return f" {GROUP} ".join(self.parts)


def bracketed_lists(text: str) -> tuple[list[Candidate], str]:
    """Return the lists in brackets, and the text outside all brackets."""
    root = _parse(text)
    return [*_records(root), *_children(root)], root.text


def _parse(text: str) -> _Group:
    stack, position = [_Group("", "", Role.UNKNOWN)], 0
    for bracket in re.finditer(r"[\[\](){}]", text):
        parent, before = stack[-1], text[position : bracket.start()]
        if bracket[0] not in _OPENING_OF:
            parent.children.append(child := _child(parent, bracket[0], before))
            stack.append(child)
        elif _OPENING_OF[bracket[0]] == parent.bracket:
            stack.pop().is_closed = True
        else:
            continue  # a token such as ) in output that has no quotes
        if len(stack) > MAX_JSON_DEPTH:
            raise LimitError(f"The ids have more than {MAX_JSON_DEPTH} levels of brackets. {EXAMPLE}")
        parent.parts.append(before)
        position = bracket.end()
    stack[-1].parts.append(text[position:])
    return stack[0]


def _child(parent: _Group, bracket: str, before: str) -> _Group:
    """Return the group for an opening bracket, labelled by the text `before` it, such as `input_ids=`.

    The group takes its parent's label and role if its own label does not say what it contains.
    """
    before = before.rstrip()[-_LABEL_CHARS:]
    match = _LABEL.search(before)
    label = " ".join((match[1] if match else re.split(r"[,;\n:=]", before)[-1]).split())
    role = Role.OTHER if parent.role is Role.OTHER else role_of(label)
    if role is Role.UNKNOWN and (parent.role is Role.IDS or not match):
        return _Group(bracket, parent.label, parent.role)
    return _Group(bracket, label, role)


def _children(parent: _Group) -> Iterator[Candidate]:
    """Yield the lists inside a group. Lists with the same label are numbered: `row 1`, `row 2`."""
    found = [candidate for child in parent.children for candidate in _lists(child)]
    if len(found) > 1 and len({each.name for each in found}) == 1:
        found = [replace(each, name=f"{each.name} row {row}".lstrip()) for row, each in enumerate(found, 1)]
    yield from found


def _lists(group: _Group) -> Iterator[Candidate]:
    items = split_items(group.text)
    candidate = Candidate(group.label, items, group.role, group.bracket)
    if not group.is_closed:
        problem = "The list of ids has no closing bracket, so its end may be missing. Copy all of it."
        candidate = replace(candidate, problem=problem)
    if not group.children:
        if values := _keyed_values(group):
            yield replace(candidate, items=values)
        elif _is_list(group, items):
            yield replace(candidate, problem=candidate.problem or thousands_problem(group.text))
        return
    others = [item for item in items if item != GROUP]
    if others and all(map(is_numeric, others)) and group.bracket == "[":
        yield replace(candidate, problem=f"{quote(others[0])} is between lists. {EXAMPLE}")
    elif not group.is_closed and not others:
        yield candidate
    if records := _records(group):
        yield from (replace(each, problem=candidate.problem) for each in records)
        yield from (each for each in _children(group) if each.bracket == "[")
    else:
        yield from _children(group)


def _is_list(group: _Group, items: list[str]) -> bool:
    if not items:
        return group.bracket == "[" and group.is_closed
    # Node ends a long list with "... 900 more items".
    return looks_like_numbers(items) or (is_numeric(items[0]) and "..." in group.text)


def _keyed_values(group: _Group) -> list[str]:
    """Return the values of `{0: 101, 1: 102}`, or of llama.cpp's `['<s>':1, 'Hi':6324]`."""
    pairs = _KEYED_ITEM.findall(group.text) if ":" in group.text or "=>" in group.text else []
    keys, values = [key for key, _ in pairs], [value for _, value in pairs]
    is_tokens = group.bracket == "[" and STRING in keys
    if not pairs or not (is_tokens or is_index(keys, first=[0])):
        return []
    return values + split_items(_KEYED_ITEM.sub("", group.text))  # the rest may be an ellipsis


def _records(parent: _Group) -> list[Candidate]:
    """Return the ids of a list that has one record for each token: `[{id: 101, text: ~}, (~, 102)]`."""
    if not parent.bracket and len(parent.children) < 2:
        return []
    ids = [id_ for index, child in enumerate(parent.children) if (id_ := _record_id(child, index))]
    if len(parent.children) == 1 and not _ID_FIELD.search(parent.children[0].text):
        return []
    if len(ids) < len(parent.children) or (len(ids) > 1 and is_index(ids)):
        return []  # ids that count upwards are the row numbers of a data set
    shortened = [item for item in split_items(parent.text) if item in ("...", "…")]
    return [Candidate(f"the items of {parent.label or 'the list'}", ids + shortened, parent.role, "{")]


def _record_id(group: _Group, index: int) -> str | None:
    if match := _ID_FIELD.search(group.text):
        return match[1]
    items = split_items(group.text)
    if group.bracket == "(" and len(items) == 2 and items[0] == str(index):  # from enumerate()
        return items[1]
    numbers = [item for item in items if item.isdecimal()]
    return (
        numbers[0]
        if STRING in items and len(numbers) == 1 and set(items) <= {STRING, GROUP, *numbers}
        else None
    )
