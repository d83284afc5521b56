"""The file as text. These rules read the raw JSON, and find problems such as a duplicate key."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from tokviz.analysis.check.common_fixes import VOCAB
from tokviz.analysis.check.context import RuleContext
from tokviz.analysis.check.findings import Fix
from tokviz.analysis.check.rule import EXAMPLE_BASE, Violation, rule
from tokviz.engine.pipeline_parts import find_load_errors
from tokviz.errors import quote
from tokviz.formats.json.patch import with_value
from tokviz.formats.json.paths import Keys

_VALID = json.dumps(EXAMPLE_BASE)


@rule("unreadable", "error", '{"model": {"type": "BPE", "vocab": {"a": 0,', phase="file")
def unreadable(context: RuleContext) -> Iterator[Violation]:
    """The file is not JSON, or not a tokenizer.json.

    The file is incomplete, has a syntax error, or is another kind of file, such as a tokenizer_config.json or
    a Git LFS pointer. The message says which. No other rule can run.
    """
    return iter(())  # such a file has no RuleContext, so `Checker.quick` reports this rule itself


@rule("not-plain-json", "error", f"tokenizer.json\n{_VALID}", phase="file")
def not_plain_json(context: RuleContext) -> Iterator[Violation]:
    """The file is not plain JSON in UTF-8.

    tokviz skips a byte order mark, a title line or the bars of a table, and reads UTF-16. The library does
    not.
    """
    if context.notices:
        yield Violation(
            (),
            f"The file is not plain JSON in UTF-8. {' '.join(context.notices)}",
            "tokviz can read it, but the library refuses it in this form.",
            Fix("Save only the JSON, as UTF-8."),
        )


class _Repeating(dict[str, Any]):
    """A JSON object with duplicate keys. `lost` lists the members that later members replaced."""

    lost: list[tuple[str, Any]]


@rule("duplicate-key", "warning", _VALID.replace('"b": 2', '"a": 2'), phase="file")
def duplicate_key(context: RuleContext) -> Iterator[Violation]:
    """An object has the same key twice.

    In most places the library uses the last value, so in the vocabulary the first id is lost. Where the
    library refuses the file instead, this is an error.
    """
    fix = Fix("Keep the last one.", drops_data=True)
    for keys, lost, kept in _repeated_keys(context.text or "null"):
        message = f"{quote(keys[-1])} occurs more than once, with {quote(lost)} and then {quote(kept)}."
        if _is_refused(context, keys, lost):
            yield Violation(keys, message, "The library refuses the file.", fix, severity="error")
        elif lost == kept:
            yield Violation(keys, message, "The values are equal, so nothing is lost.", fix, severity="note")
        else:
            is_token = keys[:-1] == VOCAB and context.loaded
            text = context.text_for(str(keys[-1])) if is_token else None
            yield Violation(
                keys, message, f"The library uses the last value, so {quote(lost)} is never used.", fix, text
            )


def _is_refused(context: RuleContext, keys: Keys, lost: Any) -> bool:
    """Return whether the library refuses a file that has a duplicate key at `keys`."""
    if context.config.get("version") == "2.0":
        return False
    if len(keys) == 1:  # the library reads every value, so the replaced value must be valid too
        return any(f.keys[0] == keys[0] for f in find_load_errors(with_value(context.config, keys, lost)))
    if keys[0] == "post_processor":  # other types are recognized by their fields, not by "type"
        return lost in ("Sequence", "ByteLevel") if keys[-1] == "type" else keys[-2] != "special_tokens"
    return keys[0] in ("truncation", "padding", "added_tokens") or keys == ("model", "type")


def _repeated_keys(text: str) -> Iterator[tuple[Keys, Any, Any]]:
    """Yield (path, replaced value, final value) for each duplicate key in a JSON text."""
    found = []

    def build(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(members := dict(pairs)) == len(pairs):
            return members
        repeating, left = _Repeating(members), Counter(key for key, _ in pairs)
        repeating.lost = []
        for key, value in pairs:
            left[key] -= 1
            repeating.lost += [(key, value)] if left[key] else []
        found.append(repeating)
        return repeating

    document = json.loads(text, object_pairs_hook=build)
    return _walk(document, ()) if found else iter(())


def _walk(node: Any, keys: Keys) -> Iterator[tuple[Keys, Any, Any]]:
    if isinstance(node, _Repeating):
        yield from (((*keys, key), value, node[key]) for key, value in node.lost)
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(child, dict | list):
            yield from _walk(child, (*keys, key))
