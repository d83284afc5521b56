"""Encodes the same text with the real library, and diagnoses any difference in the ids."""

import base64
import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tokviz.analysis.diagnose.diagnosis import diagnose
from tokviz.analysis.diagnose.result import Diagnosis
from tokviz.display import Printable
from tokviz.engine.config.dialect import TOKENIZERS_0_23
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.encode_input import EncodeInput, Text
from tokviz.formats.sentencepiece import is_sentencepiece_model
from tokviz.formats.sources.hub_id import parse_hub_id
from tokviz.formats.sources.resolve import Source
from tokviz.formats.sources.samples import samples
from tokviz.runtimes.child import Outcome
from tokviz.runtimes.library import LibraryRun, run_library, run_tokenizers, run_transformers
from tokviz.runtimes.llama_tokenize import run_llama_tokenize
from tokviz.runtimes.load import as_tokenizer
from tokviz.runtimes.rank_libraries import RANK_RUNTIMES, run_rank_library

_NOT_THE_FILE = "The library was given tokviz's copy of the tokenizer, with any edits, not an original file."
_ONLY_RANKS = "The library was given the ranks, the pattern and the special tokens as tokviz read them."
_FAILURES = {
    Outcome.REFUSED: "refused the file or the text",
    Outcome.CRASHED: "crashed",
    Outcome.TIMED_OUT: "timed out",
    Outcome.OUT_OF_MEMORY: "ran out of memory",
    Outcome.NOT_INSTALLED: "is not installed",
    Outcome.BUSY: "could not be started",
}


@dataclass(frozen=True)
class Opinion(Printable):
    """The result of running the real library on a tokenizer and a text."""

    library: str
    version: str | None
    #: "confirmed", "differs", or how the library failed: "refused", "crashed", "timed out" and so on.
    outcome: str
    #: The library's error message, if it failed, and any further explanation.
    message: str
    #: The diagnosis of the library's ids, or None if there are no ids to compare.
    diagnosis: Diagnosis | None

    @property
    def confirmed(self) -> bool:
        return self.outcome == "confirmed"

    @property
    def label(self) -> str:
        return f"{self.library} {self.version}" if self.version else self.library

    @property
    def summary(self) -> str:
        if self.confirmed:
            return f"The ids are confirmed by {self.label}."
        verb = "gives different ids" if self.outcome == "differs" else _FAILURES[Outcome(self.outcome)]
        return f"{self.label} {verb}."

    def to_dict(self) -> dict[str, Any]:
        found = {"ids": self.diagnosis.ids, **self.diagnosis.to_dict()} if self.diagnosis else {}
        about = {"library": self.library, "library_version": self.version}
        return {**about, "outcome": self.outcome, "message": self.message, **found}


def second_opinion(
    tok: Tokenizer | Source,
    text: Text,
    *,
    pair: Text | None = None,
    add_special_tokens: bool = True,
    transformers: str | os.PathLike[str] | None = None,
    python: str | os.PathLike[str] | None = None,
    others: Iterable[Tokenizer] = (),
) -> Opinion:
    """Encode with the real library in a child process, and diagnose its ids if they differ from tokviz's.

    The library is that of the tokenizer's runtime, such as `tokenizers` or tiktoken. With `transformers`, a
    Hub id or the Path of a folder, AutoTokenizer encodes instead. `python` is the interpreter of another
    environment.
    """
    tok = as_tokenizer(tok)
    EncodeInput(text, pair).validate()
    request = [EncodeInput(text, pair, add_special_tokens)]
    if transformers is None and tok.runtime in RANK_RUNTIMES:
        run = run_rank_library(tok, request, python=python)
    elif transformers is None and tok.runtime == "llama.cpp":
        run = run_llama_tokenize(tok, request)
    elif transformers is None and tok.runtime == "sentencepiece":
        run = _run_sentencepiece(tok, request, python)
    elif transformers is None:
        run = run_tokenizers(tok.file_data or json.dumps(tok.config), request, python=python)
    else:
        run = run_transformers(transformers, request, python=python)
    copy = _NOT_THE_FILE if transformers is None and tok.file_data is None else ""
    copy = _ONLY_RANKS if run.library in RANK_RUNTIMES and run.loaded else copy * bool(run.version)

    def opinion(outcome: str, *sentences: str, found: Diagnosis | None = None) -> Opinion:
        return Opinion(run.library, run.version, outcome, " ".join(filter(None, [*sentences, copy])), found)

    if (ids := run.results[0].ids) is None:
        return opinion(str(run.outcome), run.message, _hint(tok, run))
    try:
        found = diagnose(tok, text, ids, pair=pair, add_special_tokens=add_special_tokens, others=others)
    except TokvizError as error:
        return opinion("differs", f"tokviz gives no ids: {error}")
    if found.matches:
        return opinion("confirmed", found=found)
    return opinion("differs", _why(tok, run, found), found=found)


