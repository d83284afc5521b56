"""Fields, types and names. The engine finds these faults; each rule explains and fixes one kind."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from tokviz.analysis.check.common_fixes import FAMILIES, MERGES, VOCAB, sentence, step_at
from tokviz.analysis.check.context import RuleContext
from tokviz.analysis.check.defaults import converted, default_for, last_resort, option_names
from tokviz.analysis.check.findings import Fix
from tokviz.analysis.check.rule import EXAMPLE_BASE, Rule, Violation, rule
from tokviz.analysis.component_json import regex_pattern
from tokviz.engine.config.dialect import DIALECT_OF_FORMAT
from tokviz.engine.models import model_type_by_shape
from tokviz.engine.patterns import Pattern
from tokviz.engine.pipeline_parts import KEYS_2, format_of
from tokviz.errors import TokvizError, quote
from tokviz.formats.json.patch import put, remove, rename
from tokviz.formats.json.paths import Keys, value_at
from tokviz.formats.json.schema import FieldError, Json, closest
from tokviz.limits import MAX_SEQUENCE_NESTING

_SPLIT = {"type": "Split", "pattern": {"String": " "}, "behavior": "Removed", "invert": False}
_BPE = {"type": "BPE", "vocab": {"<unk>": 0, "a": 1, "b": 2, "ab": 3}, "unk_token": "<unk>"}


_CODE_BY_KIND = {
    "choice": "unknown-name",
    "missing": "missing-field",
    "type": "wrong-type",
    "range": "out-of-range",
}


def _rule_code(error: FieldError) -> str:
    """Return the code of the one rule that reports a load error. The most specific tests come first."""
    keys = error.keys
    if error.kind == "unknown-key":
        return "unknown-key"
    if error.problem.endswith("flatten them"):
        return "nested-too-deep"
    if keys[0] == "normalizer" and keys[-1] == "precompiled_charsmap":
        return "bad-charsmap"
    if keys[0] in FAMILIES and keys[len(step_at(keys)) :][:1] == ("pattern",):
        return "bad-pattern"
    if keys[:2] == MERGES and re.search('lacks the prefix ".*$', error.problem):
        return "merge-lacks-prefix"
    if keys[:2] == MERGES and error.kind in ("invalid", "type"):
        return "merge-absent-token" if error.kind == "invalid" else "malformed-merges"
    return _CODE_BY_KIND.get(error.kind, "invalid-value")


def load_error_rule(code: str, example: Json) -> Callable[[Callable[[Json, FieldError], Violation]], Rule]:
    """Make a rule from a function that explains one load error. `_rule_code` decides which errors it gets."""

    def make(explain: Callable[[Json, FieldError], Violation]) -> Rule:
        def check(context: RuleContext) -> Iterator[Violation]:
            return (explain(context.config, error) for error in context.faults if _rule_code(error) == code)

        check.__doc__ = explain.__doc__
        return rule(code, "error", example, phase="load")(check)

    return make


def _hit(fault: FieldError, fix: Fix | None, message: str = "", group: str | None = None) -> Violation:
    hint = "" if fault.suggestion is None else f"; did you mean {quote(fault.suggestion)}?"
    message = message or sentence(fault.problem + hint)
    return Violation(fault.keys, message, "The library refuses the file.", fix, group=group)


def _set(keys: Keys, value: Any, *, guesses: bool = False) -> Fix:
    return Fix(f"Set it to {quote(value)}.", (put(keys, value),), guesses=guesses)


def _nested(depth: int) -> Json:
    return {"type": "Sequence", "normalizers": [_nested(depth - 1)]} if depth else {"type": "NFC"}


@load_error_rule("unknown-key", {"normaliser": None})
def unknown_key(config: Json, fault: FieldError) -> Violation:
    """The top level has a key that the format does not.

    Some tools keep their own settings in the file. The library stops at the first such key.
    """
    key = str(fault.keys[0])
    message = f"{quote(key)} is not a key of format {format_of(config)}"
    if key in KEYS_2:
        message += ", only of format 2.0"
    elif (meant := fault.suggestion) and abs(len(meant) - len(key)) <= 3:
        fix = Fix(f"Rename it to {quote(meant)}.", (rename(fault.keys, meant),), guesses=True)
        return _hit(fault, fix, f"{message}; did you mean {quote(meant)}?")
    return _hit(fault, Fix("Remove it.", (remove(fault.keys),), drops_data=True), f"{message}.")


@load_error_rule("nested-too-deep", {"normalizer": _nested(MAX_SEQUENCE_NESTING + 1)})
def nested_too_deep(config: Json, fault: FieldError) -> Violation:
    """Sequences are nested too deep.

    A script that wraps the old steps in a new Sequence on every run gets there. One flat list does the same.
    """
    slot = str(fault.keys[0])
    key = FAMILIES[slot].members_key

    def members(node: Any) -> list[Any]:
        inner = value_at(node, (key,))
        return [step for each in inner for step in members(each)] if isinstance(inner, list) else [node]

    flat = {"type": "Sequence", key: members(config[slot])}
    return _hit(fault, Fix("Put the steps in one Sequence.", (put((slot,), flat),)))


@load_error_rule("bad-charsmap", {"normalizer": {"type": "Precompiled", "precompiled_charsmap": None}})
def bad_charsmap(config: Json, fault: FieldError) -> Violation:
    """A Precompiled normalizer has no usable table.

    The table is a long base64 text that editors and converters cut short or blank. The library panics, or
    asks for gigabytes. Only the original file has the real table; NFKC is the nearest thing to the usual one.
    """
    edit = put(fault.keys[:-1], {"type": "NFKC"})
    return _hit(fault, Fix("Use NFKC in its place.", (edit,), True, drops_data=True, guesses=True))


@load_error_rule("bad-pattern", {"pre_tokenizer": _SPLIT | {"pattern": {"Regex": r"(?P<gap>\s+)"}}})
def bad_pattern(config: Json, fault: FieldError) -> Violation:
    """A pattern is malformed, or is not in the library's dialect.

    Format 1.0 uses Oniguruma, which refuses some of Python's syntax.
    """
    keys = (*step_at(fault.keys), "pattern")
    source = value_at(config, keys)
    while isinstance(source, dict) and source:
        source = source.get("pattern", next(iter(source.values())))
    if not isinstance(source, str) or not source:
        return _hit(fault, last_resort(config, keys))
    is_regex = "regex" in repr(value_at(config, keys))[:12].lower() or re.search(r"\\.|\[.+\]", source)
    for expression in _respelt(source) if is_regex else ():
        try:
            Pattern(expression, syntax="oniguruma", dialect=DIALECT_OF_FORMAT[format_of(config)])
        except TokvizError:
            continue
        return _hit(fault, _set(keys, regex_pattern(format_of(config), expression), guesses=True))
    fix = Fix("Search for it as plain text.", (put(keys, {"String": source}),), bool(is_regex), guesses=True)
    return _hit(fault, fix)


def _respelt(expression: str) -> Iterator[str]:
    yield expression
    yield re.sub(r"\(\?P=(\w+)\)", r"\\k<\1>", expression.replace("(?P<", "(?<"))
    yield expression + ")"


@load_error_rule(
    "merge-lacks-prefix", {"model": _BPE | {"merges": ["a b"], "continuing_subword_prefix": "##"}}
)
def merge_lacks_prefix(config: Json, fault: FieldError) -> Violation:
    """The second token of a merge lacks the continuation prefix.

    The library cuts the prefix's length off that token without looking, and can abort the whole process.
    """
    return _hit(fault, _without_merge(config, fault.keys))


@load_error_rule("merge-absent-token", {"model": _BPE | {"merges": ["a b", "a z"]}})
def merge_absent_token(config: Json, fault: FieldError) -> Violation:
    """A merge names a token that is not in the vocabulary.

    Both sides and their result need an id. The vocabulary was probably trimmed, or comes from another model.
    """
    return _hit(fault, _without_merge(config, fault.keys))


def _without_merge(config: Json, keys: Keys) -> Fix:
    model, merge = config["model"], value_at(config, keys)
    left, right = merge.split(" ") if isinstance(merge, str) else merge
    prefix = model.get("continuing_subword_prefix")
    fits_without = all(token in model["vocab"] for token in (left, right, left + right))
    # Where the prefix is in use, the last tokens that training made show it.
    latest = [right, *islice(reversed(model["vocab"]), 200)] if prefix and fits_without else []
    if latest and not any(token.startswith(prefix) for token in latest):
        edit = put(("model", "continuing_subword_prefix"), None)
        return Fix("Set the prefix to null, as the merges fit without it.", (edit,), guesses=True)
    return Fix("Remove every such merge.", (remove(keys),), changes_ids=True, drops_data=True)


@load_error_rule("malformed-merges", {"model": _BPE | {"merges": {"a b": 0}}})
def malformed_merges(config: Json, fault: FieldError) -> Violation:
    """The merges are not a list of pairs.

    They must all be `["a", "b"]`, or all be `"a b"`, which cannot spell a token with a space in it.
    """
    merges = value_at(config, MERGES)
    if isinstance(merges, dict):
        is_ranked = all(type(rank) is int for rank in merges.values())
        listed = sorted(merges, key=merges.__getitem__) if is_ranked else [list(m) for m in merges.items()]
        return _hit(fault, Fix("Write them as a list.", (put(MERGES, listed),), guesses=bool(merges)))
    if not isinstance(merges, list):
        return _hit(fault, last_resort(config, MERGES))
    merge, as_text = value_at(config, fault.keys), isinstance(merges[0], str) and format_of(config) == "1.0"
    sides = merge.split() if isinstance(merge, str) else merge
    if isinstance(sides, list) and [type(side) for side in sides] == [str, str]:
        if not as_text or " " not in "".join(sides):
            edit = put(fault.keys, " ".join(sides) if as_text else sides)
            return _hit(fault, Fix("Write all merges in one form.", (edit,)), group="form")
        edit = put((*MERGES, 0), merges[0].split(" "))  # the others then follow the first
        return _hit(fault, Fix("Write all merges in one form.", (edit,)), group="form")
    return _hit(fault, Fix("Remove every such merge.", (remove(fault.keys),), True, drops_data=True))


@load_error_rule("unknown-name", {"pre_tokenizer": _SPLIT | {"behavior": "removed"}})
def unknown_name(config: Json, fault: FieldError) -> Violation:
    """A type, behaviour or other name is not one that the library knows.

    Names are case-sensitive. The library's own message is "did not match any variant of untagged enum".
    """
    if fault.suggestion is not None:
        is_plain = str(value_at(config, fault.keys)).lower().replace("_", "") == fault.suggestion.lower()
        return _hit(fault, _set(fault.keys, fault.suggestion, guesses=not is_plain))
    if fault.keys == ("model", "type"):
        return _hit(fault, _set(fault.keys, model_type_by_shape(config["model"]), guesses=True))
    return _hit(fault, last_resort(config, fault.keys))


@load_error_rule("missing-field", {"pre_tokenizer": {"type": "Digits"}})
def missing_field(config: Json, fault: FieldError) -> Violation:
    """A required field is missing.

    The library's constructors have defaults, but its file reader has few. The fix uses those defaults.
    """
    name, place = fault.keys[-1], fault.keys[:-1]
    owner, message = value_at(config, place), f"The required field {quote(name)} is missing."
    if not isinstance(owner, dict) or not isinstance(name, str):
        return _hit(fault, last_resort(config, fault.keys), "The list is too short.")
    for key in owner.keys() - {"type", *KEYS_2, *option_names(config, place), *_PLAIN_FIELDS}:
        if closest(key, [name]) and name not in owner:
            fix = Fix(f"Rename {quote(key)} to {quote(name)}.", (rename((*place, key), name),), guesses=True)
            return _hit(fault, fix, f"{message} Did you mean it by {quote(key)}?")
    for value in default_for(config, fault.keys):
        return _hit(fault, _set(fault.keys, value, guesses=True), message)
    return _hit(fault, last_resort(config, fault.keys), message)


#: The fields of objects that are not components.
_PLAIN_FIELDS = ("id", "ids", "type_id", "tokens", "content", "control", "lstrip", "rstrip", "normalized")


@load_error_rule("wrong-type", {"model": EXAMPLE_BASE["model"] | {"vocab": {"<unk>": 0, "a": "1"}}})
def wrong_type(config: Json, fault: FieldError) -> Violation:
    """A value has the wrong JSON type.

    The library converts nothing: `"1"` and `1.0` are not ids, and `0` is not false.
    """
    value = value_at(config, fault.keys)
    for same in _same_value(config, fault, value):
        return _hit(fault, Fix(f"Write it as {quote(same)}.", (put(fault.keys, same),)))
    if fault.suggestion is not None:
        return _hit(fault, _set(fault.keys, fault.suggestion, guesses=True))
    return _hit(fault, last_resort(config, fault.keys))


def _same_value(config: Json, fault: FieldError, value: Any) -> Iterator[Any]:
    keys = fault.keys
    if keys[0] in FAMILIES and step_at(keys) == keys:
        members_key = FAMILIES[str(keys[0])].members_key
        if isinstance(value, str) and (
            name := closest(value, FAMILIES[str(keys[0])].types(format_of(config)))
        ):
            yield {"type": name}
        elif isinstance(value, list) and members_key:
            yield {"type": "Sequence", members_key: value}
    elif keys == VOCAB and isinstance(value, list):
        tokens = [value_at(entry, (0,)) if isinstance(entry, list) else entry for entry in value]
        if all(isinstance(token, str) for token in tokens):
            yield {token: id for id, token in enumerate(tokens)}
    elif keys == VOCAB and isinstance(value, dict):
        yield [list(entry) for entry in value.items()]
    elif keys[:-1] == VOCAB and isinstance(value, list) and len(value) == 2 and isinstance(value[0], str):
        yield from ([value[0], score] for score in converted(value[1], "a number") if type(keys[2]) is int)
    elif keys == ("padding", "strategy"):
        length = next(iter(value.values()), None) if isinstance(value, dict) else value
        yield from ({"Fixed": n} for n in converted(length, "a whole number") if 0 <= n < 2**64)
    else:
        yield from converted(value, fault.problem)


@load_error_rule(
    "out-of-range", {"truncation": {"max_length": 10**30, "strategy": "LongestFirst", "stride": 0}}
)
def out_of_range(config: Json, fault: FieldError) -> Violation:
    """A number is out of range.

    The usual one is 1e30, which transformers uses as `model_max_length` to mean "no limit".
    """
    return _hit(fault, last_resort(config, fault.keys))


@load_error_rule(
    "invalid-value", {"model": {"type": "Unigram", "unk_id": 7, "vocab": [["<unk>", 0], ["a", -1]]}}
)
def invalid_value(config: Json, fault: FieldError) -> Violation:
    """A value contradicts the rest of the file.

    Examples are an `unk_id` past the end of the vocabulary, and a Metaspace that both adds a space and does
    not.
    """
    if fault.keys[-1] == "add_prefix_space":
        edit = put((*fault.keys[:-1], "prepend_scheme"), "never")
        return _hit(fault, Fix('Set prepend_scheme to "never".', (edit,), guesses=True))
    return _hit(fault, last_resort(config, fault.keys))


@rule(
    "misread-model",
    "error",
    {"model": {"vocab": _BPE["vocab"], "merges": ["a b", "a z"], "unk_token": "<unk>"}},
    phase="load",
)
def misread_model(context: RuleContext) -> Iterator[Violation]:
    """A model without a type is taken for another kind.

    The library tries each type in turn. A BPE or WordPiece model with one fault still passes for WordLevel,
    and then knows whole words only. Stating the type brings the real fault to light.
    """
    raw = context.config.get("model")
    if context.loaded is None or not isinstance(raw, dict) or "type" in raw:
        return
    has_prefix = raw.keys() & {"continuing_subword_prefix", "max_input_chars_per_word"}
    meant = "BPE" if raw.get("merges") else "WordPiece" if has_prefix else None
    if meant and context.tok.model.type == "WordLevel":
        yield Violation(
            ("model", "type"),
            f"The model has no type, and a fault keeps it from being read as {meant}.",
            "The library reads it as WordLevel, so every word that is not one token becomes unknown.",
            Fix(f"Set it to {quote(meant)}.", (put(("model", "type"), meant),), changes_ids=True),
        )
