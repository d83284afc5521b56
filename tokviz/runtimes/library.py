"""A batch of requests, answered by the real `tokenizers` or `transformers`. A crash is a result here."""

import importlib.util
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from tokviz import limits
from tokviz.errors import TokvizError, quote
from tokviz.formats.sources.hub import parse_hub_id
from tokviz.runtimes.child import Child, ChildError, Outcome

__all__ = [
    "Decode",
    "Encode",
    "LibraryRun",
    "Outcome",
    "Result",
    "is_installed",
    "run_tokenizers",
    "run_transformers",
]


@dataclass(frozen=True)
class Encode:
    text: str | Sequence[str]
    pair: str | Sequence[str] | None = None
    add_special_tokens: bool = True
    details: bool = False
    """Also fetch tokens, offsets and word ids, where the library has them."""


@dataclass(frozen=True)
class Decode:
    ids: Sequence[int]
    skip_special_tokens: bool = True


@dataclass(frozen=True)
class Result:
    """The answer to one request. What was not asked for, or not given, is None."""

    outcome: Outcome = Outcome.OK
    message: str = ""
    ids: list[int] | None = None
    type_ids: list[int] | None = None
    tokens: list[str] | None = None
    offsets: list[tuple[int, int]] | None = None
    word_ids: list[int | None] | None = None
    text: str | None = None


@dataclass(frozen=True)
class LibraryRun:
    library: str
    version: str | None
    """None if the library could not be imported."""
    outcome: Outcome
    """The first failure, at loading or in a request; otherwise OK."""
    message: str
    """The library's own words for that failure, or the limit that it passed."""
    tokenizer_class: str | None
    """What the library loaded, such as `T5Tokenizer`. None if it did not load."""
    results: tuple[Result, ...] = field(repr=False)
    """One for each request. Those that were never reached carry the failure that ended the run."""

    @property
    def ok(self) -> bool:
        return self.outcome is Outcome.OK

    @property
    def loaded(self) -> bool:
        return self.tokenizer_class is not None

    @property
    def label(self) -> str:
        return f"{self.library} {self.version}" if self.version else self.library


def is_installed(library: str) -> bool:
    """Whether our own environment has this library, without importing it."""
    return importlib.util.find_spec(library) is not None


def run_tokenizers(
    tokenizer_json: str,
    requests: Sequence[Encode | Decode] = (),
    *,
    python: str | os.PathLike[str] | None = None,
    seconds: float | None = None,
) -> LibraryRun:
    """Load the text of a tokenizer.json in `tokenizers` 0.23 or 1.x, and run the requests.

    `python` is another environment's interpreter. `seconds` replaces the time limit of the batch.
    """
    child = Child(python=python, memory_bytes=_memory_bytes(len(tokenizer_json), requests))
    load = {"json": tokenizer_json}
    return _run("tokenizers", child, load, limits.child_seconds(len(tokenizer_json)), requests, seconds)


def run_transformers(
    source: str | os.PathLike[str],
    requests: Sequence[Encode | Decode] = (),
    *,
    python: str | os.PathLike[str] | None = None,
    seconds: float | None = None,
) -> LibraryRun:
    """Run the requests in transformers' AutoTokenizer, never with code from the repository.

    A string is always a Hub id and a `Path` always a folder, so text from a web page opens no server path.
    """
    if isinstance(source, str):
        if not (parsed := parse_hub_id(source)):
            raise TokvizError(
                f"{quote(source)} is not a Hub id. transformers needs one, or a model's folder."
            )
        load = {"source": parsed[0], "revision": parsed[1]}
    elif os.path.isdir(source):
        load = {"source": os.path.abspath(source), "revision": None}
    else:
        shown = quote(os.fspath(source), width=200)
        raise TokvizError(f"{shown} is not a folder. transformers needs a model's folder, or its Hub id.")
    child = Child(python=python, memory_bytes=2 * _memory_bytes(limits.MAX_FILE_BYTES // 4, requests))
    return _run("transformers", child, load, limits.CHILD_START_SECONDS["transformers"], requests, seconds)


def _run(
    library: str,
    child: Child,
    load: dict[str, Any],
    load_seconds: float,
    requests: Sequence[Encode | Decode],
    seconds: float | None,
) -> LibraryRun:
    version = loaded = None
    results: list[Result] = []
    ending: list[Result] = []
    try:
        with child:
            start = {"op": "start", "library": library}
            version = child.ask(start, seconds=limits.CHILD_START_SECONDS[library])["version"]
            loaded = child.ask({"op": "load", **load}, seconds=load_seconds)["class"]
            budget = seconds or limits.child_seconds(sum(_size(request) + 100 for request in requests))
            deadline = time.monotonic() + budget
            for request in requests:
                results.append(_answer(child, request, deadline, budget))
    except ChildError as error:
        ending = [Result(error.outcome, str(error))]
    first = next((each for each in results + ending if each.outcome is not Outcome.OK), Result())
    results += ending * (len(requests) - len(results))
    return LibraryRun(library, version, first.outcome, first.message, loaded, tuple(results))


def _answer(child: Child, request: Encode | Decode, deadline: float, budget: float) -> Result:
    try:
        reply = child.ask(_message(request), seconds=max(0, deadline - time.monotonic()))
    except ChildError as error:
        if error.outcome is Outcome.TIMED_OUT:
            raise ChildError(
                error.outcome, f"It did not finish within the limit of {budget:.0f} s."
            ) from None
        if not child.alive:
            raise
        return Result(error.outcome, str(error))
    if reply.get("offsets"):
        reply["offsets"] = [tuple(span) for span in reply["offsets"]]
    return Result(**reply)


def _message(request: Encode | Decode) -> dict[str, Any]:
    if isinstance(request, Decode):
        return {"op": "decode", **vars(request), "ids": [int(id_) for id_ in request.ids]}
    return {"op": "encode", **vars(request)}


def _size(request: Encode | Decode) -> int:
    if isinstance(request, Decode):
        return len(request.ids)
    texts = (request.text, request.pair or "")
    return sum(len(text) if isinstance(text, str) else sum(map(len, text)) + len(text) for text in texts)


def _memory_bytes(file_chars: int, requests: Sequence[Encode | Decode]) -> int:
    return limits.child_memory_bytes(file_chars, max(map(_size, requests), default=0))
