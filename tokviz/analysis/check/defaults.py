"""Guesses the intended value of a missing or malformed field."""

import json
from collections.abc import Iterator
from typing import Any

from tokviz.analysis.check.common_fixes import (
    FAMILIES,
    MERGES,
    VOCAB,
    step_at,
    unknown_token_among,
    without_step,
)
from tokviz.analysis.check.findings import Fix
from tokviz.analysis.component_json import text_piece
from tokviz.engine.models import MODELS
from tokviz.engine.pipeline_parts import format_of
from tokviz.engine.stages.length import Padding, Truncation
from tokviz.errors import quote
from tokviz.formats.json.patch import put, remove
from tokviz.formats.json.paths import Keys, format_path, value_at
from tokviz.formats.json.schema import Json

#: The defaults of the library's constructors, keyed by field name or by (stage, field name).
_DEFAULTS: dict[str | tuple[str, str], Any] = {
    **dict.fromkeys(("single_word", "lstrip", "rstrip", "control", "invert", "individual_digits"), False),
    **dict.fromkeys(("add_prefix_space", "byte_level", "fuse_unk", "byte_fallback", "ignore_merges"), False),
    **dict.fromkeys(("clean_text", "handle_chinese_chars", "lowercase", "strip_left", "strip_right"), True),
    **dict.fromkeys(("trim_offsets", "use_regex", "cleanup", "split"), True),
    **dict.fromkeys(("stride", "type_id", "pad_type_id", "start", "stop"), 0),
    **dict.fromkeys(("dropout", "strip_accents", "pad_to_multiple_of", "end_of_word_suffix"), None),
    **dict.fromkeys(("prepend_scheme", ("piece_normalizer", "prepend")), "always"),
    **dict.fromkeys(("replacement", ("normalizer", "prepend")), "▁"),
    "version": "1.0",
    "behavior": "Isolated",
    "direction": "Right",
    "length": 5,
    "prefix": "##",
    "suffix": "</w>",
    "max_input_chars_per_word": 100,
    "word_delimiter_token": "|",
    "whitespace_match": "only_space",
    "special_tokens": {},
    "merges": [],
    "added_tokens": [],
    ("truncation", "strategy"): "LongestFirst",
    ("padding", "strategy"): "BatchLongest",
    ("decoder", "pad_token"): "<pad>",
}


def default_for(config: Json, keys: Keys) -> Iterator[Any]:
    """Yield the likely value at `keys`, if the library's defaults or the rest of the file suggest one."""
    name, owner = keys[-1], value_at(config, keys[:-1])
    if not isinstance(owner, dict) or not isinstance(name, str) or keys[:-1] == VOCAB:
        return
    for key in ((str(keys[0]), name), name):
        if key in _DEFAULTS:
            yield _DEFAULTS[key]
    if keys[0] == "added_tokens":
        yield from _for_added_token(name, owner, value_at(config, VOCAB))
        return
    ids = stated_ids(config) if name in ("ids", "pad_id", "pad_token", "unk_token", "unk_id") else {}
    if keys[0] == "post_processor":
        yield from _for_template(config, keys, ids)
    elif name == "pad_id":
        yield ids.get(str(owner.get("pad_token")), 0)
    elif name == "pad_token":
        yield next((token for token, id in ids.items() if id == owner.get("pad_id")), "[PAD]")
    elif name == "unk_token":
        yield unknown_token_among(ids) or (None if "merges" in owner else "[UNK]")
    elif name == "unk_id":
        token = unknown_token_among(ids)
        yield ids[token] if token else None
    elif name == "continuing_subword_prefix":
        yield None if "merges" in owner else "##"


def _for_added_token(name: str, token: Json, vocab: Any) -> Iterator[Any]:
    content = str(token.get("content"))
    is_special = token.get("special", content[:1] + content[-1:] in ("<>", "[]")) is True
    # The library ignores this id. Another rule corrects it once the file loads.
    id, next_id = value_at(vocab, (content,)), len(vocab) if isinstance(vocab, dict | list) else 0
    values = {"special": is_special, "normalized": not is_special, "id": id if type(id) is int else next_id}
    yield from [values[name]] if name in values else []


