"""Decode the bytes of a file as text, or say what kind of file it is instead."""

import json
import re

from tokviz.errors import TokvizError

HEAD_BYTES = 4096

# Each pattern is matched at the start of the file. Each text completes the sentence "The file is …".
_NOT_TEXT = {
    rb"\x89PNG\r\n": "a PNG image, not text. Choose another file",
    rb"\xff\xd8\xff": "a JPEG image, not text. Choose another file",
    rb"GIF8[79]a|RIFF....WEBP|II\*\x00|MM\x00\*|....ftypheic": "an image, not text. Choose another file",
    rb"%PDF-\d": "a PDF file. Save its text as a text file",
    rb"PK\x03\x04": "a zip archive, or an Excel or Word file. Unpack it, or save it as CSV or text",
    rb"\xd0\xcf\x11\xe0": "an old Excel or Word file. Save it as CSV or text",
    rb"\x1f\x8b": "compressed with gzip. Unpack it first",
    rb"\x28\xb5\x2f\xfd": "compressed with Zstandard. Unpack it first",
    rb"\xfd7zXZ": "compressed with xz. Unpack it first",
    rb"BZh\d1AY": "compressed with bzip2. Unpack it first",
    rb"7z\xbc\xaf|Rar!\x1a|.{257}ustar[\x00 ]": "an archive. Unpack it first",
    rb"PAR1\x15|ARROW1\x00": "a Parquet or Arrow table, not text. Choose another file, or export it as JSON",
    rb"SQLite format 3\x00": "an SQLite database, not text. Export the table as CSV or JSON",
    rb"\x93NUMPY": "a NumPy array, not text. Save array.tolist() as JSON",
    rb"\x80[\x02-\x05]": "a Python pickle, which tokviz never runs. Save the data as JSON",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the file itself with `git lfs pull`",
}


def refuse_binary(head: bytes, name: str, encoding: str) -> None:
    """Raise TokvizError if `head`, the first bytes of a file, shows that the file is not text."""
    for pattern, kind in _NOT_TEXT.items():
        if re.match(pattern, head, re.DOTALL):
            raise TokvizError(f"{name} is {kind}.")
    if head.decode(encoding, "replace").count("\0") > 1 + len(head) // 100:
        raise TokvizError(f"{name} is full of NUL bytes, so it is not a text file. Choose another file.")


def decode_text(data: bytes, name: str) -> tuple[str, tuple[str, ...]]:
    """Return the text of a UTF-8, UTF-16 or UTF-32 file, and a notice if the file is not plain UTF-8."""
    encoding = json.detect_encoding(data)
    refuse_binary(data[:HEAD_BYTES], name, encoding)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise TokvizError(_decoding_problem(error, name)) from None
    if not text or text.isspace():
        raise TokvizError(f"{name} is empty. Download or copy it again.")
    if encoding == "utf-8-sig":
        return text, ("Skipped a byte order mark (BOM) at the start.",)
    return text, () if encoding == "utf-8" else (f"Read the file as {encoding.upper()}, not UTF-8.",)


def _decoding_problem(error: UnicodeDecodeError, name: str) -> str:
    if error.end >= len(error.object) and error.start > 0:
        return f"{name} is cut off inside a character. Download it again."
    if re.search(rb"[\x00-\x08\x0e-\x1a]", error.object[:HEAD_BYTES]) and error.encoding == "utf-8":
        return f"{name} is a binary file, not text. Choose another file."
    line = error.object.count(b"\n", 0, error.start) + 1
    return (
        f"{name}, line {line}: byte 0x{error.object[error.start]:02X} is not valid "
        f"{error.encoding.upper()}. Save the file as UTF-8."
    )
