"""Reads a tokenizer.json as the `tokenizers` library does."""

from typing import Any, cast

from tokviz.errors import TokvizError
from tokviz.formats.json.frozen import freeze
from tokviz.formats.json.lenient import parse_json
from tokviz.formats.sources.bundle import TOKENIZER_FILE, Bundle
from tokviz.formats.sources.detect import describe_by_content, describe_by_start
from tokviz.formats.sources.document import Document
from tokviz.runtimes.readers.base import Reader, is_instance


def _find_file(bundle: Bundle) -> str | None:
    # Any text can come before the JSON, so this format has no signature of its own.
    return TOKENIZER_FILE if TOKENIZER_FILE in bundle.files else None


def _read(bundle: Bundle, file: str) -> Document:
    if kind := describe_by_start(bundle.files[file]):
        raise TokvizError(f"{bundle.name} is {kind}")
    parsed = parse_json(bundle.files[file], name=bundle.name)
    if kind := describe_by_content(parsed.value):
        raise TokvizError(f"{bundle.name} is {kind}")
    return Document(bundle.name, freeze(parsed.value), parsed.notices, parsed.text)


def _bundle_of(source: object) -> Bundle | None:
    if is_instance(source, "tokenizers", "Tokenizer") or is_instance(source, "tokenizers", "BaseTokenizer"):
        return Bundle.of(type(source).__name__, cast(Any, source).to_str().encode())
    return None


READER = Reader("tokenizers", "a tokenizer.json", _find_file, _read, _bundle_of)
