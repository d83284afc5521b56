"""Changes to parsed JSON: applied many at a time, shown as a diff, and traced back to the original."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from tokviz.errors import quote
from tokviz.formats.json.paths import Keys, format_path, value_at

_DIFF_WIDTH = 400


@dataclass(frozen=True)
class Edit:
    keys: Keys
    action: Literal["set", "remove", "rename"]
    #: The new value, or the new name of the key.
    value: Any = None
    #: What stood there, in a tuple of one; empty if nothing did.
    before: tuple[Any, ...] = ()

    def seen_in(self, document: Any) -> "Edit":
        is_there = _has(value_at(document, self.keys[:-1]), self.keys[-1])
        return replace(self, before=(value_at(document, self.keys),) if is_there else ())

    def diff(self) -> list[str]:
        """A line that starts with `-`, one that starts with `+`, or both."""
        lines = [_line("-", self.keys, old) for old in self.before]
        if self.action == "rename":
            return lines + [_line("+", (*self.keys[:-1], self.value), old) for old in self.before]
        return lines if self.action == "remove" else [*lines, _line("+", self.keys, self.value)]


def put(keys: Keys, value: Any) -> Edit:
    """In a list, an index past the end appends."""
    return Edit(keys, "set", value)


def remove(keys: Keys) -> Edit:
    return Edit(keys, "remove")


def rename(keys: Keys, name: str) -> Edit:
    return Edit(keys, "rename", name)


def _line(sign: str, keys: Keys, value: Any) -> str:
    return f"{sign} {format_path(keys)}: {quote(value, width=_DIFF_WIDTH)}"


def _has(node: Any, key: str | int) -> bool:
    if isinstance(node, list):
        return isinstance(key, int) and key < len(node)
    return isinstance(node, dict) and key in node


def apply_edits(node: Any, edits: Iterable[Edit], _depth: int = 0) -> Any:
    """A copy that shares what is unchanged. All keys refer to `node`; edits with no place are skipped."""
    if not isinstance(node, dict | list):
        return node
    by_key: dict[str | int, list[Edit]] = {}
    for edit in edits:
        if isinstance(edit.keys[_depth], int) == isinstance(node, list):
            by_key.setdefault(edit.keys[_depth], []).append(edit)
    items: dict[Any, Any] = dict(node if isinstance(node, dict) else enumerate(node))
    names = {}
    for key, group in by_key.items():
        if key in items and (inner := [edit for edit in group if len(edit.keys) > _depth + 1]):
            items[key] = apply_edits(items[key], inner, _depth + 1)
        for edit in (edit for edit in group if len(edit.keys) == _depth + 1):
            if edit.action == "set":
                items[key] = edit.value
            elif edit.action == "remove":
                items.pop(key, None)
            else:
                names[key] = edit.value
    if isinstance(node, list):
        return list(items.values())
    return {names.get(key, key): value for key, value in items.items()} if names else items


class History:
    """Removing a list's item moves the later ones. This finds where a place stood before any edit."""

    def __init__(self) -> None:
        self._rounds: list[tuple[dict[Keys, list[int]], dict[Keys, str | int]]] = []

    def record(self, edits: Sequence[Edit]) -> None:
        removed: dict[Keys, set[int]] = {}
        for edit in edits:
            if edit.action == "remove" and isinstance(edit.keys[-1], int):
                removed.setdefault(edit.keys[:-1], set()).add(edit.keys[-1])
        old_names = {(*e.keys[:-1], e.value): e.keys[-1] for e in edits if e.action == "rename"}
        self._rounds.append(({keys: sorted(indexes) for keys, indexes in removed.items()}, old_names))

    def original(self, keys: Keys) -> Keys:
        for removed, old_names in reversed(self._rounds):
            old: Keys = ()
            for key in keys:
                if isinstance(key, int):
                    key = _before_removal(key, removed.get(old, []))
                old += (old_names.get((*old, key), key),)
            keys = old
        return keys


def _before_removal(index: int, removed: list[int]) -> int:
    # `removed[n] - n` items survive before the nth removed one.
    return index + bisect_right(range(len(removed)), index, key=lambda n: removed[n] - n)
