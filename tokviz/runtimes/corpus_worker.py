"""Keep `tokenizers` running in a child process, to encode a corpus batch by batch."""

import base64
import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tokviz import limits
from tokviz.runtimes.child import Child


@dataclass(frozen=True)
class Counted:
    """The ids and the lengths of a batch of texts, and the indexes of those that decode to another text."""

    #: The ids of all texts, concatenated.
    ids: NDArray[np.int64]
    #: The number of ids of each text.
    lengths: NDArray[np.int64]
    #: The indexes of the texts whose ids decode to a different text.
    changed: Sequence[int]


@dataclass(frozen=True)
class LibraryCounter:
    """A child process that has loaded a tokenizer. `label` is the library's name and version."""

    child: Child
    label: str

    def count(self, texts: Sequence[str]) -> Counted:
        seconds = limits.child_seconds(sum(map(len, texts)))
        reply = self.child.ask({"op": "count", "texts": texts}, seconds=seconds)
        ids = np.frombuffer(base64.b64decode(reply["ids"]), np.uint32)
        return Counted(ids.astype(np.int64), np.array(reply["lengths"], np.int64), reply["changed"])


@contextlib.contextmanager
def library_counter(
    tokenizer_file: Path, *, batch_chars: int, python: str | os.PathLike[str] | None = None
) -> Iterator[LibraryCounter]:
    """Start a child process that loads the file. Raise `ChildError` if that fails.

    The child reads the file itself, because sending it in a message would keep three copies in memory.
    """
    size = tokenizer_file.stat().st_size
    with Child(python=python, memory_bytes=limits.child_memory_bytes(size, batch_chars)) as child:
        start = {"op": "start", "library": "tokenizers"}
        version = child.ask(start, seconds=limits.CHILD_START_SECONDS["tokenizers"])["version"]
        child.ask({"op": "load", "path": str(tokenizer_file)}, seconds=limits.child_seconds(size))
        yield LibraryCounter(child, f"tokenizers {version}")
