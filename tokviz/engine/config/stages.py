"""The table of pipeline stages: their order, their names, and their places in the file."""

from dataclasses import dataclass
from typing import Literal

#: A stage's name. Except for "input", it is also the stage's key in tokenizer.json.
Stage = Literal[
    "input",
    "added_tokens",
    "normalizer",
    "piece_normalizer",
    "pre_tokenizer",
    "model",
    "truncation",
    "post_processor",
    "padding",
    "decoder",
]


@dataclass(frozen=True)
class StageInfo:
    """The label of one stage, and where its components are in the JSON and in `PipelineParts`."""

    #: The stage's name in a sentence.
    label: str
    #: The field of `PipelineParts` that contains the stage's components.
    parts_field: str = ""
    #: The key under which a `Sequence` lists its members, if the stage can be a `Sequence`.
    members_key: str = ""
    #: The stage changes the model's tokens, so a change to it needs no new tokenization.
    post_processes: bool = False


#: Every stage, in running order.
STAGES: dict[Stage, StageInfo] = {
    "input": StageInfo("input"),
    "added_tokens": StageInfo("added tokens", "added_tokens"),
    "normalizer": StageInfo("normalizer", "normalizers", "normalizers"),
    "piece_normalizer": StageInfo("piece normalizer", "piece_normalizers"),
    "pre_tokenizer": StageInfo("pre-tokenizer", "pre_tokenizers", "pretokenizers"),
    "model": StageInfo("model", "model"),
    "truncation": StageInfo("truncation", "truncation", post_processes=True),
    "post_processor": StageInfo("post-processor", "post_processors", "processors", post_processes=True),
    "padding": StageInfo("padding", "padding", post_processes=True),
    "decoder": StageInfo("decoder", "decoders", "decoders"),
}

#: The options that are too large to show or to copy, each with the name of its items.
LARGE_TABLES = {
    "vocab": "entries",
    "merges": "merges",
    "precompiled_charsmap": "characters",
    "byte_tokens": "tokens",
    "unused_tokens": "tokens",
}
