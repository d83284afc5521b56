"""Read files from disk, within the size limit."""

import contextlib
import difflib
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from tokviz import limits
from tokviz.errors import LimitError, TokvizError, quote


@dataclass(frozen=True)
class RawFile:
    """The name and the bytes of one file."""

    name: str
    data: bytes = field(repr=False)


def check_size(size: int, *, name: str) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise LimitError(
            f"{name} is larger than the limit of {limits.MAX_FILE_BYTES / 1e6:g} MB for one file. "
            "The largest real tokenizers are about 35 MB: is this the right file?"
        )


def read_file(path: str | os.PathLike[str]) -> RawFile:
    """Read a file or a pipe. A file over the limit is refused before it is read."""
    path = Path(os.path.expanduser(path))
    shown = quote(str(path), width=200)
    with opened(path) as file:
        check_size(os.fstat(file.fileno()).st_size, name=shown)
        data = file.read(limits.MAX_FILE_BYTES + 1)  # the size of a pipe is not known in advance
    check_size(len(data), name=shown)
    return RawFile(short_name(path), data)


@contextlib.contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """Open a file for reading. An error while opening or reading it is raised as a TokvizError."""
    shown = quote(str(path), width=200)
    try:
        with path.open("rb") as file:
            yield file
    except FileNotFoundError:
        raise TokvizError(f"There is no file {shown}. {_suggest_path(path)}") from None
    except IsADirectoryError:
        raise TokvizError(f"{shown} is a folder. Name a file in it.") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise TokvizError(f"Cannot read {shown}: {reason}. Check the path and its permissions.") from None


def names_in(folder: Path) -> list[str]:
    """Return the sorted names in a folder, or no names if the folder cannot be read."""
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _suggest_path(path: Path) -> str:
    if not os.path.isdir(path.parent):
        return f"The folder {quote(str(path.parent), width=200)} does not exist either: check the path."
    close = difflib.get_close_matches(path.name, names_in(path.parent), n=1)
    return f"Did you mean {quote(str(path.parent / close[0]), width=200)}?" if close else "Check the path."


def short_name(path: Path) -> str:
    """Return a file's name for display. A tokenizer.json gets its folder too: `gpt2/tokenizer.json`."""
    folder = Path(os.path.abspath(path)).parent.name
    name = f"{folder}/{path.name}" if path.name == "tokenizer.json" and folder else path.name
    return name.encode(errors="replace").decode()  # a file name need not be valid Unicode
