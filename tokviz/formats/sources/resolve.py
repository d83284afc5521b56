"""Decide whether a source is a file, a folder, a sample, a Hub id or bytes, and read it."""

import difflib
import os
from pathlib import Path
from typing import TypeAlias

from tokviz.errors import TokvizError, quote
from tokviz.formats.sources.bundle import TOKENIZER_FILE, Bundle
from tokviz.formats.sources.files import names_in
from tokviz.formats.sources.folder import read_bytes, read_path
from tokviz.formats.sources.hub import HubUnavailableError, read_hub
from tokviz.formats.sources.hub_id import is_hub_address, parse_hub_id
from tokviz.formats.sources.hub_requests import Progress
from tokviz.formats.sources.samples import SAMPLES, read_sample

Source: TypeAlias = str | os.PathLike[str] | bytes | Bundle

_FILE_SUFFIXES = (".json", ".jsonl", ".txt", ".model", ".spm", ".tiktoken", ".gguf", ".gz", ".zip")


def read_source(source: Source, *, progress: Progress | None = None) -> Bundle:
    """Read any source. A name is tried as a path, then as a sample, then as a Hub id."""
    if isinstance(source, Bundle):
        return source
    if isinstance(source, bytes | bytearray):
        return read_bytes(bytes(source), name=TOKENIZER_FILE)
    if isinstance(source, os.PathLike):
        return read_path(source)
    if not isinstance(source, str) or not source.strip():
        raise TokvizError(f"{quote(source)} is not a source. Give a file, a folder, a Hub id or a sample.")
    if source in SAMPLES and not (os.path.isfile(source) or os.path.isfile(f"{source}/tokenizer.json")):
        return read_sample(source)
    if os.path.exists(source) or _is_written_as_path(source):
        return read_path(source)
    if source.lstrip().startswith("{"):
        raise TokvizError(
            "A string must name a source, but this string is JSON. Pass it as bytes: text.encode()."
        )
    return _read_hub_or_explain(source, progress)


def _is_written_as_path(source: str) -> bool:
    if "://" in source or is_hub_address(source) or source.lstrip().startswith("{"):
        return False
    model = parse_hub_id(source)
    if model and model.path:
        return os.path.isdir(source.partition("/")[0])
    return model is None or source.lower().endswith(_FILE_SUFFIXES)


def _read_hub_or_explain(source: str, progress: Progress | None) -> Bundle:
    """Read from the Hub. If the Hub has no such model, suggest a path or a sample with a similar name."""
    try:
        return read_hub(source, progress=progress)
    except HubUnavailableError as error:
        folder = Path(source).parent
        nearby = [*SAMPLES, *(str(folder / name) for name in names_in(folder))]
        close = difflib.get_close_matches(source, nearby, n=1, cutoff=0.75)
        hint = f" Did you mean {quote(close[0], width=200)}?" if close else ""
        raise HubUnavailableError(f"{error} No file, folder or sample has that name.{hint}") from None
