"""A tokenizer's pipeline as JSON, which is what the reader of every file format returns."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Document:
    """The JSON of a pipeline. It is parsed but not validated: the engine validates it."""

    name: str
    config: dict[str, Any] = field(repr=False)
    notices: tuple[str, ...]
    text: str = field(repr=False)
    """The JSON that was parsed. Unlike `config`, it still has any duplicate keys."""
