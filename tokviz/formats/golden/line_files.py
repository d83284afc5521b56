"""Read the golden files that are not JSON: llama.cpp's pair of files, and a second file of texts."""

import re

from tokviz.errors import TokvizError, quote
from tokviz.formats.golden.keys import TEXTS, normalized, unused_in_case
from tokviz.formats.json.lenient import parse_json
from tokviz.formats.sources.files import RawFile
from tokviz.formats.text import decode_text

_MARKER = "__ggml_vocab_test__"
_SEPARATOR = re.compile(f"\n{_MARKER}[ \t]*(?:\n|\\Z)")
_ID_LINE = re.compile(r"[ \t]*(?:[0-9]{1,10}(?:[ \t]+|\Z))*")


def is_llama_inp(file: RawFile) -> bool:
    """Return whether this is llama.cpp's `.inp` file."""
    return re.search(f"[\r\n]{_MARKER}", decode_text(file.data, file.name)[0]) is not None


def id_lines(file: RawFile, count: int | None) -> list[list[int]] | None:
    """Return the ids on each line of llama.cpp's `.out` file, or None for a file of another kind.

    An empty line is a text with no ids. Empty lines at the end count only up to `count`, the number of texts.
    """
    text = decode_text(file.data, file.name)[0]
    if not re.match(r"\s*[0-9]", text) or re.search(r"[\[{]", text):
        return None
    lines = text.splitlines()
    for number, line in enumerate(lines, 1):
        if not _ID_LINE.fullmatch(line):
            raise TokvizError(
                f"{file.name}, line {number}: {quote(line)} should be ids with spaces between them."
            )
    while len(lines) > (count or 0) and not lines[-1].strip():
        lines.pop()
    return [list(map(int, line.split())) for line in lines]


def read_texts(file: RawFile) -> tuple[list[str], tuple[str, ...]]:
    """Return a file's texts, and notices. The file is a JSON list, a `.inp` file or one text per line."""
    text, notices = decode_text(file.data, file.name)
    if "\n" not in text:
        text = text.replace("\r", "\n")  # as Excel for Mac ends lines
    if is_llama_inp(file):
        if re.search(f"{_MARKER}[ \t]*\r\n", text):
            text = text.replace("\r\n", "\n")
            notices += (f"{file.name} was saved with Windows line endings, which were read as plain ones.",)
        *texts, rest = _SEPARATOR.split(text)
        return ([*texts, rest] if rest.strip() else texts), notices
    if not re.search(r'^[ \t|]*(?:\[\s*(?:"|\{|\|?\s*$)|\{\s*(?:"|\|?\s*$))', text, re.MULTILINE):
        return re.split(r"\r?\n", re.sub(r"\r?\n\Z", "", text)), notices
    parsed = parse_json(file.data, name=file.name, lines=True)
    value = parsed.value
    if isinstance(value, dict):
        value = next((each for each in value.values() if isinstance(each, list)), [value])
    return [_text_of(entry, f"{file.name}: entry {n}") for n, entry in enumerate(value, 1)], parsed.notices


def _text_of(entry: object, place: str) -> str:
    text = entry
    if isinstance(entry, dict):
        record = {normalized(key): value for key, value in entry.items()}
        text = next((record[key] for key in TEXTS if key in record), None)
        if isinstance(text, str) and (unused := list(unused_in_case(record, [text]))):
            raise TokvizError(f"{place} also has strings under {quote(unused[0])}. List only the texts here.")
    if not isinstance(text, str):
        raise TokvizError(f"{place}, {quote(entry)}, is not a text. List strings.")
    return text
