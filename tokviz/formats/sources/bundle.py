"""The files of one tokenizer, in memory. Every kind of source is read into a `Bundle`."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import Self

TOKENIZER_FILE = "tokenizer.json"


@dataclass(frozen=True, eq=False)
class Bundle:
    """The files that define one tokenizer. Compare two bundles by their `digest`."""

    name: str
    """What messages and pickers call the tokenizer."""
    files: Mapping[str, bytes] = field(repr=False)
    """The bytes of each file, by the name that the file has in a model folder."""
    notices: tuple[str, ...] = ()
    """What the user should know about where the files came from, such as a cached copy."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "files", MappingProxyType(dict(self.files)))

    @classmethod
    def of(cls, name: str, data: bytes, *, notices: tuple[str, ...] = ()) -> Self:
        """Return a bundle of one file, which takes the place of tokenizer.json."""
        return cls(name, {TOKENIZER_FILE: data}, notices)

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
        """A SHA-256 hash of the files. The bundle's name and notices are not part of it."""
        digest = hashlib.sha256()
        for name, data in sorted(self.files.items()):
            digest.update(f"{name!a} {len(data)}\n".encode())
            digest.update(data)
        return digest.hexdigest()
