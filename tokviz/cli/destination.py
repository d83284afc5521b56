"""Write the file that an option such as `--csv FILE` names: atomically, and never over an input."""

import contextlib
import os
import posixpath
import shutil
import sys
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tokviz.errors import TokvizError, quote
from tokviz.formats.sources.bundle import TOKENIZER_FILE
from tokviz.formats.sources.folder import names_below
from tokviz.formats.sources.hub_id import parse_hub_id
from tokviz.formats.sources.hub_requests import cached_path
from tokviz.formats.sources.model_files import NEEDS_FOLDER, has_gguf_name, is_model_file
from tokviz.formats.sources.samples import samples
from tokviz.runtimes.load import split_runtime


@dataclass(frozen=True)
class Destination:
    """The value of an output option. `-` is standard output. Create it with `destination`."""

    name: str

    @property
    def is_stdout(self) -> bool:
        return self.name == "-"

    def write(self, data: bytes) -> None:
        if self.is_stdout:
            sys.stdout.flush()
            sys.stdout.buffer.write(data)
            return
        path = Path(os.path.expanduser(self.name))
        try:
            if path.exists() and not path.is_file():  # a pipe or a device, such as /dev/null
                path.write_bytes(data)
            else:
                _replace(path.resolve(), data)
        except OSError as error:
            raise _cannot_write(self.name, error.strerror) from None


def destination(
    option: str,
    name: str | None,
    *,
    sources: Iterable[str | None],
    files: Iterable[str | None] = (),
    as_json: bool,
) -> Destination | None:
    """Check an output option before the work starts. Return None if the option was not given.

    `sources` and `files` are the command's tokenizers and other input files, which must not be overwritten.
    """
    if name is None:
        return None
    if name == "-":
        if as_json:
            raise TokvizError(f"{option} - and --json would both write to standard output. Give one of them.")
        return Destination(name)
    path = os.path.expanduser(name)
    if not name or os.path.isdir(path):
        raise _cannot_write(name, "it is a folder")
    if not os.path.isdir(os.path.dirname(path) or "."):
        raise _cannot_write(name, "its folder does not exist")
    if os.path.isfile(path):
        if _is_input(path, [*filter(None, sources)], [*filter(None, files)]):
            raise TokvizError(
                f"{option} {quote(name, width=200)} is an input of this command, and the original must stay. "
                "Name a new file."
            )
        if not os.access(path, os.W_OK):
            raise _cannot_write(name, "it is read-only")
    return Destination(name)


def _is_input(path: str, sources: list[str], files: list[str]) -> bool:
    """Return whether the file is read by the command, under any name or as redirected standard input."""
    with contextlib.suppress(AttributeError, OSError, ValueError):
        if os.path.samestat(os.stat(path), os.fstat(sys.stdin.fileno())):
            return True
    inputs = [*map(os.path.expanduser, files), *(file for source in sources for file in _files_of(source))]
    return any(os.path.exists(each) and os.path.samefile(each, path) for each in inputs)


def _files_of(source: str) -> Iterator[str | Path]:
    """Yield each path from which a source may be read."""
    source = split_runtime(source)[0]
    places = [
        os.path.expanduser(source),
        *(str(sample.path) for sample in samples() if sample.name == source),
    ]
    if not os.path.exists(places[0]) and (model := parse_hub_id(source)):
        names = (model.path, *(posixpath.join(model.path, name) for name in (TOKENIZER_FILE, "config.json")))
        cached = (cached_path(model.repo, name, model.revision) for name in names if name)
        places += [os.path.dirname(path) for path in cached if path]
    for place in map(Path, places):
        folder = place.parent if place.name in NEEDS_FOLDER else place
        yield from (
            place,
            *(folder / name for name in names_below(folder) if is_model_file(name) or has_gguf_name(name)),
        )


def _replace(path: Path, data: bytes) -> None:
    """Write a new file and rename it, so that a failure leaves the old file as it was."""
    temporary = path.with_name(f".tokviz-{uuid.uuid4().hex}.tmp")
    try:
        temporary.write_bytes(data)
        if path.exists():
            shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _cannot_write(name: str, reason: str | None) -> TokvizError:
    return TokvizError(f"Cannot write {quote(name, width=200)}: {reason}. Choose another path.")
