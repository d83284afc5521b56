"""Adds tokens to a tokenizer's JSON, with the ids that the library's `add_tokens` gives them."""

from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any, Protocol

from tokviz.engine.pipeline_parts import PipelineParts
from tokviz.errors import TokvizError, quote
from tokviz.formats.encode_input import checked_strings
from tokviz.formats.json.schema import Json, closest

FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")


class HasContent(Protocol):
    """An object such as `tokenizers.AddedToken`. Its flags are attributes."""

    @property
    def content(self) -> str: ...


#: A token's text, a dict with `content` and any of `FLAGS`, or an `AddedToken`.
NewToken = str | Mapping[str, Any] | HasContent


def token_entries(tokens: NewToken | Iterable[NewToken]) -> list[Json]:
    """Return a dict of `content` and flags for each token.

    Empty tokens are skipped. If a token is given twice, its last flags count.
    """
    is_one = isinstance(tokens, str | bytes | Mapping) or not isinstance(tokens, Iterable)
    entries = map(_entry, [tokens] if is_one else tokens)  # type: ignore[arg-type]
    return list({entry["content"]: entry for entry in entries if entry["content"]}.values())


def _entry(token: object) -> Json:
    if isinstance(token, str):
        given: Json = {"content": token}
    elif isinstance(token, Mapping):
        given = {key: value for key, value in token.items() if key not in ("id", "__type")}
    else:
        given = {name: getattr(token, name) for name in ("content", *FLAGS) if hasattr(token, name)}
    if not isinstance(content := given.pop("content", None), str):
        raise TokvizError(
            f'{quote(token)} is not a token. Give a string, an AddedToken, or a dict with "content".'
        )
    checked_strings(content)
    for name, value in given.items():
        if name not in FLAGS:
            meant = closest(str(name), FLAGS)
            hint = f"Did you mean {quote(meant)}?" if meant else f"The flags are {', '.join(FLAGS)}."
            raise TokvizError(f"The token {quote(content)} has no flag {quote(name)}. {hint}")
        if not isinstance(value, bool):
            raise TokvizError(f"{name} of the token {quote(content)} is {quote(value)}. Give true or false.")
    return {"content": content, **dict.fromkeys(FLAGS, False), "normalized": not given.get("special")} | given


def with_added_tokens(parts: PipelineParts, entries: list[Json]) -> Json:
    """Return the tokenizer's JSON with `entries` in its added tokens. A token that exists keeps its id."""
    known, vocab = parts.added.ids, parts.model.vocabulary.ids
    first = _first_new_id(parts)
    fresh, new = count(first), {}
    for entry in entries:
        id = known.get(entry["content"], vocab.get(entry["content"]))
        control = {"control": False} if parts.format == "2.0" else {}
        new[entry["content"]] = {"id": next(fresh) if id is None else id, **entry, **control}
    listed = [new.get(old["content"], old) for old in parts.config.get("added_tokens", [])]
    listed += [entry for content, entry in new.items() if content not in known]
    config = {**parts.config, "added_tokens": listed}
    outside = {content: id for content, id in known.items() if content not in vocab}
    if (
        next(fresh) > first != len(outside) + parts.model.vocabulary.size
        and not parts.dialect.keeps_stated_ids
    ):
        # The vocabulary's ids have gaps. Loading would number the tokens from its size, unless it lists them.
        outside |= {content: entry["id"] for content, entry in new.items() if content not in vocab}
        config["model"] = {**config["model"], "vocab": {**vocab, **outside}}
    return config


def _first_new_id(parts: PipelineParts) -> int:
    after_added = max(parts.added.by_id, default=-1) + 1
    if parts.dialect.keeps_stated_ids:
        return max(after_added, max(parts.model.vocabulary.tokens, default=-1) + 1)
    return max(after_added, parts.model.vocabulary.size)
