"""Fields, types and names. The engine finds these load errors, and each rule explains and fixes one kind."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from tokviz.analysis.check.common_fixes import FAMILIES, MERGES, VOCAB, sentence, step_at
from tokviz.analysis.check.context import RuleContext
from tokviz.analysis.check.defaults import converted, default_for, last_resort, option_names
from tokviz.analysis.check.findings import Fix
from tokviz.analysis.check.recover import Pair, merge_candidates, missing_id, same_data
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
    """Make a rule from a function that turns one load error into a `Violation`.

    `_rule_code` decides which errors the function gets.
    """

    def make(explain: Callable[[Json, FieldError], Violation]) -> Rule:
        def check(context: RuleContext) -> Iterator[Violation]:
            return (
                explain(context.config, error) for error in context.load_errors if _rule_code(error) == code
            )

        check.__doc__ = explain.__doc__
        return rule(code, "error", example, phase="load")(check)

    return make


def _violation(error: FieldError, fix: Fix | None, message: str = "", group: str | None = None) -> Violation:
    hint = "" if error.suggestion is None else f"; did you mean {quote(error.suggestion)}?"
    message = message or sentence(error.problem + hint)
    return Violation(error.keys, message, "The library refuses the file.", fix, group=group)


def _set(keys: Keys, value: Any, *, guesses: bool = False) -> Fix:
    return Fix(f"Set it to {quote(value)}.", (put(keys, value),), guesses=guesses)


def _nested(depth: int) -> Json:
    return {"type": "Sequence", "normalizers": [_nested(depth - 1)]} if depth else {"type": "NFC"}


@load_error_rule("unknown-key", {"normaliser": None})
def unknown_key(config: Json, error: FieldError) -> Violation:
    """The file has a top-level key that the format does not define.

    Some tools store their own settings in the file. The library refuses the file at the first such key.
    """
    key = str(error.keys[0])
    message = f"{quote(key)} is not a key of format {format_of(config)}"
    model = config.get("model")
    if (
        key in ("vocab", "merges", *option_names(config, ("model",)))
        and isinstance(model, dict)
        and not model.get(key)
    ):
        fix = Fix("Move it into model.", (remove(error.keys), put(("model", key), config[key])), guesses=True)
        return _violation(error, fix, f"{message}, but of the model.")
    if key in KEYS_2:
        message += ", only of format 2.0"
    elif (meant := error.suggestion) and abs(len(meant) - len(key)) <= 3:
        fix = Fix(f"Rename it to {quote(meant)}.", (rename(error.keys, meant),), guesses=True)
        return _violation(error, fix, f"{message}; did you mean {quote(meant)}?")
    return _violation(error, Fix("Remove it.", (remove(error.keys),), drops_data=True), f"{message}.")


@load_error_rule("nested-too-deep", {"normalizer": _nested(MAX_SEQUENCE_NESTING + 1)})
def nested_too_deep(config: Json, error: FieldError) -> Violation:
    """Sequences are nested too deeply.

    This happens when a script wraps the existing steps in a new Sequence on every run. One flat Sequence has
    the same effect.
    """
    slot = str(error.keys[0])
    key = FAMILIES[slot].members_key

    def members(node: Any) -> list[Any]:
        inner = value_at(node, (key,))
        return [step for each in inner for step in members(each)] if isinstance(inner, list) else [node]

    flat = {"type": "Sequence", key: members(config[slot])}
    return _violation(error, Fix("Put the steps in one Sequence.", (put((slot,), flat),)))


@load_error_rule("bad-charsmap", {"normalizer": {"type": "Precompiled", "precompiled_charsmap": None}})
def bad_charsmap(config: Json, error: FieldError) -> Violation:
    """A Precompiled normalizer has no usable table.

    The table is a long base64 string, which editors and converters sometimes shorten or empty. The library
    then panics, or tries to allocate gigabytes. Only the original file has the real table. NFKC is the
    closest replacement for the usual table.
    """
    edit = put(error.keys[:-1], {"type": "NFKC"})
    return _violation(error, Fix("Use NFKC instead.", (edit,), True, drops_data=True, guesses=True))


@load_error_rule("bad-pattern", {"pre_tokenizer": _SPLIT | {"pattern": {"Regex": r"(?P<gap>\s+)"}}})
def bad_pattern(config: Json, error: FieldError) -> Violation:
    """A pattern is malformed, or uses syntax that the library does not support.

    Format 1.0 uses the Oniguruma regex engine, which refuses some of Python's syntax.
    """
    keys = (*step_at(error.keys), "pattern")
    source = value_at(config, keys)
    while isinstance(source, dict) and source:
        source = source.get("pattern", next(iter(source.values())))
    if not isinstance(source, str) or not source:
        return _violation(error, last_resort(config, keys))
    is_regex = "regex" in repr(value_at(config, keys))[:12].lower() or re.search(r"\\.|\[.+\]", source)
    for expression in _corrections(source) if is_regex else ():
        try:
            Pattern(expression, syntax="oniguruma", dialect=DIALECT_OF_FORMAT[format_of(config)])
        except TokvizError:
            continue
        return _violation(error, _set(keys, regex_pattern(format_of(config), expression), guesses=True))
    fix = Fix("Search for it as plain text.", (put(keys, {"String": source}),), bool(is_regex), guesses=True)
    return _violation(error, fix)


def _corrections(expression: str) -> Iterator[str]:
    """Yield versions of a regex to try: unchanged, with `(?P<x>` written as `(?<x>`, and with a final `)`."""
    yield expression
    yield re.sub(r"\(\?P=(\w+)\)", r"\\k<\1>", expression.replace("(?P<", "(?<"))
    yield expression + ")"


@load_error_rule(
    "merge-lacks-prefix", {"model": _BPE | {"merges": ["a b"], "continuing_subword_prefix": "##"}}
)
def merge_lacks_prefix(config: Json, error: FieldError) -> Violation:
    """The second token of a merge lacks the continuation prefix.

    The library removes as many bytes as the prefix has from that token without checking them. This can abort
    the whole process.
    """
    return _violation(error, _without_merge(config, error.keys))


@load_error_rule("merge-absent-token", {"model": _BPE | {"merges": ["a b", "a z"]}})
def merge_absent_token(config: Json, error: FieldError) -> Violation:
    """A merge uses a token that is not in the vocabulary.

    Both tokens of a merge, and their result, need an id. The vocabulary was probably trimmed, or comes from
    another model.
    """
    return _violation(error, _without_merge(config, error.keys))


def _without_merge(config: Json, keys: Keys) -> Fix:
    """Return a fix that removes a merge, or removes the continuation prefix if no token uses it."""
    model, merge = config["model"], value_at(config, keys)
    left, right = merge.split(" ") if isinstance(merge, str) else merge
    prefix = model.get("continuing_subword_prefix")
    fits_without = all(token in model["vocab"] for token in (left, right, left + right))
    # If the prefix is in use, some of the last tokens in the vocabulary start with it.
    latest = [right, *islice(reversed(model["vocab"]), 200)] if prefix and fits_without else []
    if latest and not any(token.startswith(prefix) for token in latest):
        edit = put(("model", "continuing_subword_prefix"), None)
        return Fix("Set the prefix to null, because the merges are valid without it.", (edit,), guesses=True)
    if (
        not prefix
        and right.startswith("##")
        and all(t in model["vocab"] for t in (left, right, left + right[2:]))
    ):
        edit = put(("model", "continuing_subword_prefix"), "##")
        return Fix('Set the prefix to "##", because the merges are valid with it.', (edit,), guesses=True)
    return Fix("Remove every such merge.", (remove(keys),), changes_ids=True, drops_data=True)


@rule("malformed-merges", "error", {"model": _BPE | {"merges": {"a b": 0}}}, phase="load")
def malformed_merges(context: RuleContext) -> Iterator[Violation]:
    """The merges are not a list of pairs.

    Either all merges have the form `["a", "b"]`, or all have the form `"a b"`. The second form cannot
    represent a token that contains a space, although releases before `tokenizers` 0.20 wrote such files. The
    fix finds each merge's two tokens in the vocabulary, and removes only a merge that has no such tokens.
    """
    errors = [error for error in context.load_errors if _rule_code(error) == "malformed-merges"]
    if not errors:
        return
    merges = value_at(context.config, MERGES)
    if not isinstance(merges, list):
        yield _violation(errors[0], _as_list(context.config, merges))
        return
    candidates = merge_candidates(merges, context.config["model"])
    fix: Fix | None = _in_one_form(context.config, candidates)
    for error in errors:
        if candidates[int(error.keys[2])]:
            yield _violation(error, fix, group="form")
            fix = None
        else:
            yield _violation(
                error, Fix("Remove every such merge.", (remove(error.keys),), True, drops_data=True)
            )


def _as_list(config: Json, merges: Any) -> Fix | None:
    """Return a fix that turns `merges` into a list, if it is a JSON object or the text of a merges.txt.

    For any other value, return the fix of `last_resort`.
    """
    if isinstance(merges, dict):
        is_ranked = all(type(rank) is int for rank in merges.values())
        listed = sorted(merges, key=merges.__getitem__) if is_ranked else [list(m) for m in merges.items()]
        return Fix("Write them as a list.", (put(MERGES, listed),), guesses=bool(merges))
    if isinstance(merges, str) and " " in merges:
        lines = [line for line in re.split(r"\r?\n", merges) if line and not line.startswith("#version")]
        return Fix("Write them as a list.", (put(MERGES, lines),))
    return last_resort(config, MERGES)


def _in_one_form(config: Json, candidates: list[list[Pair]]) -> Fix:
    """Return a fix that writes all merges as `"a b"` if that is possible, and otherwise as `["a", "b"]`."""
    merges, pairs = config["model"]["merges"], {i: each[0] for i, each in enumerate(candidates) if each}
    has_spaces = any(" " in left + right for left, right in pairs.values())
    as_text = isinstance(merges[0], str) and format_of(config) == "1.0" and not has_spaces
    headers = [i for i, merge in enumerate(merges) if isinstance(merge, str) and merge.startswith("#version")]
    written = {i: " ".join(pair) if as_text else list(pair) for i, pair in pairs.items() if i not in headers}
    edits = [put((*MERGES, i), merge) for i, merge in written.items() if merge != merges[i]]
    edits += [remove((*MERGES, i)) for i in headers if not as_text]
    words = (
        "Write all merges as pairs, which needs tokenizers 0.20."
        if has_spaces
        else "Write all merges in one form."
    )
    return Fix(words, tuple(edits), guesses=any(len(each) > 1 for each in candidates))


@load_error_rule("unknown-name", {"pre_tokenizer": _SPLIT | {"behavior": "removed"}})
def unknown_name(config: Json, error: FieldError) -> Violation:
    """A type, behaviour or other name is unknown to the library.

    Names are case-sensitive. The library's own message is "did not match any variant of untagged enum".
    """
    if error.suggestion is not None:
        is_plain = str(value_at(config, error.keys)).lower().replace("_", "") == error.suggestion.lower()
        return _violation(error, _set(error.keys, error.suggestion, guesses=not is_plain))
    if error.keys == ("model", "type"):
        return _violation(error, _set(error.keys, model_type_by_shape(config["model"]), guesses=True))
    return _violation(error, last_resort(config, error.keys))


@load_error_rule("missing-field", {"pre_tokenizer": {"type": "Digits"}})
def missing_field(config: Json, error: FieldError) -> Violation:
    """A required field is missing.

    The library's constructors have defaults, but its file reader has few. The fix uses the constructors'
    defaults.
    """
    name, place = error.keys[-1], error.keys[:-1]
    owner, message = value_at(config, place), f"The required field {quote(name)} is missing."
    if not isinstance(owner, dict) or not isinstance(name, str):
        return _violation(error, last_resort(config, error.keys), "The list is too short.")
    for key in owner.keys() - {"type", *KEYS_2, *option_names(config, place), *_PLAIN_FIELDS}:
        if closest(key, [name]) and name not in owner:
            fix = Fix(f"Rename {quote(key)} to {quote(name)}.", (rename((*place, key), name),), guesses=True)
            return _violation(error, fix, f"{message} Is {quote(key)} a misspelling of it?")
    for value in default_for(config, error.keys):
        return _violation(error, _set(error.keys, value, guesses=True), message)
    return _violation(error, last_resort(config, error.keys), message)


#: The fields of objects that are not components.
_PLAIN_FIELDS = ("id", "ids", "type_id", "tokens", "content", "control", "lstrip", "rstrip", "normalized")


@load_error_rule("wrong-type", {"model": EXAMPLE_BASE["model"] | {"vocab": {"<unk>": 0, "a": "1"}}})
def wrong_type(config: Json, error: FieldError) -> Violation:
    """A value has the wrong JSON type.

    The library does not convert types: `"1"` and `1.0` are not ids, and `0` is not false.
    """
    value = value_at(config, error.keys)
    for same in _same_value(config, error, value):
        return _violation(error, Fix(f"Write it as {quote(same)}.", (put(error.keys, same),)))
    if error.suggestion is not None:
        return _violation(error, _set(error.keys, error.suggestion, guesses=True))
    return _violation(error, _with_missing_id(config, error) or last_resort(config, error.keys))


def _with_missing_id(config: Json, error: FieldError) -> Fix | None:
    """Return a fix that gives a token the only id that is unused, or None."""
    vocab = value_at(config, VOCAB)
    is_id = error.keys[:-1] == VOCAB and isinstance(vocab, dict)
    id = missing_id(vocab) if is_id else None
    return None if id is None else _set(error.keys, id, guesses=True)


def _same_value(config: Json, error: FieldError, value: Any) -> Iterator[Any]:
    """Yield the value converted to the type that its field needs, if that is possible."""
    keys = error.keys
    yield from same_data(config, keys, value)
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
        yield from converted(value, error.problem)


@load_error_rule(
    "out-of-range", {"truncation": {"max_length": 10**30, "strategy": "LongestFirst", "stride": 0}}
)
def out_of_range(config: Json, error: FieldError) -> Violation:
    """A number is out of range.

    The usual case is 1e30, which transformers uses as `model_max_length` to mean "no limit".
    """
    return _violation(error, _with_missing_id(config, error) or last_resort(config, error.keys))


@load_error_rule(
    "invalid-value", {"model": {"type": "Unigram", "unk_id": 7, "vocab": [["<unk>", 0], ["a", -1]]}}
)
def invalid_value(config: Json, error: FieldError) -> Violation:
    """A value contradicts the rest of the file.

    Examples are an `unk_id` past the end of the vocabulary, and a Metaspace whose `add_prefix_space` and
    `prepend_scheme` disagree.
    """
    if error.keys[-1] == "add_prefix_space":
        edit = put((*error.keys[:-1], "prepend_scheme"), "never")
        return _violation(error, Fix('Set prepend_scheme to "never".', (edit,), guesses=True))
    return _violation(error, last_resort(config, error.keys))


@rule(
    "misread-model",
    "error",
    {"model": {"vocab": _BPE["vocab"], "merges": ["a b", "a z"], "unk_token": "<unk>"}},
    phase="load",
)
def misread_model(context: RuleContext) -> Iterator[Violation]:
    """A model without a `type` is read as the wrong type.

    The library tries each model type in turn. A BPE or WordPiece model with an error can still load as
    WordLevel, which knows only whole words. Stating the type reveals the real error.
    """
    raw = context.config.get("model")
    if context.loaded is None or not isinstance(raw, dict) or "type" in raw:
        return
    has_prefix = raw.keys() & {"continuing_subword_prefix", "max_input_chars_per_word"}
    meant = "BPE" if raw.get("merges") else "WordPiece" if has_prefix else None
    if meant and context.tok.model.type == "WordLevel":
        yield Violation(
            ("model", "type"),
            f"The model has no type, and an error prevents it from being read as {meant}.",
            "The library reads it as WordLevel, so every word that is not one token becomes unknown.",
            Fix(f"Set it to {quote(meant)}.", (put(("model", "type"), meant),), changes_ids=True),
        )
