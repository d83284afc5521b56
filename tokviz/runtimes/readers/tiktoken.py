"""Reads a rank file, an encoding's name or a live `tiktoken.Encoding` as tiktoken does."""

import contextlib
import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any, cast

from tokviz.engine.dialects.tiktoken import DIALECT
from tokviz.engine.patterns import Pattern
from tokviz.engine.text.byte_level import to_alphabet, token_bytes
from tokviz.errors import PatternNeededError, TokvizError, quote
from tokviz.formats.json.frozen import FrozenDict
from tokviz.formats.json.paths import value_at
from tokviz.formats.json.schema import Id, Json, Spec, closest, validate
from tokviz.formats.runtime_key import with_runtime_key
from tokviz.formats.sources.bundle import TOKENIZER_FILE, Bundle
from tokviz.formats.sources.document import Document
from tokviz.formats.sources.hub import read_hub
from tokviz.formats.sources.model_info import ModelInfo, config_file
from tokviz.formats.sources.samples import SAMPLES
from tokviz.formats.vocabularies.rank_file import Ranks, is_rank_file, parse_ranks, write_ranks
from tokviz.runtimes.readers.base import Reader, is_instance
from tokviz.runtimes.tiktoken_encodings import (
    LLAMA_3,
    Definition,
    definitions,
    definitions_of_file,
    encoding_of,
    fetch_rank_file,
)

RUNTIME = "tiktoken"
#: The bundle of a name or of a live object has these two files.
_RANK_FILE, _DEFINITION_FILE = "encoding.tiktoken", "tiktoken_definition.json"
_ROLES = (
    ("eos_token", "<|endoftext|>"),
    ("bos_token", "<|begin_of_text|>"),
    ("eos_token", "<|end_of_text|>"),
)


class _StoredDefinition(Spec):
    name: str
    pattern: str
    special_tokens: dict[str, Id]


def rank_pipeline(
    ranks: Ranks, pattern: str, special_tokens: Mapping[str, int], *, first_id: int = 0
) -> Json:
    """Return the JSON of tiktoken's pipeline. The token with rank 0 has the id `first_id`."""
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    steps = [{"type": "FindMatches", "pattern": {"Regex": pattern}}, {"type": "Utf8Bytes"}]
    ids = [rank + first_id for rank in ranks.values()] if first_id else ranks.values()
    vocab = FrozenDict(zip(map(to_alphabet, ranks), ids, strict=True))
    return {
        "version": "1.0",
        "added_tokens": [{"id": id, "content": token, **flags} for token, id in special_tokens.items()],
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps},
        "decoder": {"type": "JoinBytes"},
        "model": {"type": "RankBPE", "ignore_merges": True, "first_id": first_id, "vocab": vocab},
    }


def _find_file(bundle: Bundle) -> str | None:
    return _RANK_FILE if {_RANK_FILE, _DEFINITION_FILE} <= bundle.files.keys() else bundle.find(is_rank_file)


def _read(bundle: Bundle, file: str) -> Document:
    ranks = parse_ranks(bundle.files[file], name=bundle.name)
    known = _stored_definition(bundle) or _recognise(bundle.files[file], ranks)
    definition = _choose_definition(bundle, known)
    if (not known or known == [LLAMA_3]) and (listed := _listed_special_tokens(bundle)):
        definition = replace(definition, special_tokens=listed)
    config = rank_pipeline(ranks, definition.pattern, definition.special_tokens)
    info = ModelInfo(roles={role: token for role, token in _ROLES if token in definition.special_tokens})
    if "tokenizer_config.json" in bundle.files:
        info = ModelInfo()  # that file knows the roles better
    notices = tuple(_notices(definition, is_known=bool(known)))
    return Document(bundle.name, with_runtime_key(config, runtime=RUNTIME), notices, info=info)


def _stored_definition(bundle: Bundle) -> list[Definition]:
    stored = validate(_StoredDefinition, config_file(bundle, _DEFINITION_FILE), (), [])
    return [Definition(stored.name, stored.pattern, stored.special_tokens)] if stored else []


def _recognise(data: bytes, ranks: Ranks) -> list[Definition]:
    """Return the known tiktoken encodings that have this rank file, in any order of lines or line endings."""
    return definitions_of_file(_sha256(data)) or definitions_of_file(_sha256(write_ranks(ranks)))


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _choose_definition(bundle: Bundle, known: list[Definition]) -> Definition:
    """Return the pattern and special tokens for a rank file: the known ones, or the user's pattern.

    Raise PatternNeededError if there is neither. Another encoding's special tokens are never used, because
    their ids belong to another vocabulary.
    """
    choice = bundle.reading.pattern
    if not choice and not known:
        raise PatternNeededError(
            f"{bundle.name} is a tiktoken rank file that tokviz does not know, and such a file does not say "
            "how to split text into words. Give a pattern: the `pat_str` in the model's code, or the name "
            f"of an encoding with the same pattern ({', '.join(_choices())}).",
            _choices(),
        )
    if not choice:
        return known[0]
    named = definitions().get(choice) or encoding_of(choice, any_suffix=False)
    if named and named in known:
        return named
    pattern = named.pattern if named else _checked_regex(choice)
    return replace(known[0], pattern=pattern) if known else Definition(choice, pattern, {})


