"""What-if edits: changes to a tokenizer's steps, in the compact form that a share link stores.

The form is `{JSON path: value}`, and every path refers to the original file. None switches a step off. An
integer at `model.merges` keeps that many merges. `add_tokens` is no path: it lists tokens for
`Tokenizer.add_tokens`, which runs last. `to_patch` converts the other edits to a JSON patch.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, Literal, get_args, get_origin

from tokviz import limits
from tokviz.engine.config.component import Component
from tokviz.engine.config.stages import LARGE_TABLES, STAGES
from tokviz.engine.models import BPE
from tokviz.engine.new_tokens import NewToken, token_entries
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import LimitError, TokvizError, counted, quote
from tokviz.formats.json.patch import Edit, clear, put, with_value
from tokviz.formats.json.paths import Keys, format_path, parse_path, value_at
from tokviz.formats.json.schema import InvalidTokenizerError, Json

Edits = dict[str, Any]

MERGES = "model.merges"
NEW_TOKENS = "add_tokens"
#: The stages that the user can fill with a step if the file leaves them empty.
_FILLABLE = [stage for stage, info in STAGES.items() if info.members_key]


def to_patch(tokenizer: Tokenizer, edits: Mapping[str, Any]) -> list[Edit]:
    """Return the edits as a JSON patch that can also be applied one edit at a time.

    Outer values are set first. Removals come last, highest index first, so that other paths stay valid.
    """
    values = {parse_path(path): value for path, value in edits.items() if path != NEW_TOKENS}
    if type(count := edits.get(MERGES)) is int:
        values[parse_path(MERGES)] = _first_merges(tokenizer, count)
    changes = sorted((keys for keys in values if values[keys] is not None), key=len)
    removals = [keys for keys in values if values[keys] is None]
    removals.sort(key=lambda keys: [(isinstance(key, str), key) for key in keys], reverse=True)
    return [*(put(keys, values[keys]) for keys in changes), *map(clear, removals)]


def apply_edits(tokenizer: Tokenizer, edits: Mapping[str, Any]) -> Tokenizer:
    """Return the tokenizer with the edits applied. Raise TokvizError if a path or a value is invalid."""
    edited = _patched(tokenizer, to_patch(tokenizer, edits))
    return edited.add_tokens(new_tokens(edits)) if NEW_TOKENS in edits else edited


def new_tokens(edits: Mapping[str, Any]) -> list[Json]:
    """Return the content and the flags of each token that the edits add."""
    entries = token_entries(edits.get(NEW_TOKENS, ()))
    if len(entries) > limits.MAX_WHAT_IF_TOKENS:
        limit = f"{limits.MAX_WHAT_IF_TOKENS:,}"
        raise LimitError(f"What if can add at most {limit} tokens. For more, use `tokviz add-tokens`.")
    return entries


def with_new_tokens(edits: Edits, tokens: Iterable[NewToken]) -> Edits:
    """Return edits that add exactly these tokens. A token with the usual flags is stored as a string."""
    short = [e["content"] if [e] == token_entries(e["content"]) else e for e in token_entries(tokens)]
    return with_option(edits, NEW_TOKENS, short, [])


def _patched(tokenizer: Tokenizer, patch: list[Edit]) -> Tokenizer:
    try:
        return reduce(lambda edited, edit: edited.edit(edit.path, edit.value), patch, tokenizer)
    except InvalidTokenizerError:
        # `Tokenizer.edit` detects a misspelt option, but some options are only valid together.
        config = reduce(
            lambda config, edit: with_value(config, edit.keys, edit.value), patch, tokenizer.config
        )
        return tokenizer.with_config(config)


def merge_count(tokenizer: Tokenizer) -> int:
    return tokenizer.model.merge_count if isinstance(tokenizer.model, BPE) else 0


def _first_merges(tokenizer: Tokenizer, count: int) -> Any:
    if not isinstance(tokenizer.model, BPE) or count < 0:
        raise TokvizError(f"{MERGES}: cannot keep {count} merges of a {tokenizer.model.type} model.")
    return tokenizer.model.first_merges(count)


@dataclass(frozen=True)
class Option:
    """A component's option that has few possible values, such as a flag. `value` is the file's own value."""

    path: str
    name: str
    value: Any
    choices: tuple[Any, ...]


@dataclass(frozen=True)
class Switch:
    """One row of the What if panel: a step that the user can turn off or edit, or an empty stage.

    Its methods take the current edits and return new edits. They change nothing.
    """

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
        """Return the edits with this step switched on or off."""
        if self.is_on(edits) == on:
            return edits
        rest = {path: value for path, value in edits.items() if path != self.path}
        return rest if on else {**rest, self.path: self._off}

    def options(self, edits: Edits) -> list[Option]:
        """Return the flags and choices of the original component, or [] if the edits replace it."""
        if self.component is None or self.path in edits:
            return []
        fields, options = type(self.component).model_fields, []
        for name in self.component.option_names():
            annotation, value = fields[name].annotation, getattr(self.component, name)
            choices = get_args(annotation) if get_origin(annotation) is Literal else ()
            if annotation in (bool, bool | None):
                # For strip_accents, null means "follow lowercase". Elsewhere it means the default.
                choices = (None, True, False) if name == "strip_accents" else (True, False)
                value = (name == "split") if value is None and None not in choices else value
            if choices and not (name == "add_prefix_space" and "prepend_scheme" in fields):
                options.append(Option(format_path((*self.keys, name)), name, value, choices))
        return options

    def json(self, edits: Edits) -> Any:
        """Return the step's edited JSON, without its large tables."""
        value = edits.get(self.path) or self.original
        if not isinstance(value, dict):
            return value
        own = {keys[-1]: new for path, new in edits.items() if (keys := parse_path(path))[:-1] == self.keys}
        return {key: item for key, item in (value | own).items() if key not in LARGE_TABLES}

    def rewritten(self, edits: Edits, value: Any) -> Edits:
        """Return the edits with `value` as the step's JSON. If only options differ, record only those."""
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
        names = [name for name in old | value if name not in LARGE_TABLES or name in value]
        changed = (name for name in names if repr(value.get(name)) != repr(old.get(name)))
        return kept | {format_path((*self.keys, name)): value.get(name) for name in changed}

    def _check_model(self, value: Any) -> None:
        if not isinstance(value, dict) or value.get("type", self.title) != self.title:
            raise TokvizError(
                f'model: {quote(value)} should be an object of options with "type": "{self.title}". '
                "The model cannot be switched off or replaced here."
            )


