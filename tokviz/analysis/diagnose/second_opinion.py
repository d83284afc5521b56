"""Encodes the same text with the real library, and diagnoses any difference in the ids."""

import base64
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from tokviz.analysis.diagnose.diagnosis import diagnose_input
from tokviz.analysis.diagnose.evidence.positions import (
    FieldDifference,
    offsets_difference,
    word_ids_difference,
)
from tokviz.analysis.diagnose.evidence.readings import Origin, find_origin
from tokviz.analysis.diagnose.evidence.text_diff import text_changes
from tokviz.analysis.diagnose.result import Diagnosis
from tokviz.display import Printable
from tokviz.engine.config.dialect import TOKENIZERS_0_23
from tokviz.engine.encoding import Encoding
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.encode_input import EncodeInput, Text
from tokviz.formats.sources.hub_id import parse_hub_id
from tokviz.formats.sources.model_files import is_model_file
from tokviz.formats.sources.resolve import Source
from tokviz.formats.sources.samples import samples
from tokviz.formats.vocabularies.sentencepiece import is_sentencepiece_model
from tokviz.runtimes.child import Outcome
from tokviz.runtimes.library import (
    Decode,
    FromLibrary,
    LibraryRun,
    Positions,
    Request,
    run_library,
    run_tokenizers,
    run_transformers,
)
from tokviz.runtimes.llama_tokenize import run_llama_tokenize
from tokviz.runtimes.load import as_tokenizer, split_runtime
from tokviz.runtimes.rank_libraries import RANK_RUNTIMES, run_rank_library

_NOT_THE_FILE = "The library was given tokviz's copy of the tokenizer, with any edits, not an original file."
_ONLY_RANKS = "The library was given the ranks, the pattern and the special tokens as tokviz read them."
_FIELDS = ("offsets", "word_ids", "decoded_text")
_FAILURES = {
    Outcome.REFUSED: "refused the file or the text",
    Outcome.CRASHED: "crashed",
    Outcome.TIMED_OUT: "timed out",
    Outcome.OUT_OF_MEMORY: "ran out of memory",
    Outcome.NOT_INSTALLED: "is not installed",
    Outcome.BUSY: "could not be started",
}


