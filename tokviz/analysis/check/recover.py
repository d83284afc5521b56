"""Recovers data that is written in the wrong form, so that a repair need not delete it."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from tokviz.engine.config.stages import STAGES
from tokviz.engine.pipeline_parts import format_of
from tokviz.formats.json.paths import Keys
from tokviz.formats.json.schema import MAX_ID, Json

Pair = tuple[str, str]

_MAX_SPACES = 1_000
_MEMBER_LISTS = {stage.members_key for stage in STAGES.values() if stage.members_key}


def merge_candidates(merges: Sequence[Any], model: Json) -> list[list[Pair]]:
    """Return, for each merge, the (left, right) pairs that it can mean. An unreadable merge has none.

    `"y  the "` can be split at each of its spaces. A split counts if the vocabulary has both sides and their
    result. If several splits count, those whose sides the earlier merges can make are preferred.
    """
    vocab = model["vocab"] if isinstance(model.get("vocab"), dict) else {}
    prefix = model.get("continuing_subword_prefix")
    prefix = prefix if isinstance(prefix, str) else ""
    made: set[str] = set()
    candidates = []
    for merge in merges:
        pairs = _splits(merge)
        if len(pairs) > 1:
            valid = [
                (a, b) for a, b in pairs if a in vocab and b in vocab and a + b.removeprefix(prefix) in vocab
            ]
            ready = [
                p for p in valid if all(side in made or len(side.removeprefix(prefix)) == 1 for side in p)
            ]
            pairs = ready or valid
        if not pairs and isinstance(merge, str) and len(sides := merge.split()) == 2:
            pairs = [(sides[0], sides[1])]  # a tab, or spaces that are only padding
        made.update(left + right.removeprefix(prefix) for left, right in pairs[:1])
        candidates.append(pairs)
    return candidates


def _splits(merge: Any) -> list[Pair]:
    if isinstance(merge, list) and len(merge) == 2 and all(type(side) in (str, int) for side in merge):
        return [(str(merge[0]), str(merge[1]))]
    text = merge[0] if isinstance(merge, list) and len(merge) == 1 else merge
    if not isinstance(text, str) or text.count(" ") > _MAX_SPACES:
        return []
    return [(text[: space.start()], text[space.end() :]) for space in re.finditer(" ", text)]


def same_data(config: Json, keys: Keys, value: Any) -> Iterator[Any]:
    """Yield `value` rewritten in the form that the library reads, if it has a known wrong form.

    For example, the added tokens `{"<x>": 5}` become a list of entries. Templates are also converted.
    """
    if keys == ("added_tokens",) and isinstance(value, dict) and value:
        yield [value] if "content" in value else list(_added_tokens(value))
    elif keys[0] == "added_tokens" and len(keys) == 2 and isinstance(value, str) and value:
        yield {"content": value}  # other rules fill in the flags
    elif keys[0] == "post_processor" and keys[-1] in ("single", "pair") and format_of(config) == "1.0":
        pieces = value.split() if isinstance(value, str) else None
        yield from [list(map(_template_piece, pieces))] if pieces else []
    elif keys[0] == "post_processor" and keys[-2:-1] in (("single",), ("pair",)) and isinstance(value, str):
        yield from [_template_piece(value)] if format_of(config) == "1.0" else []
    elif isinstance(value, dict) and "type" in value and keys[-1] in _MEMBER_LISTS:
        yield [value]


def _added_tokens(listed: Json) -> Iterator[Any]:
    """Yield the entries of added_tokens.json (`{token: id}`) or of added_tokens_decoder (`{id: entry}`)."""
    for key, value in listed.items():
        if type(value) is int:
            yield {"id": value, "content": key}
        elif re.fullmatch("[0-9]{1,9}", key):
            yield {"id": int(key), **(value if isinstance(value, dict) else {"content": value})}
        else:
            yield {"content": key, **value} if isinstance(value, dict) else value


def _template_piece(text: str) -> Json:
    """Return the JSON of a template item that is written as a string: `$A`, `$B:1`, `$1` or `[SEP]:1`."""
    name, type_id = (
        (match[1], int(match[2])) if (match := re.fullmatch(r"(.+):([0-9]{1,9})", text)) else (text, 0)
    )
    if sequence := re.fullmatch(r"\$(?:([AaBb])|([0-9]{1,9}))?", name):
        return {"Sequence": {"id": (sequence[1] or "A").upper(), "type_id": int(sequence[2] or type_id)}}
    return {"SpecialToken": {"id": name, "type_id": type_id}}


def missing_id(vocab: Json) -> int | None:
    """Return the only unused id, if exactly one token of the vocabulary has no valid id. Else None."""
    invalid = (id for id in vocab.values() if type(id) is not int or not 0 <= id <= MAX_ID)
    if len(list(islice(invalid, 2))) != 1:
        return None
    unused = set(range(len(vocab))).difference(id for id in vocab.values() if type(id) is int)
    return unused.pop() if len(unused) == 1 else None