def _keeps_shape(old: dict[str, Any], new: dict[str, Any]) -> bool:
    """Return whether `new` has the same type as `old`, and all its options."""
    return old.get("type") == new.get("type") and old.keys() - LARGE_TABLES.keys() <= new.keys()


def switches(tokenizer: Tokenizer) -> list[Switch]:
    """Return every step that can be edited, in running order."""
    config = tokenizer.config
    found = [Switch(c.keys, c.type, value_at(config, c.keys), c) for c in tokenizer.parts.components]
    if config.get("added_tokens"):
        found.append(Switch(("added_tokens",), "Added tokens", config["added_tokens"]))
    filled = {switch.keys[0] for switch in found}
    found += [Switch((slot,), "None", None) for slot in _FILLABLE if slot not in filled]
    return sorted(found, key=lambda switch: [*map(str, STAGES)].index(str(switch.keys[0])))


def with_option(edits: Edits, path: str, value: Any, original: Any) -> Edits:
    """Return the edits with an option set. Setting it back to its original value removes the edit."""
    rest = {other: old for other, old in edits.items() if other != path}
    return rest if value == original else {**rest, path: value}


def describe(path: str, value: Any) -> str:
    """Return a short description of one edit."""
    if path == MERGES and type(value) is int:
        return f"the first {value:,} merges"
    if path == NEW_TOKENS:
        return counted(len(token_entries(value)), "new token")
    return f"{path} = {quote(value, width=40)}"
