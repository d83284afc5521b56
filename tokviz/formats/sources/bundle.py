"""The files of one tokenizer, in memory. Every kind of source is read into a `Bundle`."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, Self

TOKENIZER_FILE = "tokenizer.json"


@dataclass(frozen=True)
class Reading:
    """The user's choices on how to read a model's files. These are the options of `tokviz.load`."""

    runtime: str | None = None
    env: str | None = None
    split_special_tokens: bool = False
    pattern: str | None = None


@dataclass(frozen=True, eq=False)
class Bundle:
    """The files that define one tokenizer. Compare two bundles by their `digest`."""

    name: str
    """What messages and pickers call the tokenizer."""
    files: Mapping[str, bytes] = field(repr=False)
    """The bytes of each file, by the name that the file has in a model folder."""
    notices: tuple[str, ...] = ()
    """What the user should know about where the files came from, such as a cached copy."""
    reading: Reading = field(default_factory=Reading)

    def __post_init__(self) -> None:
        object.__setattr__(self, "files", MappingProxyType(dict(self.files)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name, dict(self.files), self.notices, self.reading)

    @classmethod
    def of(cls, name: str, data: bytes, *, notices: tuple[str, ...] = ()) -> Self:
        """Return a bundle of one file. The file is stored as "tokenizer.json", whatever its real format."""
        return cls(name, {TOKENIZER_FILE: data}, notices)

    def read_as(self, **choices: Any) -> Self:
        """Return the same files with other `Reading` options, as in `read_as(runtime="tiktoken")`."""
        return replace(self, reading=replace(self.reading, **choices)) if choices else self

    def find(self, is_wanted: Callable[[bytes], object]) -> str | None:
        """Return the name of the first file whose content passes a test, or None."""
        return next((name for name, data in sorted(self.files.items()) if is_wanted(data)), None)

    @property
    def data(self) -> bytes:
        """The bytes of tokenizer.json."""
        return self.files[TOKENIZER_FILE]

    @property
    def size(self) -> int:
        """The size of all files together, in bytes."""
        return sum(map(len, self.files.values()))

    @cached_property
    def digest(self) -> str:
        """A SHA-256 hash of the files and the `Reading` options, but not of the name or the notices."""
        digest = hashlib.sha256(ascii(self.reading).encode())
        for name, data in sorted(self.files.items()):
            digest.update(f"{name!a} {len(data)}\n".encode())
            digest.update(data)
        return digest.hexdigest()
