"""A corpus file, and one pass over its rows."""

import contextlib
import gzip
import io
import json
import os
import re
import shutil
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, cast

from tokviz import limits
from tokviz.errors import TokvizError, quote
from tokviz.formats.corpus.lines import document_rows, json_rows, text_rows
from tokviz.formats.corpus.parquet import parquet_rows, too_much_text
from tokviz.formats.corpus.rows import Log, Row
from tokviz.formats.corpus.tables import table_rows
from tokviz.formats.sources.files import opened

FORMATS = ("text", "document", "csv", "tsv", "jsonl", "parquet")

_SUFFIXES = {
    **{f".{name}": name for name in ("csv", "tsv", "jsonl", "parquet")},
    **{".tab": "tsv", ".ndjson": "jsonl", ".json": "jsonl"},
}
_OTHER_FILES = {
    b"PK\x03\x04": "a zip archive, or a file of Excel or Word. Unpack it, or save it as CSV or text",
    b"\xd0\xcf\x11\xe0": "an old file of Excel or Word. Save it as CSV or text",
    b"%PDF-": "a PDF file. Save its text as a text file",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard. Unpack it first",
    b"\xfd7zXZ": "compressed with xz. Unpack it first",
    b"BZh91AY": "compressed with bzip2. Unpack it first",
    b"version https://git-lfs": "a Git LFS pointer. Fetch the file itself with `git lfs pull`",
}
_HEAD_BYTES = 4096
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Corpus:
    """A file that can be read many times. A `source` of bytes is an upload, which has a size limit."""

    name: str
    source: Path | bytes = field(repr=False)
    column: str | None = None
    format: str | None = None
    skip_bad_rows: bool = False

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise TokvizError(f"{quote(self.format)} is not a format. Choose from {', '.join(FORMATS)}.")

    @property
    def size(self) -> int:
        """The size of the file in bytes, before any unpacking."""
        return len(self.source) if isinstance(self.source, bytes) else self.source.stat().st_size


def lasting_path(path: str | os.PathLike[str], spare: Path) -> Path:
    """Return a path that can be read twice. A pipe, or standard input (`-`), is copied to `spare`."""
    found = Path(os.path.expanduser(path))
    with contextlib.nullcontext(sys.stdin.buffer) if path == "-" else opened(found) as stream:
        if path != "-" and found.is_file():
            return found
        with spare.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
    return spare


class CorpusPass:
    """One pass over the rows that contain text. `log` and `share_read` are updated during the pass."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._file: BinaryIO | None = None
        self._share = 0.0
        self.log = Log(corpus.name, corpus.column, corpus.skip_bad_rows)

    @property
    def share_read(self) -> float:
        if self._file is None:
            return self._share
        return 1.0 if self._file.closed else min(1.0, self._file.tell() / max(self._corpus.size, 1))

    def __iter__(self) -> Iterator[Row]:
        source = self._corpus.source
        with io.BytesIO(source) if isinstance(source, bytes) else opened(source) as file:
            yield from self._checked_rows(file)

    def _checked_rows(self, file: BinaryIO) -> Iterator[Row]:
        limit = limits.MAX_UNPACKED_CORPUS_CHARS if isinstance(file, io.BytesIO) else sys.maxsize
        number = kept = skipped = size = 0
        try:
            for number, text in self._rows(file):
                if (size := size + len(text)) > limit:
                    raise too_much_text(self.log.name)
                if number == skipped:
                    continue
                if text.isascii() or not (surrogate := _SURROGATE.search(text)):
                    yield number, text
                    kept = number
                else:
                    self._not_unicode(number, surrogate[0], is_continued=number == kept)
                    skipped = number
        except (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError) as error:
            raise TokvizError(
                f"{self.log.name} is cut off or damaged{f' after line {number}' * (number > 0)}: "
                f"{getattr(error, 'reason', error)}. Download it again, or save it as UTF-8."
            ) from None

    def _not_unicode(self, number: int, surrogate: str, *, is_continued: bool) -> None:
        if "\udc80" <= surrogate <= "\udcff":
            problem, remedy = f"byte 0x{ord(surrogate) - 0xDC00:02X} is not UTF-8", "Save the file as UTF-8"
        else:
            problem, remedy = f"U+{ord(surrogate):04X} is half of a character", "Remove it"
        if is_continued:  # the start of this long row is counted already, so it cannot be skipped
            raise TokvizError(f"{self.log.place(number)}: {problem}. {remedy}.")
        self.log.bad_row(number, problem, remedy)

    def _rows(self, file: BinaryIO) -> Iterator[Row]:
        stream = self._unpacked(file) if _peek(file).startswith(b"\x1f\x8b") else file
        head = _peek(stream)
        format = self._format(head)
        if format == "parquet":
            return parquet_rows(stream, self.log, self._advance, bounded=isinstance(file, io.BytesIO))
        self._file = file
        text = io.TextIOWrapper(stream, self._encoding(head), errors="surrogateescape")
        if format in ("csv", "tsv"):
            return table_rows(text, self.log, tabs=format == "tsv")
        return {"text": text_rows, "document": document_rows, "jsonl": json_rows}[format](text, self.log)

    def _unpacked(self, file: BinaryIO) -> BinaryIO:
        stream = cast(BinaryIO, gzip.GzipFile(fileobj=file))
        if isinstance(
            file, io.BytesIO
        ):  # limit the whole upload: blank lines and other columns take time too
            while stream.read(1 << 20):
                if stream.tell() > limits.MAX_UNPACKED_CORPUS_CHARS:
                    raise too_much_text(self.log.name)
            stream.seek(0)
        return stream

    def _advance(self, share: float) -> None:
        self._share = share

    def _format(self, head: bytes) -> str:
        suffix = Path(self._corpus.name.lower().removesuffix(".gz")).suffix
        is_parquet = head.startswith(b"PAR1\x15")
        return self._corpus.format or ("parquet" if is_parquet else _SUFFIXES.get(suffix, "text"))

    def _encoding(self, head: bytes) -> str:
        name, encoding = self.log.name, json.detect_encoding(head)
        for magic, what in _OTHER_FILES.items():
            if head.startswith(magic):
                raise TokvizError(f"{name} is {what}.")
        if head.decode(encoding, "replace").count("\0") > 1 + len(head) // 100:
            raise TokvizError(f"{name} is full of NUL bytes, so it is not UTF-8 text. Save it as UTF-8.")
        return encoding


def _peek(stream: BinaryIO) -> bytes:
    head = stream.read(_HEAD_BYTES)
    stream.seek(0)
    return head