def _run_sentencepiece(
    tok: Tokenizer, requests: list[EncodeInput], python: str | os.PathLike[str] | None
) -> LibraryRun:
    if tok.file_data is None or not is_sentencepiece_model(tok.file_data):
        raise TokvizError(
            "sentencepiece reads only its own files, and this tokenizer was changed or exported. "
            "Ask about the original .model file."
        )
    model = base64.b64encode(tok.file_data).decode()
    return run_library("sentencepiece", {"model": model}, requests, size=len(model), python=python)


def model_source(source: str) -> str | Path | None:
    """Return the folder or Hub id that transformers can load for a command-line source, or None."""
    if os.path.isdir(source):
        return Path(source)
    if os.path.exists(source):
        path = Path(source)
        in_model = path.name == "tokenizer.json" and path.with_name("tokenizer_config.json").exists()
        return path.parent if in_model else None
    return source if parse_hub_id(source) and all(source != sample.name for sample in samples()) else None


def _is_old(run: LibraryRun) -> bool:
    return run.library == "tokenizers" and (run.version or "").startswith("0.")


def _hint(tok: Tokenizer, run: LibraryRun) -> str:
    """Return advice on what to do when the real library gave no ids, or ""."""
    if run.library == "llama.cpp":
        return "Install llama.cpp, from conda-forge for example." * (run.outcome is Outcome.NOT_INSTALLED)
    if tok.format == "2.0" and _is_old(run):
        return "This file is in format 2.0, which needs tokenizers 1.0 or later."
    if run.outcome is Outcome.REFUSED and not run.loaded and tok.file_data and tok.notices:
        return f"tokviz reads the file less strictly: {' '.join(tok.notices)} A check can write a clean copy."
    return f"Run `pip install {run.library}` there." if run.outcome is Outcome.NOT_INSTALLED else ""


def _why(tok: Tokenizer, run: LibraryRun, found: Diagnosis) -> str:
    """Return a known reason why the library's ids differ from tokviz's, or ""."""
    if run.library == "transformers":
        return (
            f"transformers builds its own pipeline for {run.tokenizer_class}, which need not be the file's."
        )
    if run.library == "llama.cpp":
        return " ".join([f"tokviz follows {tok.dialect.label}, and other builds can differ.", *tok.notices])
    if getattr(tok.model, "dropout", None):
        return "The file sets BPE dropout, so the library's ids are random."
    if tok.dialect != TOKENIZERS_0_23 or _is_old(run) or not (place := found.first_difference):
        return ""
    source = found.encoding.sources[place.sequence] if found.encoding.sources else ""
    rare = dict.fromkeys(c for c in source[max(place.span[0] - 1, 0) : place.span[1] + 1] if not c.isascii())
    named = ", ".join(f"U+{ord(char):04X}" for char in list(rare)[:4])
    tables = f" Their Unicode tables differ, and the text has {named} here." if named else ""
    return f"The library's versions disagree: for format 1.0, tokviz follows tokenizers 0.23.{tables}"
