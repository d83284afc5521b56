"""A tokenizer's pipeline as JSON, which is what the reader of every file format returns."""

from dataclasses import dataclass, field
from typing import Any

from tokviz.formats.sources.model_info import ModelInfo


@dataclass(frozen=True)
class Document:
    """The JSON of a pipeline. It is parsed but not validated: the engine validates it."""

    name: str
    config: dict[str, Any] = field(repr=False)
    notices: tuple[str, ...] = ()
    text: str = field(default="", repr=False)
    """The JSON that was parsed, with any duplicate keys. It is empty if the file is not a tokenizer.json."""
    info: ModelInfo = field(default_factory=ModelInfo)
    data: bytes | None = field(default=None, repr=False)
    """The bytes of the file that the real program reads, if `config` describes that file without changes."""
