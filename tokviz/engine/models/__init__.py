"""The four models, each of which cuts one word into tokens of its vocabulary."""

from typing import Any

from tokviz.engine.component import read_component
from tokviz.engine.models.base import SAME_SPAN, Model, Subwords
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.unigram import Unigram
from tokviz.engine.models.vocabulary import Vocabulary
from tokviz.engine.models.wordlevel import WordLevel
from tokviz.engine.models.wordpiece import WordPiece
from tokviz.formats.schema import Fault, Format, choice_fault, missing_fault, type_fault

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
    raw: object, format: Format, faults: list[Fault], previous: Model | None = None
) -> Model | None:
    """Read the `model` object. Tables that `previous` built from the very same JSON values are shared."""
    if not isinstance(raw, dict):
        faults.append(missing_fault(("model",)) if raw is None else type_fault(("model",), raw, "an object"))
        return None
    if "type" not in raw and format == "2.0":
        faults.append(missing_fault(("model", "type")))
        return None
    name = raw.get("type", model_type_by_shape(raw))
    if not isinstance(name, str) or name not in MODELS:
        faults.append(choice_fault(("model", "type"), name, list(MODELS)))
        return None
    model = read_component(MODELS[name], raw, ("model",), format, faults)
    if model is None:
        return None
    if previous is not None:
        model.share_tables(previous)
    table_faults = list(model.table_faults())
    faults.extend(table_faults)
    return None if table_faults else model