def _for_template(config: Json, keys: Keys, ids: dict[str, int]) -> Iterator[Any]:
    if keys[-1] in ("single", "pair"):
        yield [text_piece(format_of(config), name) for name in ("A" if keys[-1] == "single" else "AB")]
    elif len(keys) > 3 and keys[-3] == "special_tokens":
        name, stated = str(keys[-2]), value_at(config, (*keys[:-1], "ids"))
        if keys[-1] == "id":
            yield name
        elif keys[-1] == "tokens" and (not isinstance(stated, list) or len(stated) == 1):
            yield [name]
        elif keys[-1] == "tokens":
            tokens = {id: token for token, id in stated_ids(config).items()}
            yield [tokens.get(id, name) if type(id) is int else name for id in stated]
        elif name in ids:
            yield [ids[name]]


def stated_ids(config: Json) -> dict[str, int]:
    """Return the id that the file states for each token. The file does not need to load."""
    vocab, added = value_at(config, VOCAB), config.get("added_tokens")
    pairs = (
        [(value_at(t, ("content",)), value_at(t, ("id",))) for t in added if t]
        if isinstance(added, list)
        else []
    )
    if isinstance(vocab, dict):
        pairs += vocab.items()
    elif isinstance(vocab, list):
        pairs += [(value_at(entry, (0,)), id) for id, entry in enumerate(vocab)]
    return {token: id for token, id in pairs if type(token) is str and type(id) is int and 0 <= id < 2**32}


def converted(value: Any, expected: str) -> Iterator[Any]:
    """Yield the value converted to the type that `expected` names: `"1"` gives 1, `"True"` gives true."""
    read = value
    if isinstance(value, str) and len(value) < 30:
        try:
            read = json.loads(value.lower(), parse_constant=str)
        except ValueError:
            read = value
    is_number = type(read) in (int, float) and abs(read) < 1e300
    if expected.endswith("true or false") and (type(read) is bool or (is_number and read in (0, 1))):
        yield bool(read)
    elif expected.endswith("a whole number") and is_number and read == int(read):
        yield int(read)
    elif expected.endswith("a number") and is_number:
        yield read
    elif expected.endswith("a list") and type(value) in (int, str):
        yield [value]
    elif expected.endswith("a string") and isinstance(value, dict) and type(value.get("content")) is str:
        yield value["content"]  # tokenizer_config.json writes special tokens in this form


def option_names(config: Json, keys: Keys) -> list[str]:
    """Return the valid option names of the component at `keys`, or [] if there is no component."""
    kind = str(value_at(config, (*keys, "type")))
    if keys in (("truncation",), ("padding",)):
        return (Truncation if keys == ("truncation",) else Padding).option_names()
    types = MODELS.types(format_of(config)) if keys == ("model",) else {}
    if keys and keys[0] in FAMILIES and step_at(keys) == keys:
        types = FAMILIES[str(keys[0])].types(format_of(config))
    return types[kind].option_names() if kind in types else []


def last_resort(config: Json, keys: Keys) -> Fix | None:
    """Return the fix to use when the intended value at `keys` is unknown.

    The fix sets a default value, or else removes the smallest part of the file that contains `keys`.
    """
    for value in default_for(config, keys):
        if repr(value) != repr(value_at(config, keys)) or keys[-1] not in value_at(config, keys[:-1]):
            return Fix(f"Set it to {quote(value)}.", (put(keys, value),), drops_data=True, guesses=True)
    if keys[:2] == VOCAB and isinstance(value_at(config, VOCAB), list) and len(keys) > 2:
        # Removing a Unigram entry would move every later id.
        token = value_at(config, (*keys[:3], 0))
        entry = [token if isinstance(token, str) else f"<unused {keys[2]}>", -100.0]
        return Fix(f"Replace it with {quote(entry)}.", (put(keys[:3], entry),), drops_data=True, guesses=True)
    if keys[0] == "model" or keys[0] == "added_tokens":
        entry_keys = (
            keys[:2] if keys[0] == "added_tokens" else keys[:3] if keys[:2] in (VOCAB, MERGES) else ()
        )
        if len(entry_keys) < (2 if keys[0] == "added_tokens" else 3):
            return None
        return Fix(f"Remove {format_path(entry_keys)}.", (remove(entry_keys),), True, drops_data=True)
    return without_step(keys)
