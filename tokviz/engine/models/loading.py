"""Reads the `model` object of a tokenizer.json, including old files that have no `model.type`."""

from typing import Any

from tokviz.engine.config.loader import Loader
from tokviz.engine.models.base import MODELS, Model
from tokviz.formats.json.schema import FieldError, choice_error, missing_error, type_error

#: The types that tokenizers 0.23 tries, in this order, for a model with no `type`.
_TRIED_WITHOUT_TYPE = ("BPE", "WordPiece", "WordLevel", "Unigram")


def model_type_by_shape(raw: dict[str, Any]) -> str:
    """Return the type of a model that has no `type` key, from its other keys: `merges` means BPE."""
    if isinstance(raw.get("vocab"), list):
        return "Unigram"
    if "merges" in raw:
        return "BPE"
    is_wordpiece = {"continuing_subword_prefix", "max_input_chars_per_word"} <= raw.keys()
    return "WordPiece" if is_wordpiece else "WordLevel"


def read_model(raw: object, loader: Loader, previous: Model | None = None) -> Model | None:
    """Return the model, or None if it is not valid. Tables that `previous` already built are shared."""
    if not isinstance(raw, dict):
        keys = ("model",)
        loader.errors.append(missing_error(keys) if raw is None else type_error(keys, raw, "an object"))
        return None
    name, types = raw.get("type", model_type_by_shape(raw)), loader.types(MODELS)
    if not isinstance(name, str) or name not in types:
        loader.errors.append(choice_error(("model", "type"), name, list(types)))
        return None
    trial = loader.trial()
    model = _read_as(types[name], raw, trial, previous)
    if model is None and loader.format == "1.0" and "type" not in raw and not _panics(raw, trial.errors[0]):
        # The library then silently tries the other types. An edit must not change the type in that way.
        others = [other for other in _TRIED_WITHOUT_TYPE if previous is None or other == previous.type]
        models = (_read_as(types[other], raw, loader.trial(), previous) for other in others if other != name)
        model = next(filter(None, models), None)
    if model is None:
        loader.errors.extend(trial.errors)
    return model


def _read_as(cls: type[Model], raw: dict[str, Any], loader: Loader, previous: Model | None) -> Model | None:
    model = loader.component(cls, raw, ("model",))
    if model is None:
        return None
    if previous is not None:
        model.share_tables(previous)
    table_errors = list(model.table_errors())
    loader.errors.extend(table_errors)
    return None if table_errors else model


def _panics(raw: dict[str, Any], first: FieldError) -> bool:
    """Return whether the library crashes on `first`, the first invalid merge. It then tries no other model.

    The library joins a merge's two sides in a buffer that is as long as the longest token.
    """
    if first.keys[:2] != ("model", "merges") or first.kind != "invalid":
        return False
    merge = raw["merges"][first.keys[2]]
    left, right = merge.split(" ") if isinstance(merge, str) else merge
    if left not in raw["vocab"] or right not in raw["vocab"]:
        return False
    tail_bytes = len(right.encode()) - len((raw.get("continuing_subword_prefix") or "").encode())
    longest = max(len(token.encode()) for token in raw["vocab"])
    return "lacks the prefix" in first.problem or len(left.encode()) + tail_bytes > longest
