"""Changes to parsed JSON. A patch is a list of edits whose paths all refer to the unchanged document."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from tokviz.errors import TokvizError, quote
from tokviz.formats.json.paths import Keys, format_path, value_at

_DIFF_WIDTH = 400


@dataclass(frozen=True, eq=False)
class Edit:
    """One change to JSON: set, remove, rename or insert the value at a path.

    Edits are hashable, and the values 1, 1.0 and true count as different.
    """

    keys: Keys
    action: Literal["set", "remove", "rename", "insert"]
    #: The new value, or the new name of the key.
    value: Any = None
    #: The old value, as a tuple of one item. It is empty if there was none, or before `with_old_value`.
    before: tuple[Any, ...] = ()

    @cached_property
    def _identity(self) -> tuple[Keys, str, str]:
        return self.keys, self.action, repr(self.value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Edit) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @property
    def path(self) -> str:
        return format_path(self.keys)

    def with_old_value(self, document: Any) -> "Edit":
        """Return a copy that records the value it replaces in `document`, so that `diff` can show it."""
        replaces = self.action != "insert" and _has(value_at(document, self.keys[:-1]), self.keys[-1])
        return replace(self, before=(value_at(document, self.keys),) if replaces else ())

    def diff(self) -> list[str]:
        """Return a `-` line for the old value and a `+` line for the new value, where each exists."""
        lines = [_line("-", self.keys, old) for old in self.before]
        if self.action == "rename":
            return lines + [_line("+", (*self.keys[:-1], self.value), old) for old in self.before]
        return lines if self.action == "remove" else [*lines, _line("+", self.keys, self.value)]


def put(keys: Keys, value: Any) -> Edit:
    """Return an edit that sets a value. In a list, an index past the end appends the value."""
    return Edit(keys, "set", value)


def remove(keys: Keys) -> Edit:
    return Edit(keys, "remove")


def rename(keys: Keys, name: str) -> Edit:
    return Edit(keys, "rename", name)


def insert(keys: Keys, value: Any) -> Edit:
    """Return an edit that inserts a value before the list item at `keys`."""
    return Edit(keys, "insert", value)


def clear(keys: Keys) -> Edit:
    """Return an edit that removes a list item, or sets an object's member to null."""
    return remove(keys) if isinstance(keys[-1], int) else put(keys, None)


def _line(sign: str, keys: Keys, value: Any) -> str:
    return f"{sign} {format_path(keys)}: {quote(value, width=_DIFF_WIDTH)}"


def _has(node: Any, key: str | int) -> bool:
    if isinstance(node, list):
        return isinstance(key, int) and key < len(node)
    return isinstance(node, dict) and key in node


def apply_patch(node: Any, patch: Iterable[Edit], _depth: int = 0) -> Any:
    """Return a copy of `node` with the edits applied. The copy shares every unchanged part.

    Removing or inserting a list item does not move the items that other edits name. An edit is skipped if
    its parent does not exist, and has no effect if another edit replaces its parent.
    """
    if not isinstance(node, dict | list):
        return node
    by_key: dict[str | int, list[Edit]] = {}
    for edit in patch:
        if isinstance(edit.keys[_depth], int) == isinstance(node, list):
            by_key.setdefault(edit.keys[_depth], []).append(edit)
    items: dict[Any, Any] = dict(node if isinstance(node, dict) else enumerate(node))
    names, inserted = {}, dict[Any, list[Any]]()
    for key, group in by_key.items():
        if key in items and (inner := [edit for edit in group if len(edit.keys) > _depth + 1]):
            items[key] = apply_patch(items[key], inner, _depth + 1)
        for edit in (edit for edit in group if len(edit.keys) == _depth + 1):
            if edit.action == "set":
                items[key] = edit.value
            elif edit.action == "remove":
                items.pop(key, None)
            elif edit.action == "insert":
                inserted.setdefault(key, []).append(edit.value)
            else:
                names[key] = edit.value
    if isinstance(node, dict):
        return {names.get(key, key): value for key, value in items.items()} if names else items
    if not inserted:
        return list(items.values())
    for index, value in items.items():
        inserted.setdefault(index, []).append(value)
    return [value for index in sorted(inserted) for value in inserted[index]]


def with_value(document: Any, keys: Keys, value: Any) -> Any:
    """Return a copy of the document with the value at `keys` set. The value None removes a list item.

    Unlike `apply_patch`, this raises TokvizError if the path does not exist.
    """
    for depth, key in enumerate(keys):
        node = value_at(document, keys[:depth])
        is_new = key == len(node) if type(node) is list else isinstance(node, dict) and isinstance(key, str)
        if not _has(node, key) and not (is_new and depth == len(keys) - 1):
            parent = format_path(keys[:depth]) or "the file"
            state = "is null" if node is None else f"has no {quote(key)}"
            raise TokvizError(
                f"Cannot set {format_path(keys)}: {parent} {state}. Set the enclosing value as a whole."
            )
    return apply_patch(document, [clear(keys) if value is None else put(keys, value)])


class PathHistory:
    """A record of the removals and renames of several patches, to find where a value was at first."""

    def __init__(self) -> None:
        self._rounds: list[tuple[dict[Keys, list[int]], dict[Keys, str | int]]] = []

    def record(self, patch: Sequence[Edit]) -> None:
        """Record a patch that has been applied. Insertions are not tracked."""
        removed: dict[Keys, set[int]] = {}
        for edit in patch:
            if edit.action == "remove" and isinstance(edit.keys[-1], int):
                removed.setdefault(edit.keys[:-1], set()).add(edit.keys[-1])
        old_names = {(*e.keys[:-1], e.value): e.keys[-1] for e in patch if e.action == "rename"}
        self._rounds.append(({keys: sorted(indexes) for keys, indexes in removed.items()}, old_names))

    def original(self, keys: Keys) -> Keys:
        """Return the path that the value at `keys` had before the first patch."""
        for removed, old_names in reversed(self._rounds):
            old: Keys = ()
            for key in keys:
                if isinstance(key, int):
                    key = _before_removal(key, removed.get(old, []))
                old += (old_names.get((*old, key), key),)
            keys = old
        return keys


def _before_removal(index: int, removed: list[int]) -> int:
    """Return an item's index before the removals: index 1 after removing `[0, 2]` was index 3."""
    # `removed[n] - n` items survive before the nth removed item.
    return index + bisect_right(range(len(removed)), index, key=lambda n: removed[n] - n)
