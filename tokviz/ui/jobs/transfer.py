"""Copies tokenizers between the server and a worker.

A tokenizer travels as its files and its edits. The other process finds it in its cache, or loads it again.
"""

import pickle
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NoReturn

from tokviz import limits
from tokviz.engine.text.token_columns import TokenSequence
from tokviz.engine.tokenizer import Tokenizer
from tokviz.formats.json.schema import Json
from tokviz.formats.sources.bundle import Bundle
from tokviz.runtimes.pool import messages
from tokviz.ui.session.cache import CACHE, share
from tokviz.ui.session.workspace import Entry, Origin


def run_in_worker(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Return the function's result, and drop older files from the worker's cache so that it stays small."""
    try:
        return function(*arguments)
    finally:
        CACHE.keep_latest(limits.MAX_KEPT_WORKER_FILES)


def not_sent(*_: object) -> NoReturn:
    """Stand in for a function that a result had in the other process."""
    raise RuntimeError("This part of the result cannot leave its process. Compute it inside the job.")


class Pickler(messages.Pickler):
    """The pickler of the app's jobs."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Tokenizer):
            return _recipe(value)
        if type(value) is Bundle:  # with its digest, the other process does not hash the files again
            return *value.__reduce__(), {"digest": value.digest}
        if isinstance(value, TokenSequence) and value.build_windows is not not_sent:
            # Overflow windows are built on demand, by functions that cannot be pickled.
            return replace(value, build_windows=not_sent).__reduce_ex__(pickle.HIGHEST_PROTOCOL)
        return super().reducer_override(value)


def _recipe(tokenizer: Tokenizer) -> tuple[Any, ...]:
    if tokenizer.bundle is None or not tokenizer.parts.matches_config:
        raise pickle.PicklingError(f"No files describe {tokenizer!r}.")
    if not tokenizer.is_edited:
        return _loaded, (tokenizer.name, tokenizer.bundle)
    original = _loaded(tokenizer.name, tokenizer.bundle).config
    changed = {key: value for key, value in tokenizer.config.items() if value is not original.get(key)}
    return _edited, (tokenizer.name, tokenizer.bundle, list(tokenizer.config), changed)


def _loaded(name: str, bundle: Bundle) -> Tokenizer:
    return Entry(name, Origin("derived"), share(bundle)).tokenizer()


def _edited(name: str, bundle: Bundle, keys: list[str], changed: Json) -> Tokenizer:
    original = _loaded(name, bundle)
    return original.with_config({key: changed.get(key, original.config.get(key)) for key in keys})
