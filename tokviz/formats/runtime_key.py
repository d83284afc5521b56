"""The `tokviz` key of a pipeline's JSON, which names the runtime whose behaviour the pipeline follows.

A tokenizer.json has no such key. Readers of other formats add it, and `Tokenizer.to_json` keeps it when the
`tokenizers` library would give other ids. People keep those files, so version 1 must always open.
"""

from typing import Any, Literal

from tokviz.formats.json.frozen import freeze
from tokviz.formats.json.schema import Json, Spec

KEY = "tokviz"


class RuntimeKey(Spec):
    version: Literal[1] = 1
    runtime: str = "tokenizers"
    #: The version of the program that was really asked. Only transformers is asked.
    runtime_version: str | None = None
    split_special_tokens: bool = False
    #: The transformers class is written in Python, and does not use the `tokenizers` library.
    python_class: bool = False
    #: The quirks of the same names in `Dialect`, which single transformers classes have.
    prefixes_pre_split_words: bool = False
    skips_whisper_prompt: bool = False


def with_runtime_key(config: Json, **fields: Any) -> Json:
    """Return a copy of the config in which the `tokviz` key has these fields of `RuntimeKey`."""
    old = config.get(KEY)
    frozen: Json = freeze({**config, KEY: {"version": 1, **(old if isinstance(old, dict) else {}), **fields}})
    return frozen
