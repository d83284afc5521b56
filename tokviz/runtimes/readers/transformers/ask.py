"""Asks the real transformers about a folder in a child process, and keeps its answers on disk."""

import atexit
import base64
import contextlib
import hashlib
import json
import threading
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from tokviz import limits
from tokviz.engine.dialects.transformers.untraced import RealClass
from tokviz.errors import TokvizError
from tokviz.formats.json.frozen import freeze
from tokviz.formats.json.schema import Json
from tokviz.formats.sources.bundle import TOKENIZER_FILE
from tokviz.formats.sources.model_files import is_model_file
from tokviz.formats.sources.model_info import config_file
from tokviz.runtimes import disk_cache, environments
from tokviz.runtimes.child import Child, ChildError, Outcome
from tokviz.runtimes.readers.transformers.files import CONFIG, LIVE_ANSWER, Folder

SCRIPT = Path(__file__).with_name("describe.py")
#: The packages whose presence or version can change what transformers builds.
_PACKAGES = ("transformers", "tokenizers", "sentencepiece", "protobuf", "tiktoken", "mistral_common", "ftfy")
_IDLE_SECONDS = 60


class EncodingProbe(BaseModel):
    """One test input, and the ids that the real transformers gave for it, or None if it failed."""

    text: str | list[str]
    pair: str | None = None
    add_special_tokens: bool = True
    split: bool = False
    ids: list[int] | None


class DecodingProbe(BaseModel):
    """One list of test ids, and the text that the real transformers gave, or None if it failed."""

    ids: list[int]
    skip: bool
    text: str | None


class Answer(BaseModel):
    """A description of the tokenizer that transformers built. `describe.py` fills in the fields."""

    version: str
    #: The version of the `tokenizers` library in that environment.
    library_version: str
    class_name: str
    #: The JSON of the pipeline. None for a Python class, which has the next four fields instead.
    pipeline: str | None
    vocab: dict[str, int] | None
    added_tokens: list[dict[str, Any]]
    templates: list[list[tuple[int, int]]] | None
    options: dict[str, Any]
    roles: dict[str, str]
    #: The marker at which Code Llama's class rearranges a text.
    fill_token: str | None
    splits_special_tokens: bool
    cleans_up_spaces: bool
    encodings: list[EncodingProbe]
    decodings: list[DecodingProbe]

    @cached_property
    def backend(self) -> Json:
        """The parsed JSON of the `tokenizers` pipeline inside the class. It is empty for a Python class."""
        return dict(freeze(json.loads(self.pipeline or "{}")))


def answer_for(folder: Folder) -> Answer:
    """Return what transformers builds from a folder. A child process starts only if no answer is cached."""
    bundle = folder.bundle
    if LIVE_ANSWER in bundle.files and not bundle.reading.env:
        return Answer.model_validate_json(bundle.files[LIVE_ANSWER])
    key = _cache_key(folder)
    with contextlib.suppress(ValidationError):
        return Answer.model_validate_json((key and disk_cache.read("transformers", key)) or b"")
    with _loaded(folder) as child:
        reply = child.ask({"op": "describe"}, seconds=limits.child_seconds(bundle.size))
    if key:
        disk_cache.write("transformers", key, json.dumps(reply).encode())
    return Answer.model_validate(reply)


def _files(folder: Folder) -> dict[str, bytes]:
    return {
        name: data
        for name, data in sorted(folder.bundle.files.items())
        if is_model_file(name) and ".." not in name and not {"\\", ":"} & set(name)
    }


def _cache_key(folder: Folder) -> str | None:
    """Return a hash of all that the answer depends on, or None if the installed versions are unknown."""
    versions = environments.installed_versions(folder.bundle.reading.env, _PACKAGES)
    if "dev" in versions.get("transformers", "dev"):  # a checkout changes, and its version does not
        return None
    digest = hashlib.sha256(SCRIPT.read_bytes() + ascii((versions, folder.path)).encode())
    for name, data in _files(folder).items():
        digest.update(f"{name!a} {len(data)}\n".encode())
        digest.update(data)
    return digest.hexdigest()


@contextlib.contextmanager
def _loaded(folder: Folder) -> Iterator[Child]:
    """Yield a child process that has loaded the folder. Its failures become errors for the user."""
    bundle, version = folder.bundle, ""
    python = environments.interpreter(bundle.reading.env)
    memory = 2 * limits.child_memory_bytes(bundle.size, 0)
    files = {name: base64.b64encode(data).decode() for name, data in _files(folder).items()}
    seconds = limits.CHILD_START_SECONDS["transformers"]
    try:
        with Child(python=python, memory_bytes=memory, script=SCRIPT) as child:
            version = child.ask({"op": "start", "library": "transformers"}, seconds=seconds)["version"]
            child.ask({"op": "load", "path": folder.path, "files": files}, seconds=seconds)
            yield child
    except ChildError as error:
        raise ChildError(error.outcome, _explained(error, folder, version)) from None


def _explained(error: ChildError, folder: Folder, version: str) -> str:
    bundle = folder.bundle
    if error.outcome is Outcome.NOT_INSTALLED and "cannot import" in str(error):
        return f"transformers is needed to read {bundle.name}. {error} Run `pip install transformers` there."
    if not version:
        return str(error)
    other = "Read it as tokenizers to see its tokenizer.json alone." if TOKENIZER_FILE in bundle.files else ""
    if "trust_remote_code" in str(error) or ("auto_map" in config_file(bundle, CONFIG)):
        problem = f"{bundle.name} needs Python code from its own repository, which tokviz never runs."
        return f"{problem} {other or 'Open its vocabulary file alone, or pass the live tokenizer object.'}"
    advice = other or "Check that the folder has all of the model's tokenizer files."
    return f"transformers {version} cannot load {bundle.name}: {str(error).rstrip('.')}. {advice}"


class ClassInChild(RealClass):
    """Runs a folder's real transformers class in a child process.

    All instances share one child process, which ends when it is idle.
    """

    folder: Folder

    _lock = threading.RLock()
    _running: tuple[str, Child] | None = None
    _stack = contextlib.ExitStack()
    _timer: threading.Timer | None = None

    def encode_texts(self, texts: list[str], *, split_special_tokens: bool) -> list[list[int]]:
        message = {"op": "encode_texts", "texts": texts, "split": split_special_tokens}
        return list(self._ask(message, size=sum(len(text) + 100 for text in texts)))

    def decode_tokens(self, tokens: list[str]) -> str:
        return str(self._ask({"op": "decode_tokens", "tokens": tokens}, size=len(tokens)))

    def _ask(self, message: dict[str, Any], *, size: int) -> Any:
        with self._lock:
            child = self._child()
            try:
                return child.ask(message, seconds=limits.child_seconds(size))["result"]
            except ChildError as error:
                raise TokvizError(f"transformers' {self} fails on this input: {error}") from None

    def _child(self) -> Child:
        shared, digest = ClassInChild, self.folder.bundle.digest
        if not (shared._running and shared._running[0] == digest and shared._running[1].alive):
            shared.stop()
            shared._running = digest, shared._stack.enter_context(_loaded(self.folder))
        if shared._timer:
            shared._timer.cancel()
        shared._timer = threading.Timer(_IDLE_SECONDS, shared.stop)
        shared._timer.daemon = True
        shared._timer.start()
        return shared._running[1]

    @staticmethod
    def stop() -> None:
        with ClassInChild._lock:
            ClassInChild._running = None
            ClassInChild._stack.close()


atexit.register(ClassInChild.stop)
