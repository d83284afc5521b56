"""A source to the parsed JSON of a tokenizer. Whether that JSON is a valid one is the engine's question."""

from dataclasses import dataclass, field
from typing import Any

from tokviz.errors import TokvizError
from tokviz.formats.json.frozen import freeze
from tokviz.formats.json.lenient import parse_json
from tokviz.formats.sources.bundle import Bundle
from tokviz.formats.sources.detect import name_by_content, name_by_start
from tokviz.formats.sources.hub import Progress
from tokviz.formats.sources.resolve import Source, read_source


@dataclass(frozen=True)
class Document:
    name: str
    config: dict[str, Any] = field(repr=False)
    notices: tuple[str, ...]
    text: str = field(repr=False)
    """The JSON that was parsed: it still has the duplicate keys that `config` has lost."""


def read_document(source: Source, *, progress: Progress | None = None) -> Document:
    return parse_document(read_source(source, progress=progress))


def parse_document(bundle: Bundle) -> Document:
    name, data = bundle.name, bundle.data
    if what := name_by_start(data):
        raise TokvizError(f"{name} is {what}")
    parsed = parse_json(data, name=name)
    if what := name_by_content(parsed.value):
        raise TokvizError(f"{name} is {what}")
    return Document(name, freeze(parsed.value), parsed.notices, parsed.text)
