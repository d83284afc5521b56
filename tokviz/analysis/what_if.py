"""What-if edits: `{JSON path: value}`, small enough for a link. Paths name places in the original file.

A whole number at `model.merges` keeps that many merges. None switches a step off.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal, get_args, get_origin

from tokviz.engine.config.component import Component
from tokviz.engine.config.stages import Stage
from tokviz.engine.models import BPE
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError, quote
from tokviz.formats.json.patch import with_value
from tokviz.formats.json.paths import Keys, format_path, parse_path, value_at
from tokviz.formats.json.schema import InvalidTokenizerError

Edits = dict[str, Any]

MERGES = "model.merges"
#: Too large to edit as text, and so kept as they are.
_TABLES = ("vocab", "merges", "precompiled_charsmap")
_SLOTS = ("normalizer", "pre_tokenizer", "model", "post_processor", "decoder")


def apply_edits(tokenizer: Tokenizer, edits: Mapping[str, Any]) -> Tokenizer:
    """Removals go last, and from the end, so that they move no list member that another path names."""
    keys = {path: tuple((isinstance(key, str), key) for key in parse_path(path)) for path in edits}
    changes = sorted((path for path in edits if edits[path] is not None), key=lambda path: len(keys[path]))
    removals = sorted((path for path in edits if edits[path] is None), key=keys.__getitem__, reverse=True)
    values = {path: edits[path] for path in (*changes, *removals)}
    if type(values.get(MERGES)) is int:
        values[MERGES] = _first_merges(tokenizer, values[MERGES])
    try:
        return reduce(lambda edited, path: edited.edit(path, values[path]), values, tokenizer)
    except InvalidTokenizerError:
        # `edit` catches a misspelt option, but some options are only valid together.
        config = tokenizer.config
        for path, value in values.items():
            config = with_value(config, parse_path(path), value)
        return tokenizer.with_config(config)


def merge_count(tokenizer: Tokenizer) -> int:
    return len(tokenizer.model.table.results) if isinstance(tokenizer.model, BPE) else 0


def _first_merges(tokenizer: Tokenizer, count: int) -> list[Any]:
    if not isinstance(tokenizer.model, BPE) or count < 0:
        raise TokvizError(f"{MERGES}: cannot keep {count} merges of a {tokenizer.model.type} model.")
    merges: list[Any] = tokenizer.model.merges
    headers = len(merges) - merge_count(tokenizer)  # a "#version" line is no merge
    return merges[: count + headers]


@dataclass(frozen=True)
class Option:
    """A setting with a few possible values. `value` is the file's."""

    path: str
    name: str
    value: Any
    choices: tuple[Any, ...]


@dataclass(frozen=True)
class Switch:
    """A step of the original file, or an empty slot that could hold one. Its methods return new edits."""

    keys: Keys
    title: str
    original: Any
    component: Component | None = None

    @property
    def path(self) -> str:
        return format_path(self.keys)

    @property
    def can_be_off(self) -> bool:
        return self.original is not None and self.path != "model"

    @property
    def _off(self) -> Any:
        return [] if self.path == "added_tokens" else None

    def is_on(self, edits: Edits) -> bool:
        return bool(edits.get(self.path, self.original) != self._off)

    def switched(self, edits: Edits, on: bool) -> Edits:
        if self.is_on(edits) == on:
            return edits
        rest = {path: value for path, value in edits.items() if path != self.path}
        return rest if on else {**rest, self.path: self._off}

    def options(self, edits: Edits) -> list[Option]:
        """The flags and choices of the original component, unless the edits replace it."""
        if self.component is None or self.path in edits:
            return []
        fields, options = type(self.component).model_fields, []
        for name in self.component.option_names():
            annotation, value = fields[name].annotation, getattr(self.component, name)
            choices = get_args(annotation) if get_origin(annotation) is Literal else ()
            if annotation in (bool, bool | None):
                # Null is a value of its own here (follow `lowercase`); elsewhere it stands for a default.
                choices = (None, True, False) if name == "strip_accents" else (True, False)
                value = (name == "split") if value is None and None not in choices else value
            if choices and not (name == "add_prefix_space" and "prepend_scheme" in fields):
                options.append(Option(format_path((*self.keys, name)), name, value, choices))
        return options

    def json(self, edits: Edits) -> Any:
        """The step's JSON as edited, without its large tables."""
        value = edits.get(self.path) or self.original
        if not isinstance(value, dict):
            return value
        own = {keys[-1]: new for path, new in edits.items() if (keys := parse_path(path))[:-1] == self.keys}
        return {key: item for key, item in (value | own).items() if key not in _TABLES}

    def rewritten(self, edits: Edits, value: Any) -> Edits:
        """With `value` as the step's JSON. Where only options differ, only they are recorded."""
        kept = {
            path: new
            for path, new in edits.items()
            if parse_path(path)[: len(self.keys)] != self.keys or path == MERGES
        }
        old = self.original
        if self.path == "model":
            self._check_model(value)
        elif not (isinstance(old, dict) and isinstance(value, dict) and _keeps_shape(old, value)):
            return kept if value == old else {**kept, self.path: value}
        names = [name for name in old | value if name not in _TABLES or name in value]
        changed = (name for name in names if repr(value.get(name)) != repr(old.get(name)))
        return kept | {format_path((*self.keys, name)): value.get(name) for name in changed}

    def _check_model(self, value: Any) -> None:
        if not isinstance(value, dict) or value.get("type", self.title) != self.title:
            raise TokvizError(
                f'model: {quote(value)} should be an object of options with "type": "{self.title}". '
                "The model cannot be switched off or replaced here."
            )


def _keeps_shape(old: dict[str, Any], new: dict[str, Any]) -> bool:
    return old.get("type") == new.get("type") and old.keys() - _TABLES <= new.keys()


def switches(tokenizer: Tokenizer) -> list[Switch]:
    """Every step that can be edited, in running order."""
    config = tokenizer.config
    found = [Switch(c.keys, c.type, value_at(config, c.keys), c) for c in tokenizer.parts.components]
    if config.get("added_tokens"):
        found.append(Switch(("added_tokens",), "Added tokens", config["added_tokens"]))
    filled = {switch.keys[0] for switch in found}
    found += [Switch((slot,), "None", None) for slot in _SLOTS if slot not in filled]
    return sorted(found, key=lambda switch: get_args(Stage).index(switch.keys[0]))


def with_option(edits: Edits, path: str, value: Any, original: Any) -> Edits:
    """An option that is set back to the file's value is no edit."""
    rest = {other: old for other, old in edits.items() if other != path}
    return rest if value == original else {**rest, path: value}


def describe(path: str, value: Any) -> str:
    if path == MERGES and type(value) is int:
        return f"the first {value:,} merges"
    return f"{path} = {quote(value, width=40)}"
