"""Reads a tokenizer.json as the `tokenizers` library does."""

from typing import Any, cast

from tokviz.errors import TokvizError, quote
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
    if isinstance(parsed.value, dict) and "miditok_version" in parsed.value:
        return _read_miditok(bundle, parsed.value)
    if kind := describe_by_content(parsed.value):
        raise TokvizError(f"{bundle.name} is {kind}")
    return Document(bundle.name, freeze(parsed.value), parsed.notices, parsed.text, data=bundle.files[file])


def _read_miditok(bundle: Bundle, file: dict[str, Any]) -> Document:
    """Return the tokenizer.json that a trained MidiTok tokenizer stores as a string inside its own file."""
    text = file.get("_model", file.get("_bpe_model"))
    if not isinstance(text, str):
        raise TokvizError(
            f"{bundle.name} is a MidiTok file with no trained model: each MIDI event is one token, so there "
            "is no text pipeline to show. Train the tokenizer with its `train` method, and save it again."
        )
    parsed = parse_json(text.encode(errors="replace"), name=f"The model in {bundle.name}")
    if kind := describe_by_content(parsed.value):
        raise TokvizError(f"The model in {bundle.name} is {kind}")
    events = file.get("_vocab_base_byte_to_token")
    pairs = list(events.items())[4:7] if isinstance(events, dict) else []
    examples = "".join(f" {quote(char)} is {quote(event)}." for char, event in pairs)
    notice = f"This is the model inside a MidiTok file. Each character of a text is one MIDI event.{examples}"
    return Document(bundle.name, freeze(parsed.value), (notice,), parsed.text)


def _bundle_of(source: object) -> Bundle | None:
    if is_instance(source, "tokenizers", "Tokenizer") or is_instance(source, "tokenizers", "BaseTokenizer"):
        return Bundle.of(type(source).__name__, cast(Any, source).to_str().encode())
    return None


READER = Reader("tokenizers", "a tokenizer.json", _find_file, _read, _bundle_of)
