"""Records what an action replaced in the workspace, so that one click can bring it back.

    with undo.replacing(space):
        space.text = example

`state.go_to`, share links and the editor's examples do this already.
"""

import contextlib
import hashlib
import json
from collections.abc import Iterator
from typing import Any

from tokviz import limits
from tokviz.errors import quote
from tokviz.ui.session.fields import dump_fields, read_fields
from tokviz.ui.session.workspace import Replacement, Workspace

_NOT_UNDONE = ("entries", "records", "replacements", "opened_link", "subjects", "views")
#: Each member of these dictionaries is undone separately.
_DICTIONARIES = ("texts", "sections", "edits_by_tokenizer", "records")
_TEXTS = ("text", "pair", "texts")
_SETTINGS = ("options", "edits_by_tokenizer", "records")


@contextlib.contextmanager
def replacing(space: Workspace) -> Iterator[None]:
    """Make the block's changes to the workspace one step that can be undone. Blocks can be nested."""
    before, steps = _values(space), list(space.replacements)
    try:
        yield
    finally:  # a block can end with a page switch, which is an exception
        after = _values(space)
        changed = {name: before.get(name) for name in before | after if before.get(name) != after.get(name)}
        if steps and _entered(changed) & _entered(steps[-1].before) and _is_untouched(steps[-1], before):
            # One example after another: Undo goes back to the visitor's own text.
            changed |= steps.pop().before
        if _entered(changed):
            step = Replacement(changed, {name: _digest(after.get(name)) for name in _entered(changed)})
            steps = [*filter(describe, steps), step]
        space.replacements = steps[-limits.MAX_UNDO_STEPS :]


def latest(space: Workspace) -> Replacement | None:
    """Return the latest undo step that replaced the visitor's own text or settings, or None."""
    return next(filter(describe, reversed(space.replacements)), None)


def describe(step: Replacement) -> str:
    """Return a sentence about what was replaced, or "" if the step replaced only defaults."""
    defaults = _values(Workspace({}, a="", b=""))
    own = {name: value for name, value in step.before.items() if value and value != defaults.get(name)}
    if texts := [value for name, value in own.items() if _field(name) in _TEXTS]:
        return f"Your text {quote(texts[0][:100], width=40)} was replaced."
    return "Your settings were replaced." if _entered(own) else ""


def undo(space: Workspace) -> None:
    """Undo the latest step. If the visitor has typed since then, the undo itself becomes a new step."""
    if (step := latest(space)) is None:
        return
    dismiss(space)
    with contextlib.nullcontext() if _is_untouched(step, _values(space)) else replacing(space):
        for name, value in step.before.items():
            _set(space, name, value)


def dismiss(space: Workspace) -> None:
    """Forget the latest undo step without undoing it."""
    space.replacements = list(filter(describe, space.replacements))[:-1]


def _values(space: Workspace) -> dict[str, Any]:
    """Return the workspace as one flat dictionary: `{"text": "Hi", "texts/decode": "[1, 2]", …}`."""
    values = dump_fields(space, skip=_NOT_UNDONE) | {"records": space.records.without_files()}
    members = {f"{field}/{key}": value for field in _DICTIONARIES for key, value in values.pop(field).items()}
    return values | members


def _set(space: Workspace, name: str, value: Any) -> None:
    field, _, key = name.partition("/")
    if field == "records":
        space.records.put_linked(key, value or {})
        space.subjects.pop(key, None)
    elif field in _DICTIONARIES and value is None:
        getattr(space, field).pop(key, None)
    elif field in _DICTIONARIES:
        getattr(space, field)[key] = value
    elif field not in ("a", "b") or value in space.entries:
        vars(space).update(read_fields(Workspace, {field: value}, skip=_NOT_UNDONE))


def _field(name: str) -> str:
    return name.partition("/")[0]


def _entered(values: dict[str, Any]) -> set[str]:
    """Return the keys of `values` that are texts or settings, and not positions such as the open tab."""
    return {name for name in values if _field(name) in (*_TEXTS, *_SETTINGS)}


def _is_untouched(step: Replacement, values: dict[str, Any]) -> bool:
    """Return whether the texts and settings that an undo step changed still have the values that it set."""
    # A page completes its record when it reads it, so a record's change need not be the visitor's.
    names = [name for name in step.after if _field(name) != "records"]
    return all(_digest(values.get(name)) == step.after[name] for name in names)


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
