"""The four models, each of which cuts one word into tokens of its vocabulary."""

from typing import Any

from tokviz.engine.config.component import read_component
from tokviz.engine.models.base import SAME_SPAN, Model, Subwords
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.unigram import Unigram
from tokviz.engine.models.vocabulary import Vocabulary
from tokviz.engine.models.wordlevel import WordLevel
from tokviz.engine.models.wordpiece import WordPiece
from tokviz.formats.json.schema import FieldError, Format, choice_error, missing_error, type_error

__all__ = [
    "BPE",
    "MODELS",
    "SAME_SPAN",
    "Model",
    "Subwords",
    "Unigram",
    "Vocabulary",
    "WordLevel",
    "WordPiece",
    "model_type_by_shape",
    "read_model",
]

MODELS: dict[str, type[Model]] = {cls.type: cls for cls in (BPE, WordPiece, WordLevel, Unigram)}


def model_type_by_shape(raw: dict[str, Any]) -> str:
    """Which model an old file without `model.type` holds."""
    if isinstance(raw.get("vocab"), list):
        return "Unigram"
    if "merges" in raw:
        return "BPE"
    return (
        "WordPiece"
        if {"continuing_subword_prefix", "max_input_chars_per_word"} <= raw.keys()
        else "WordLevel"
    )


def read_model(
    raw: object, format: Format, faults: list[FieldError], previous: Model | None = None
) -> Model | None:
    """Read the `model` object. Tables that `previous` built from the very same JSON values are shared."""
    if not isinstance(raw, dict):
        faults.append(missing_error(("model",)) if raw is None else type_error(("model",), raw, "an object"))
        return None
    name = raw.get("type", model_type_by_shape(raw))
    if not isinstance(name, str) or name not in MODELS:
        faults.append(choice_error(("model", "type"), name, list(MODELS)))
        return None
    own: list[FieldError] = []
    model = _read_as(name, raw, format, own, previous)
    if model is None and format == "1.0" and "type" not in raw and not _panics(raw, own[0]):
        # The library then tries the other types without a word. An edit must not change the type that way.
        others = [other for other in MODELS if previous is None or other == previous.type]
        model = next(
            filter(None, (_read_as(o, raw, format, [], previous) for o in others if o != name)), None
        )
    if model is None:
        faults.extend(own)
    return model


def _read_as(
    name: str, raw: dict[str, Any], format: Format, faults: list[FieldError], previous: Model | None
) -> Model | None:
    model = read_component(MODELS[name], raw, ("model",), format, faults)
    if model is None:
        return None
    if previous is not None:
        model.share_tables(previous)
    table_errors = list(model.table_errors())
    faults.extend(table_errors)
    return None if table_errors else model


def _panics(raw: dict[str, Any], first: FieldError) -> bool:
    """Whether the first faulty merge makes the library panic: it joins the sides in too small a buffer."""
    if first.keys[:2] != ("model", "merges") or first.kind != "invalid":
        return False
    merge = raw["merges"][first.keys[2]]
    left, right = merge.split(" ") if isinstance(merge, str) else merge
    if left not in raw["vocab"] or right not in raw["vocab"]:
        return False
    tail_bytes = len(right.encode()) - len((raw.get("continuing_subword_prefix") or "").encode())
    longest = max(len(token.encode()) for token in raw["vocab"])
    return "lacks the prefix" in first.problem or len(left.encode()) + tail_bytes > longest
