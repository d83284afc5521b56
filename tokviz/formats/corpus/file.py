"""A corpus file, and one pass over its rows."""

import codecs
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
from tokviz.formats.corpus.lines import document_rows, text_rows
from tokviz.formats.corpus.parquet import parquet_rows, too_much_text
from tokviz.formats.corpus.records import json_rows
from tokviz.formats.corpus.rows import SURROGATE, Log, Row
from tokviz.formats.corpus.tables import table_rows
from tokviz.formats.sources.files import opened
from tokviz.formats.text import HEAD_BYTES, refuse_binary

FORMATS = ("text", "document", "csv", "tsv", "jsonl", "parquet")

_JSON_START = re.compile(rb'\s*(?:\[\s*)?\{\s*"')
_SUFFIXES = {
    **{f".{name}": name for name in ("csv", "tsv", "jsonl", "parquet")},
    **{".tab": "tsv", ".ndjson": "jsonl", ".json": "jsonl"},
}


@dataclass(frozen=True)
class Corpus:
    """A file of texts, and the options for reading it. It can be read many times.

    `source` is a path, or the bytes of an upload. Only an upload has a size limit.
    """

    name: str
    source: Path | bytes = field(repr=False)
    column: str | None = None
    format: str | None = None
    skip_bad_rows: bool = False
    header_row: int | None = None
    """The line of a table's header, or 0 if the table has no header. With None, tokviz finds it."""
    encoding: str | None = None
    """The name of a Python codec. With None, the file must be UTF-8, UTF-16 or UTF-32."""

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS):
            raise TokvizError(f"{quote(self.format)} is not a format. Choose from {', '.join(FORMATS)}.")
        if self.header_row is not None and (type(self.header_row) is not int or self.header_row < 0):
            raise TokvizError(
                f"{quote(self.header_row)} is not a header row. Give a line number, or 0 for none."
            )
        try:
            io.TextIOWrapper(io.BytesIO(), "utf-8" if self.encoding is None else self.encoding)
        except (LookupError, TypeError, ValueError):
            raise TokvizError(
                f"{quote(self.encoding)} is not an encoding. Give a name such as utf-8, cp1252 or shift_jis."
            ) from None

    @property
    def size(self) -> int:
        """The size of the file in bytes, before any unpacking."""
        return len(self.source) if isinstance(self.source, bytes) else self.source.stat().st_size


def lasting_path(path: str | os.PathLike[str], spare: Path) -> Path:
    """Return a path that can be read twice. A pipe or standard input (`-`) is copied to the file `spare`."""
    found = Path(os.path.expanduser(path))
    with contextlib.nullcontext(sys.stdin.buffer) if path == "-" else opened(found) as stream:
        if path != "-" and found.is_file():
            return found
        with spare.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
    return spare


class CorpusPass:
    """An iterator that reads the texts of a corpus once. It updates `log` and `share_read` as it goes."""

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
                if text.isascii() or not (surrogate := SURROGATE.search(text)):
                    yield number, text
                    kept = number
                else:
                    self._not_unicode(number, surrogate[0], is_continued=number == kept)
                    skipped = number
        except (EOFError, zlib.error, gzip.BadGzipFile, UnicodeError) as error:
            other, remedy = "", "Download it again"
            if isinstance(error, UnicodeError):
                other, remedy = f", or is not {self.log.encoding}", f"{remedy}, or choose its encoding"
            raise TokvizError(
                f"{self.log.name} is cut off or damaged{f' after line {number}' * (number > 0)}{other}: "
                f"{getattr(error, 'reason', error)}. {remedy}."
            ) from None

    def _not_unicode(self, number: int, surrogate: str, *, is_continued: bool) -> None:
        problem, remedy = self.log.surrogate_problem(surrogate)
        if is_continued:  # the start of this long row is counted already, so it cannot be skipped
            raise TokvizError(f"{self.log.place(number)}: {problem}. {remedy}.")
        self.log.bad_row(number, problem, remedy)

    def _rows(self, file: BinaryIO) -> Iterator[Row]:
        stream = self._unpacked(file) if _peek(file).startswith(b"\x1f\x8b") else file
        head = _peek(stream)
        self.log.format = format = self._format(head)
        if format == "parquet":
            return parquet_rows(stream, self.log, self._advance, bounded=isinstance(file, io.BytesIO))
        self._file = file
        encoding = self._corpus.encoding or json.detect_encoding(head)
        refuse_binary(head, self.log.name, encoding)
        self.log.encoding = self._corpus.encoding or encoding.upper().removesuffix("-SIG")
        codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding  # skips a BOM
        text = io.TextIOWrapper(stream, codec, errors="surrogateescape")
        if format == "text" and not self._corpus.format and _JSON_START.match(head):
            advice = "looks like JSON, but it was read as plain text. To read its fields, choose the format."
            self.log.remark("format", f"{self.log.name} {advice}")
        if format in ("csv", "tsv"):
            return table_rows(text, self.log, self._corpus.header_row, tabs=format == "tsv")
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


def _peek(stream: BinaryIO) -> bytes:
    head = stream.read(HEAD_BYTES)
    stream.seek(0)
    return head
