"""Reads the header of a GGUF file, which is llama.cpp's format for a model and its tokenizer.

The header is a list of named values at the start of the file. The weights come after it, and are never read.
The `gguf` package is not used here, because it needs the whole file on disk, and takes many seconds.
"""

import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

from tokviz import limits
from tokviz.errors import LimitError, TokvizError, quote

MAGIC = b"GGUF"
#: A header's values by key. A string is `bytes`, because it need not be valid UTF-8. An array is a list.
Metadata = dict[str, Any]

#: The `struct` code of each type of number.
_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_STRING, _ARRAY = 8, 9
_LENGTH = struct.Struct("<Q")
_DOWNLOAD_AGAIN = "Download the file again."


def is_gguf(data: bytes) -> bool:
    """Return whether a file starts as a GGUF file does. A text that starts with "GGUF" does not count."""
    return data.startswith(MAGIC) and (len(data) < 8 or b"\0" in data[4:8])


def read_header(stream: BinaryIO, *, name: str) -> bytes:
    """Return the bytes of a GGUF file up to the end of its metadata. No later byte is read."""
    reader = _HeaderReader(b"", stream, name)
    for _ in reader.entries():
        pass
    return bytes(reader.data)


def parse_header(data: bytes, *, name: str) -> Metadata:
    """Return the metadata of a GGUF file. `data` may end anywhere after the metadata."""
    reader, metadata = _HeaderReader(data, None, name), {}
    for key, value in reader.entries():
        if key in metadata:
            raise reader.damage(f"it has the key {quote(key)} twice")
        metadata[key] = value
    return metadata


class _HeaderReader:
    """A reader of the key-value entries in a GGUF header.

    Given `data`, it parses the values. Given a `stream`, it only copies the header's bytes into `data`, and
    stops at the end of the header.
    """

    def __init__(self, data: bytes, stream: BinaryIO | None, name: str) -> None:
        self.data: Any = bytearray() if stream else data
        self._stream, self._name, self._position = stream, name, 0
        self._place, self._items = "its first bytes", 0

    def entries(self) -> Iterator[tuple[str, Any]]:
        for _ in range(self._entry_count()):
            self._place = "the name of a key"
            key = self._take(self._number("Q")).decode(errors="replace")
            self._place = f"the value of {quote(key)}"
            yield key, self._value(self._number("I"))

    def damage(self, problem: str) -> TokvizError:
        return TokvizError(f"{self._name} is a damaged GGUF file: {problem}. {_DOWNLOAD_AGAIN}")

    def _entry_count(self) -> int:
        if self._take(4) != MAGIC:
            raise TokvizError(f'{self._name} is not a GGUF file: it does not start with "GGUF".')
        version = self._number("I")
        if version not in (2, 3):
            kind = "a big-endian GGUF file" if version in (2 << 24, 3 << 24) else f"GGUF version {version}"
            raise TokvizError(
                f"{self._name} is {kind}, but tokviz reads only little-endian files of versions 2 and 3. "
                "Convert the model again with llama.cpp's convert_hf_to_gguf.py."
            )
        _tensor_count, count = self._number("Q"), self._number("Q")
        self._check_count(count, limits.MAX_GGUF_KEYS, "keys")
        return count

    def _value(self, type: int) -> Any:
        if type != _ARRAY:
            return next(iter(self._values(type, 1)), None)
        type, count = self._number("I"), self._number("Q")
        self._items += count
        self._check_count(self._items, limits.MAX_GGUF_ITEMS, "array items")
        return self._values(type, count)

    def _values(self, type: int, count: int) -> list[Any]:
        if type == _STRING:
            return self._strings(count)
        if type not in _NUMBERS:
            raise self.damage(f"{self._place} has the type {type}, which llama.cpp does not read there")
        data = self._take(count * struct.calcsize(f"<{_NUMBERS[type]}"))
        return [] if self._stream else list(struct.unpack(f"<{count}{_NUMBERS[type]}", data))

    def _strings(self, count: int) -> list[bytes]:
        """Read strings, each of which is its length in 8 bytes and then its bytes."""
        data, end, length_at = self.data, self._position, _LENGTH.unpack_from
        strings: list[bytes] = []
        keeps, available = self._stream is None, self._fetch(end + 8 * count)
        # The lengths of the remaining strings must follow, so fetching that far never passes the header.
        for lengths_left in range(8 * count - 8, -8, -8):
            start = end + 8
            end = start + length_at(data, end)[0]
            if end + 8 > available:
                available = self._fetch(end + lengths_left)
            if keeps:
                strings.append(data[start:end])
        self._position = end
        return strings

    def _number(self, code: str) -> int:
        return int.from_bytes(self._take(struct.calcsize(f"<{code}")), "little")

    def _take(self, size: int) -> bytes:
        start, self._position = self._position, self._position + size
        self._fetch(self._position)
        return bytes(self.data[start : self._position])

    def _fetch(self, end: int) -> int:
        """Read until `data` has `end` bytes, and return its size. Raise an error if the file ends first."""
        if end > limits.MAX_GGUF_HEADER_BYTES:
            raise LimitError(
                f"The header of {self._name} passes the limit of {limits.MAX_GGUF_HEADER_BYTES / 1e6:g} MB "
                f"in {self._place}. The file is probably damaged. {_DOWNLOAD_AGAIN}"
            )
        while len(self.data) < end:
            if not (more := self._stream and self._stream.read(end - len(self.data))):
                raise TokvizError(
                    f"{self._name} is a truncated GGUF file: it ends after {len(self.data):,} bytes, in "
                    f"{self._place}. {_DOWNLOAD_AGAIN}"
                )
            self.data += more
        return min(len(self.data), limits.MAX_GGUF_HEADER_BYTES)

    def _check_count(self, count: int, limit: int, what: str) -> None:
        if count > limit:
            raise LimitError(
                f"The header of {self._name} claims {count:,} {what}, but the limit is {limit:,}. "
                f"The file is probably damaged. {_DOWNLOAD_AGAIN}"
            )
