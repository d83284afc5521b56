"""The table of file formats. To add a format, write a `Reader` and list it in `READERS`.

If `detect.py` has a signature for the format, remove it: that module names the files that are refused.
"""

from collections.abc import Callable
from dataclasses import dataclass

from tokviz.errors import TokvizError
from tokviz.formats.json.frozen import freeze
from tokviz.formats.json.lenient import parse_json
from tokviz.formats.sources.bundle import TOKENIZER_FILE, Bundle
from tokviz.formats.sources.detect import describe_by_content, describe_by_start
from tokviz.formats.sources.document import Document


@dataclass(frozen=True)
class Reader:
    """One file format."""

    name: str
    recognises: Callable[[Bundle], bool]
    """Return whether the bundle is in this format. It looks only at file names and first bytes."""
    read: Callable[[Bundle], Document]
    """Return the pipeline's JSON. It raises TokvizError if the files are damaged."""


def _may_be_tokenizer_json(bundle: Bundle) -> bool:
    # Any text can come before the JSON, so this format has no signature of its own.
    return describe_by_start(bundle.data) is None


def _read_tokenizer_json(bundle: Bundle) -> Document:
    parsed = parse_json(bundle.data, name=bundle.name)
    if kind := describe_by_content(parsed.value):
        raise TokvizError(f"{bundle.name} is {kind}")
    return Document(bundle.name, freeze(parsed.value), parsed.notices, parsed.text)


#: The first reader that recognises a bundle reads it. Keep tokenizer.json last, because it accepts the most.
READERS = (Reader(TOKENIZER_FILE, _may_be_tokenizer_json, _read_tokenizer_json),)


def parse_document(bundle: Bundle) -> Document:
    """Return the pipeline's JSON, as the reader of the bundle's format gives it."""
    for reader in READERS:
        if reader.recognises(bundle):
            return reader.read(bundle)
    raise TokvizError(f"{bundle.name} is {describe_by_start(bundle.data)}")
