"""Typed access to the values in a GGUF header."""

from dataclasses import dataclass
from typing import Any, TypeVar

from tokviz.errors import TokvizError, quote
from tokviz.formats.vocabularies.gguf import Metadata

T = TypeVar("T")
PREFIX = "tokenizer.ggml."
_KINDS: dict[type, str] = {bytes: "text", int: "whole number", float: "number", bool: "true or false value"}


@dataclass(frozen=True)
class Header:
    """The key-value metadata of a GGUF file. A key without a dot is short for `tokenizer.ggml.KEY`."""

    name: str
    metadata: Metadata

    def error(self, problem: str) -> TokvizError:
        """Return the error for a header whose tokenizer is not valid."""
        return TokvizError(
            f"{self.name} has no valid tokenizer: {problem}. Download or convert the model again."
        )

    def value(self, key: str, kind: type[T]) -> T | None:
        key = _full(key)
        value = self.metadata.get(key)
        if value is not None and type(value) is not kind:
            raise self.error(f"{quote(key)} should be one {_KINDS[kind]}")
        return value

    def flag(self, key: str, *, default: bool) -> bool:
        value = self.value(key, bool)
        return default if value is None else value

    def text(self, key: str) -> str:
        return (self.value(key, bytes) or b"").decode(errors="replace")

    def array(self, key: str, *kinds: type, at_least: int = 0) -> list[Any] | None:
        """Return an array whose items have one of these types, or None if the key is absent."""
        key = _full(key)
        if (values := self.metadata.get(key)) is None:
            return None
        if not isinstance(values, list) or (values and type(values[0]) not in kinds):
            raise self.error(f"{key} should be an array in which each item is a {_KINDS[kinds[0]]}")
        if len(values) < at_least:
            raise self.error(f"{key} has {len(values):,} items, but there are {at_least:,} tokens")
        return values

    def texts(self, key: str) -> list[str] | None:
        """Return an array of texts. llama.cpp reads them as C strings, which end at the first NUL."""
        if not (values := self.array(key, bytes)):
            return values
        try:
            texts = b"\0".join(values).decode().split("\0")
            return texts if len(texts) == len(values) else [v.partition(b"\0")[0].decode() for v in values]
        except UnicodeDecodeError:
            index = next(
                i for i, value in enumerate(values) if value.decode(errors="ignore").encode() != value
            )
            raise TokvizError(
                f"Item {index:,} of {_full(key)} in {self.name} is not UTF-8, so tokviz cannot run this "
                "vocabulary exactly. Open the model that the file was converted from."
            ) from None


def _full(key: str) -> str:
    return key if "." in key else PREFIX + key
