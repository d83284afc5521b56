"""Reads a file, a folder, a zip or several uploaded files into a bundle."""

import io
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import BinaryIO, cast

from tokviz import limits
from tokviz.errors import LimitError, TokvizError, quote
from tokviz.formats.sources import model_files
from tokviz.formats.sources.bundle import TOKENIZER_FILE, Bundle
from tokviz.formats.sources.files import RawFile, check_size, names_in, opened, short_name
from tokviz.formats.vocabularies import gguf


def read_path(source: str | os.PathLike[str]) -> Bundle:
    """Read a file or a model's folder."""
    path = Path(os.path.expanduser(source))
    if os.path.isdir(path):
        return read_folder(path, names_below(path), name=short_name(Path(os.path.abspath(path))))
    siblings = [name for name in names_in(path.parent) if name != TOKENIZER_FILE]
    if path.name in model_files.NEEDS_FOLDER and path.name in siblings:
        siblings = [
            name
            for name in siblings
            if not model_files.is_vocabulary(name) or name in model_files.NEEDS_FOLDER
        ]
        if sum(map(model_files.is_model_file, siblings)) > 1:
            return read_folder(path.parent, siblings, name=short_name(path))
    with opened(path) as file:
        return read_stream(file, name=short_name(path))


def read_folder(folder: Path, names: Iterable[str], *, name: str) -> Bundle:
    """Read the tokenizer's files among `names`, which are paths relative to the folder."""

    def read(file: str) -> bytes:
        with opened(folder / file) as stream:
            return _content(stream, name=quote(str(folder / file), width=200))

    return collect(name, names, read, place=f"The folder {quote(str(folder), width=200)}")


def collect(name: str, names: Iterable[str], read: Callable[[str], bytes], *, place: str) -> Bundle:
    """Return a bundle of the tokenizer's files among `names`. `read` returns the bytes of one file.

    Beside a tokenizer.json, any other file that cannot be read is skipped with a notice.
    """
    chosen, notices = model_files.select_files(names, place=place)
    if len(chosen) > limits.MAX_BUNDLE_FILES:
        raise LimitError(
            f"{place} has {len(chosen):,} tokenizer files, and the limit is {limits.MAX_BUNDLE_FILES}. "
            "Name one file, or a folder with one model."
        )
    files: dict[str, bytes] = {}
    for file in chosen:
        try:
            files[file] = read(file)
        except TokvizError as error:
            if file == TOKENIZER_FILE or TOKENIZER_FILE not in chosen:
                raise
            notices += (f"{file} was skipped. {error}",)
        if sum(map(len, files.values())) > limits.MAX_BUNDLE_BYTES:
            raise LimitError(
                f"{place} has more than {limits.MAX_BUNDLE_BYTES / 1e6:g} MB of tokenizer files, which is "
                "the limit. Name one file, or a folder with one model."
            )
    return Bundle(name, files, notices)


def read_stream(stream: BinaryIO, *, name: str) -> Bundle:
    """Read one open file. A zip gives the model's files in it, and a GGUF file gives only its header."""
    if _starts_with(stream, b"PK\x03\x04"):
        return _read_zip(stream if stream.seekable() else io.BytesIO(_content(stream, name=name)), name)
    return Bundle.of(name, _content(stream, name=name))


def read_bytes(data: bytes, *, name: str) -> Bundle:
    return read_stream(io.BufferedReader(io.BytesIO(data)), name=name)


def read_uploads(files: Sequence[RawFile]) -> Bundle:
    """Read one uploaded file, or several that are the files of one model."""
    if len(files) == 1:
        return read_bytes(files[0].data, name=files[0].name)
    named: dict[str, RawFile] = {}
    for file in files:
        if other := named.get(role := _name_in_folder(file)):
            raise TokvizError(
                f"{quote(other.name)} and {quote(file.name)} are both a {role}. Upload one model at a time."
            )
        named[role] = file
    main = next((file for role, file in named.items() if model_files.is_vocabulary(role)), files[0])
    name = f"{main.name} + {len(files) - 1} more"
    bundle = collect(
        name, named, lambda role: read_bytes(named[role].data, name=role).data, place="The upload"
    )
    unused = [file.name for role, file in named.items() if role not in bundle.files]
    note = (f"These files are not part of a tokenizer, and were not read: {quote(unused, width=200)}.",)
    return Bundle(name, bundle.files, bundle.notices + (note if unused else ()))


def _name_in_folder(file: RawFile) -> str:
    """Return the standard name of an uploaded model file: `vocab (1).txt` gives `vocab.txt`."""
    name = re.sub(r" ?\(\d+\)(?=\.\w+$)", "", file.name)
    if model_files.is_model_file(name):
        return name
    if name.endswith(".json") and all(key in file.data for key in (b'"model"', b'"vocab"')):
        return TOKENIZER_FILE
    return "chat_template.jinja" if name.endswith(".jinja") else name


def names_below(folder: Path) -> list[str]:
    """Return the files in a folder and in its direct subfolders."""
    entries = [name for name in names_in(folder) if not name.startswith(".")]
    subfolders = [name for name in entries if os.path.isdir(folder / name)]
    below = [f"{name}/{file}" for name in subfolders[:100] for file in names_in(folder / name)]
    return [*sorted(set(entries) - set(subfolders)), *below]


def _starts_with(stream: BinaryIO, signature: bytes) -> bool:
    return cast(io.BufferedReader, stream).peek(len(signature)).startswith(signature)


def _content(stream: BinaryIO, *, name: str) -> bytes:
    """Return a file's bytes within the size limit, or the header of a GGUF file of any size."""
    if _starts_with(stream, b"GGUF"):
        return gguf.read_header(stream, name=name)
    if isinstance(stream, io.BufferedReader) and stream.seekable():
        check_size(stream.seek(0, os.SEEK_END), name=name)
        stream.seek(0)
    data = stream.read(limits.MAX_FILE_BYTES + 1)  # the size of a pipe is not known in advance
    check_size(len(data), name=name)
    return data


def _read_zip(stream: BinaryIO, name: str) -> Bundle:
    try:
        with zipfile.ZipFile(stream) as archive:
            names = [n for n in archive.namelist() if not re.search(r"(^|/)(\.|__MACOSX/)|/$", n)]
            folder = _model_folder(names, name)

            def read(file: str) -> bytes:
                with archive.open(f"{folder}/{file}" if folder else file) as member:
                    return _content(cast(BinaryIO, member), name=f"{file} in {name}")

            return collect(name, model_files.inside(names, folder), read, place=f"The zip {name}")
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError) as error:
        # zipfile raises RuntimeError for a password, and for a compression method that it lacks.
        raise TokvizError(f"Cannot read the zip {name}: {error}. Unpack it, and open its folder.") from None


def _model_folder(names: list[str], zip_name: str) -> str:
    """Return the least deep folder of a zip that contains a tokenizer."""
    folders = model_files.folders_with_tokenizers(names) or [""]
    depths = [len(Path(folder).parts) for folder in folders]
    top = [folder for folder, depth in zip(folders, depths, strict=True) if depth == min(depths)]
    if len(top) > 1:
        raise TokvizError(
            f"The zip {zip_name} has several tokenizers, in {quote(top, width=200)}. Unpack it, and open one."
        )
    return top[0]
