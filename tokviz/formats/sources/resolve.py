"""A source (file, folder, bundled sample, Hub id or bytes) to the bytes of its tokenizer.json."""

import difflib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from tokviz.errors import TokvizError, quote
from tokviz.formats.sources.detect import CONVERT
from tokviz.formats.sources.files import RawFile, check_size, names_in, read_file
from tokviz.formats.sources.hub import HubUnavailableError, Progress, parse_hub_id, read_hub

__all__ = ["RawFile", "Sample", "Source", "app_folder", "read_sample", "read_source", "samples"]

Source: TypeAlias = str | os.PathLike[str] | bytes

_SAMPLES = {
    "wordpiece": "WordPiece, like BERT: lower-cased, ## continues a word",
    "byte-bpe": "Byte-level BPE, like GPT-2: Ġ is a space, and nothing is unknown",
    "sentencepiece-bpe": "SentencePiece-style BPE with byte fallback, like Llama: ▁ is a space",
    "unigram": "Unigram, like T5: the likeliest way to cut each word wins",
    "wordlevel-stories": "WordLevel with 88 whole words; every other word is unknown",
    "wordpiece-opcodes": "WordPiece for x86 opcodes, such as push mov call",
    "bpe-broken": "A byte-fallback BPE with seven faults: it does not load until it is repaired",
}
_FILE_SUFFIXES = (".json", ".jsonl", ".txt", ".model", ".tiktoken", ".gguf", ".gz", ".zip")


@dataclass(frozen=True)
class Sample:
    name: str
    description: str
    path: Path


def app_folder() -> Path:
    """The folder of app.py, pages/ and sample_configs/: inside the package in a wheel, above it otherwise."""
    package = Path(__file__).resolve().parents[2]
    return package / "_app" if (package / "_app").is_dir() else package.parent


def samples() -> tuple[Sample, ...]:
    folder = app_folder() / "sample_configs"
    return tuple(Sample(name, about, folder / f"{name}.json") for name, about in _SAMPLES.items())


def read_sample(name: str) -> RawFile:
    """Read a bundled sample. Safe for a name from a web page: it is never taken as a path."""
    for sample in samples():
        if sample.name == name:
            return RawFile(name, read_file(sample.path).data)
    raise TokvizError(f"There is no sample {quote(name)}. The samples are {', '.join(_SAMPLES)}.")


def read_source(source: Source, *, progress: Progress | None = None) -> RawFile:
    """Read any source. A name is tried as a path, then as a sample, then as a Hub id."""
    if isinstance(source, bytes | bytearray):
        check_size(len(source), name="The data")
        return RawFile("tokenizer.json", bytes(source))
    if isinstance(source, os.PathLike):
        return _read_path(source)
    if not isinstance(source, str) or not source.strip():
        raise TokvizError(f"{quote(source)} is not a source. Give a file, a folder, a Hub id or a sample.")
    if source in _SAMPLES and not (os.path.isfile(source) or os.path.isfile(f"{source}/tokenizer.json")):
        return read_sample(source)
    if os.path.exists(source) or _is_written_as_path(source):
        return _read_path(source)
    if source.lstrip().startswith("{"):
        raise TokvizError(
            "A string names a source, and this one holds JSON. Pass it as bytes: text.encode()."
        )
    return _read_hub_or_explain(source, progress)


def _is_written_as_path(source: str) -> bool:
    if "://" in source or source.lstrip().startswith("{"):
        return False
    return source.lower().endswith(_FILE_SUFFIXES) or parse_hub_id(source) is None


def _read_path(source: str | os.PathLike[str]) -> RawFile:
    path = Path(os.path.expanduser(source))
    if not os.path.isdir(path):
        return read_file(path)
    if os.path.exists(path / "tokenizer.json"):
        file = read_file(path / "tokenizer.json")
        return RawFile(file.name.removesuffix("/tokenizer.json"), file.data)
    related = [name for name in names_in(path) if name.lower().endswith(_FILE_SUFFIXES)]
    found = f" It has {quote(related, width=120)}." if related else ""
    raise TokvizError(f"The folder {quote(str(path), width=200)} has no tokenizer.json.{found} {CONVERT}")


def _read_hub_or_explain(source: str, progress: Progress | None) -> RawFile:
    """A name that the Hub does not give may have been meant as a path or a sample."""
    try:
        return read_hub(source, progress=progress)
    except HubUnavailableError as error:
        folder = Path(source).parent
        nearby = [*_SAMPLES, *(str(folder / name) for name in names_in(folder))]
        close = difflib.get_close_matches(source, nearby, n=1, cutoff=0.75)
        hint = f" Did you mean {quote(close[0], width=200)}?" if close else ""
        raise HubUnavailableError(f"{error} No file, folder or sample has that name.{hint}") from None
