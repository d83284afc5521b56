"""Run a batch of requests in the real `tokenizers` or `transformers`. A crash is reported as a result."""

import importlib.util
import os
import tempfile
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tokviz import limits
from tokviz.errors import TokvizError, quote
from tokviz.formats.encode_input import EncodeInput
from tokviz.formats.sources.hub_id import parse_hub_id
from tokviz.runtimes.child import Child, ChildError, Outcome


@dataclass(frozen=True)
class Decode:
    """A request to decode ids."""

    ids: Sequence[int]
    skip_special_tokens: bool = True


@dataclass(frozen=True)
class Positions(EncodeInput):
    """A request for the offsets and the word ids of an input."""


Request = EncodeInput | Decode
#: Failures that can depend on how busy the machine is, so that another attempt may succeed.
WORTH_RETRYING = (Outcome.TIMED_OUT, Outcome.BUSY)


@dataclass(frozen=True)
class Result:
    """The answer to one request. A field is None if the request or the library does not give it."""

    outcome: Outcome = Outcome.OK
    message: str = ""
    ids: list[int] | None = None
    type_ids: list[int] | None = None
    text: str | None = None
    offsets: list[list[int]] | None = None
    word_ids: list[int | None] | None = None


@dataclass(frozen=True)
class FromLibrary:
    """A result that a real library gave."""

    library: str
    version: str | None
    """None if the library could not be imported."""

    @property
    def label(self) -> str:
        return f"{self.library} {self.version}" if self.version else self.library


@dataclass(frozen=True)
class LibraryRun(FromLibrary):
    """The answers of one library to a batch of requests."""

    outcome: Outcome
    """The first failure, at loading or in a request; otherwise OK."""
    message: str
    """The library's message for that failure, or the limit that the library exceeded."""
    tokenizer_class: str | None
    """What the library loaded, such as `T5Tokenizer`. None if it did not load."""
    results: tuple[Result, ...] = field(repr=False)
    """One result for each request. Requests that never ran have the failure that ended the run."""

    @property
    def loaded(self) -> bool:
        return self.tokenizer_class is not None


def is_installed(library: str) -> bool:
    """Return whether a library is installed beside tokviz, without importing the library."""
    return importlib.util.find_spec(library) is not None


def run_tokenizers(
    tokenizer_json: str | bytes,
    requests: Sequence[Request] = (),
    *,
    python: str | os.PathLike[str] | None = None,
    seconds: float | None = None,
) -> LibraryRun:
    """Load a tokenizer.json in tokenizers 0.23 or tokenizers 1.0, and run the requests.

    The library reads bytes from a file, exactly as it would read the user's own file. `python` is another
    environment's interpreter. `seconds` replaces the time limit of the batch.
    """
    child = Child(python=python, memory_bytes=_memory_bytes(len(tokenizer_json), requests))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        if isinstance(tokenizer_json, bytes):
            (path := Path(folder, "tokenizer.json")).write_bytes(tokenizer_json)
            load = {"path": str(path)}
        else:
            load = {"json": tokenizer_json}
        return _run("tokenizers", child, load, limits.child_seconds(len(tokenizer_json)), requests, seconds)


def run_transformers(
    source: str | os.PathLike[str],
    requests: Sequence[Request] = (),
    *,
    python: str | os.PathLike[str] | None = None,
    seconds: float | None = None,
) -> LibraryRun:
    """Run the requests in transformers' AutoTokenizer, never with code from the repository.

    A string is always a Hub id and a `Path` always a folder, so a web page cannot name a server path.
    """
    if isinstance(source, str):
        if not (parsed := parse_hub_id(source)):
            raise TokvizError(
                f"{quote(source)} is not a Hub id. transformers needs one, or a model's folder."
            )
        folder = parsed.path.rpartition("/")[0] if "." in parsed.path.rpartition("/")[2] else parsed.path
        load = {"source": parsed.repo, "revision": parsed.revision, "subfolder": folder}
    elif os.path.isdir(source):
        load = {"source": os.path.abspath(source), "revision": None}
    else:
        shown = quote(os.fspath(source), width=200)
        raise TokvizError(f"{shown} is not a folder. transformers needs a model's folder, or its Hub id.")
    child = Child(python=python, memory_bytes=2 * _memory_bytes(limits.MAX_FILE_BYTES // 4, requests))
    return _run("transformers", child, load, limits.CHILD_START_SECONDS["transformers"], requests, seconds)


def run_library(
    library: str,
    load: dict[str, Any],
    requests: Sequence[Request],
    *,
    size: int,
    python: str | os.PathLike[str] | None = None,
) -> LibraryRun:
    """Run the requests in any library that has an adapter in `worker.py`.

    `load` has the arguments of the adapter's `load`. `size` is their size, which sets the limits.
    """
    child = Child(python=python, memory_bytes=_memory_bytes(size, requests))
    return _run(library, child, load, limits.child_seconds(size), requests, None)


def _run(
    library: str,
    child: Child,
    load: dict[str, Any],
    load_seconds: float,
    requests: Sequence[Request],
    seconds: float | None,
) -> LibraryRun:
    version = loaded = None
    results: list[Result] = []
    fatal: list[Result] = []
    try:
        with child:
            start = {"op": "start", "library": library.replace("-", "_")}
            start_seconds = limits.CHILD_START_SECONDS.get(library, limits.CHILD_START_SECONDS["tokenizers"])
            version = child.ask(start, seconds=start_seconds)["version"]
            loaded = child.ask({"op": "load", **load}, seconds=load_seconds)["class"]
            budget = seconds or limits.child_seconds(sum(_size(request) + 100 for request in requests))
            deadline = time.monotonic() + budget
            for request in requests:
                results.append(_answer(child, request, deadline, budget))
    except ChildError as error:
        fatal = [Result(error.outcome, str(error))]
    first = next((each for each in results + fatal if each.outcome is not Outcome.OK), Result())
    results += fatal * (len(requests) - len(results))
    return LibraryRun(library, version, first.outcome, first.message, loaded, tuple(results))


def _answer(child: Child, request: Request, deadline: float, budget: float) -> Result:
    try:
        reply = child.ask(_message(request), seconds=max(0, deadline - time.monotonic()))
    except ChildError as error:
        if error.outcome is Outcome.TIMED_OUT:
            raise ChildError(
                error.outcome, f"The library did not finish within the limit of {budget:.0f} s."
            ) from None
        if not child.alive:
            raise
        return Result(error.outcome, str(error))
    return Result(**reply)


def _message(request: Request) -> dict[str, Any]:
    if isinstance(request, Decode):
        return {"op": "decode", **vars(request), "ids": [int(id_) for id_ in request.ids]}
    return {"op": "positions" if isinstance(request, Positions) else "encode", **asdict(request)}


def _size(request: Request) -> int:
    if isinstance(request, Decode):
        return len(request.ids)
    return sum(
        len(text) if isinstance(text, str) else sum(map(len, text)) + len(text) for text in request.texts
    )


def _memory_bytes(file_chars: int, requests: Sequence[Request]) -> int:
    return limits.child_memory_bytes(file_chars, max(map(_size, requests), default=0))