@dataclass(frozen=True)
class Opinion(FromLibrary, Printable):
    """Whether the real library confirms tokviz's ids for a text, gives other ids, or fails."""

    #: "confirmed", "differs", or how the library failed: "refused", "crashed", "timed out" and so on.
    outcome: str
    #: The library's error message, if it failed, and any further explanation.
    message: str
    #: The diagnosis of the library's ids, or None if there are no ids to compare.
    diagnosis: Diagnosis | None
    #: The fields besides the ids that were compared, and those that were not.
    compared: tuple[str, ...] = ()
    not_compared: tuple[str, ...] = ()

    @property
    def confirmed(self) -> bool:
        return self.outcome == "confirmed"

    @property
    def summary(self) -> str:
        if self.confirmed:
            return f"The ids are confirmed by {self.label}."
        verb = "gives different ids" if self.outcome == "differs" else _FAILURES[Outcome(self.outcome)]
        return f"{self.label} {verb}."

    @property
    def differences(self) -> tuple[FieldDifference, ...]:
        """How the offsets, the word ids and the decoded text differ, although the ids match."""
        return self.diagnosis.field_differences if self.diagnosis else ()

    @property
    def scope(self) -> str:
        """Sentences on what else is equal, and on what was not compared."""
        equal = [name for name in self.compared if name not in {each.field for each in self.differences}]
        groups = {"Also equal": equal, "Not compared": self.not_compared}
        return " ".join(
            f"{title}: {', '.join(names).replace('_', ' ')}." for title, names in groups.items() if names
        )

    def to_dict(self) -> dict[str, Any]:
        found = {"ids": self.diagnosis.ids, **self.diagnosis.to_dict()} if self.diagnosis else {}
        about: dict[str, Any] = {"library": self.library, "library_version": self.version}
        about |= {"compared": list(self.compared), "not_compared": list(self.not_compared)}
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
    environment. If the ids match, the offsets, the word ids and the decoded text are compared too.
    """
    tok = as_tokenizer(tok)
    EncodeInput(text, pair).validate()
    given = EncodeInput(text, pair, add_special_tokens)
    request: list[Request] = [
        given,
        Positions(text, pair, add_special_tokens),
        Decode(_own_ids(tok, given), False),
    ]
    if transformers is None and tok.runtime in RANK_RUNTIMES:
        run = run_rank_library(tok, request, python=python)
    elif transformers is None and tok.runtime == "llama.cpp":
        run = run_llama_tokenize(tok, [given])
    elif transformers is None and tok.runtime == "sentencepiece":
        run = _run_sentencepiece(tok, request, python)
    elif transformers is None:
        run = _run_library(tok, request, python)
    else:
        run = run_transformers(transformers, request, python=python)
    copy = _NOT_THE_FILE if run.library != "transformers" and tok.file_data is None else ""
    copy = _ONLY_RANKS if run.library in RANK_RUNTIMES and run.loaded else copy * bool(run.version)

    def opinion(outcome: str, *sentences: str, found: Diagnosis | None = None) -> Opinion:
        return Opinion(run.library, run.version, outcome, " ".join(filter(None, [*sentences, copy])), found)

    if (ids := run.results[0].ids) is None:
        return opinion(str(run.outcome), run.message, _hint(tok, run))
    try:
        found = diagnose_input(tok, given, ids, partial(_origin, tok, run, given, ids), others)
    except TokvizError as error:
        return opinion("differs", f"tokviz gives no ids: {error}")
    if found.matches:
        compared = dict(_compared_fields(found.encoding, run))
        found = replace(found, field_differences=tuple(filter(None, compared.values())))
        rest = tuple(name for name in _FIELDS if name not in compared)
        return replace(opinion("confirmed", found=found), compared=tuple(compared), not_compared=rest)
    return replace(opinion("differs", _why(tok, run, found), found=found), not_compared=_FIELDS)


def _own_ids(tok: Tokenizer, given: EncodeInput) -> list[int]:
    with suppress(TokvizError):
        return tok.encode(given.text, given.pair, add_special_tokens=given.add_special_tokens).ids
    return []


def _origin(tok: Tokenizer, run: LibraryRun, given: EncodeInput, ids: list[int]) -> Origin:
    """Return the library as the origin of the ids, with its reading if that gives the same ids."""
    found = find_origin(tok, given, ids, run.library) if run.library != tok.runtime else Origin(run.library)
    return replace(found, notes=()) if found.is_reproduced else Origin(run.library)


def _compared_fields(encoding: Encoding, run: LibraryRun) -> Iterator[tuple[str, FieldDifference | None]]:
    """Yield each field that the library gave, with its difference from the encoding's, if there is one."""
    for result in run.results:
        if result.offsets is not None:
            yield "offsets", offsets_difference(encoding, result.offsets)
        if result.word_ids is not None:
            yield "word_ids", word_ids_difference(encoding, result.word_ids)
        if result.text is not None:
            with suppress(TokvizError):
                changes = text_changes(
                    encoding.tokenizer.decode(encoding.ids, skip_special_tokens=False), result.text
                )
                yield (
                    "decoded_text",
                    FieldDifference("decoded_text", changes[0].sentence) if changes else None,
                )


def _run_library(
    tok: Tokenizer, requests: list[Request], python: str | os.PathLike[str] | None
) -> LibraryRun:
    """Ask transformers about the files that it read, or else `tokenizers` about the pipeline."""
    bundle, splits = tok.bundle, tok.added.splits_special_tokens
    if tok.runtime == "transformers" and bundle and not (tok.is_edited or splits or bundle.reading.env):
        with tempfile.TemporaryDirectory() as folder:
            for name in filter(is_model_file, bundle.files):
                Path(folder, name).parent.mkdir(exist_ok=True)
                Path(folder, name).write_bytes(bundle.files[name])
            return run_transformers(Path(folder), requests, python=python)
    if tok.parts.export_note:
        raise TokvizError(
            "No library can load this tokenizer as it is now, so none was asked. "
            "Ask about the original files, without edits and without split_special_tokens."
        )
    return run_tokenizers(tok.file_data or tok.parts.to_json(indent=None), requests, python=python)


def _run_sentencepiece(
    tok: Tokenizer, requests: list[Request], python: str | os.PathLike[str] | None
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
    source = split_runtime(source)[0]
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