def _choices() -> list[str]:
    """Return the encoding names that the user can choose a pattern from, one name for each pattern."""
    names = {each.pattern: each.name for each in reversed(definitions().values()) if each.sha256}
    return sorted(names.values())


def _checked_regex(pattern: str) -> str:
    # As a regex, a mistyped name would match only itself, and all other text would be dropped.
    if re.fullmatch(r"\s*\w[\w. -]*", pattern):
        meant = closest(pattern, _choices())
        hint = (
            f"Did you mean {quote(meant)}?" if meant else f"Give a regex, or one of {', '.join(_choices())}."
        )
        raise PatternNeededError(f"No encoding is called {quote(pattern)}. {hint}", _choices())
    if re.fullmatch(r"""(?s)r?(["']).*\1""", pattern) and not pattern.startswith("'"):
        raise PatternNeededError("The pattern is in Python's quotes. Give it without them.", _choices())
    try:
        Pattern(pattern, syntax="fancy_regex", dialect=DIALECT)
    except TokvizError as error:
        raise PatternNeededError(f"The pattern cannot be used: {error}", _choices()) from None
    return pattern


def _listed_special_tokens(bundle: Bundle) -> dict[str, int]:
    """Return the added tokens that the model's tokenizer_config.json lists, with their ids."""
    listed = config_file(bundle, "tokenizer_config.json").get("added_tokens_decoder")
    entries = listed.items() if isinstance(listed, dict) else ()
    pairs = [(value_at(entry, ("content",)), id) for id, entry in entries]
    return {
        token: int(id) for token, id in pairs if isinstance(token, str) and re.fullmatch("[0-9]{1,9}", id)
    }


def _notices(definition: Definition, *, is_known: bool) -> Iterator[str]:
    if definition.special_tokens is LLAMA_3.special_tokens:
        yield (
            "This is Llama 3's rank file. The special tokens have the names in Meta's llama-models package, "
            "and some reserved ones differ between releases. tiktoken does not add <|begin_of_text|>."
        )
    elif not is_known and definition.special_tokens:
        yield "A rank file has no special tokens, so they were taken from tokenizer_config.json."
    elif not is_known:
        yield "A rank file has no special tokens, so text such as <|endoftext|> is ordinary text here."
    for short, long in pairwise(sorted(definition.special_tokens)):
        if long.startswith(short):
            yield (
                f"The special token {quote(long)} starts with the special token {quote(short)}. tokviz "
                "takes the longer one, but tiktoken takes the one that comes first in its hash table."
            )
            return


def _bundle_of(source: object) -> Bundle | None:
    if is_instance(source, "tiktoken", "Encoding"):
        live = cast(Any, source)
        definition = Definition(live.name, live._pat_str, live._special_tokens)
        return _bundle(live.name, write_ranks(live._mergeable_ranks), definition)
    if not isinstance(source, str) or "/" in source or source in (*SAMPLES, "gpt2"):
        return None
    named = encoding_of(source, any_suffix=False)
    return _bundle(source, fetch_rank_file(named), named) if named and named.name != "gpt2" else None


def _bundle_of_name(name: str) -> Bundle | None:
    """Return the rank file of the tiktoken encoding or model that has this name, or None."""
    named = None if "/" in name or name in SAMPLES else encoding_of(name, any_suffix=True)
    if named is None:
        return None
    try:
        return _bundle(name, fetch_rank_file(named), named)
    except TokvizError:
        if named.name == "gpt2" and (data := _gpt2_from_hub()):
            return _bundle(name, data, named)
        raise


def _gpt2_from_hub() -> bytes | None:
    """Return gpt2's ranks from the Hub's tokenizer.json, if they have the hash of tiktoken's own ranks."""
    with contextlib.suppress(TokvizError, KeyError):
        vocab = config_file(read_hub("gpt2"), TOKENIZER_FILE)["model"]["vocab"]
        data = write_ranks(
            {token_bytes(token): id for token, id in vocab.items() if token != "<|endoftext|>"}
        )
        return data if _sha256(data) == definitions()["r50k_base"].sha256 else None
    return None


def _bundle(name: str, rank_file: bytes, definition: Definition) -> Bundle:
    stored = {field: getattr(definition, field) for field in _StoredDefinition.model_fields}
    return Bundle(name, {_RANK_FILE: rank_file, _DEFINITION_FILE: json.dumps(stored).encode()})


READER = Reader(
    RUNTIME,
    "a .tiktoken rank file or an encoding's name",
    _find_file,
    _read,
    _bundle_of,
    options=("pattern",),
    bundle_of_name=_bundle_of_name,
)
