"""Builds the JSON of new components, in format 1.0 or format 2.0. Check's fixes and the causes use it."""

from collections.abc import Mapping, Sequence

from tokviz.engine.config.stages import STAGES, Stage
from tokviz.formats.json.patch import Edit, insert, put
from tokviz.formats.json.schema import Format, Json


def add_step(config: Json, stage: Stage, step: Json, *, first: bool = False) -> Edit:
    """Return an edit that adds a last (or first) step to a stage, in a new Sequence if one is needed."""
    old, key = config.get(stage), STAGES[stage].members_key
    if old is None:
        return put((stage,), step)
    if old.get("type") == "Sequence":
        members = old.get(key, [])
        return put((stage, key), [step, *members] if first else [*members, step])
    return put((stage,), {"type": "Sequence", key: [step, old] if first else [old, step]})


def add_metaspace(format: Format, marker: str, scheme: str) -> Edit:
    """Return an edit that adds a Metaspace that does not split. In format 2.0 it is a piece normalizer."""
    step = {"type": "Metaspace", "replacement": marker}
    if format == "1.0":
        return insert(("pre_tokenizer",), {**step, "prepend_scheme": scheme, "split": False})
    return put(("piece_normalizer",), {**step, "prepend": scheme, "whitespace_match": "only_space"})


def regex_pattern(format: Format, expression: str) -> Json:
    """Return the `pattern` field for a regular expression in Oniguruma's syntax."""
    return {"Regex": expression if format == "1.0" else {"pattern": expression, "syntax": "oniguruma"}}


def split_step(format: Format, expression: str) -> Json:
    """Return a Split pre-tokenizer that makes each match a word."""
    pattern = regex_pattern(format, expression)
    return {"type": "Split", "pattern": pattern, "behavior": "Isolated", "invert": False}


def byte_level_decoder(format: Format) -> Json:
    flags = dict.fromkeys(("add_prefix_space", "trim_offsets", "use_regex"), True)
    return {"type": "ByteLevel", **(flags if format == "1.0" else {})}


def added_token(format: Format, content: str, id: int, *, special: bool) -> Json:
    """Return an entry of `added_tokens` that matches exactly its content."""
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False) | {"special": special}
    return {"id": id, "content": content, **flags, **({"control": False} if format == "2.0" else {})}


def text_piece(format: Format, name: str) -> Json:
    """Return the JSON item that places text "A" or "B" in a post-processor's template."""
    type_id = "AB".index(name)
    if format == "2.0":
        return {"seq": name, "type_id": type_id}
    return {"Sequence": {"id": name, "type_id": type_id}}


def template_processor(
    format: Format, single: Sequence[int | str], pair: Sequence[int | str], tokens: Mapping[int, str]
) -> Json:
    """Return a TemplateProcessing from templates such as `[101, "A", 102]`. `tokens` names each id."""

    def piece(item: int | str) -> Json:
        if format == "2.0":
            return {"seq": item} if isinstance(item, str) else {"ids": [item]}
        if isinstance(item, str):
            return text_piece(format, item)
        return {"SpecialToken": {"id": tokens[item], "type_id": 0}}

    template = {"type": "TemplateProcessing", "single": [*map(piece, single)], "pair": [*map(piece, pair)]}
    defined = {token: {"id": token, "ids": [id], "tokens": [token]} for id, token in tokens.items()}
    return {**template, "special_tokens": defined} if format == "1.0" else template
