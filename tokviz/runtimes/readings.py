"""Loads a tokenizer's files again with the other runtimes that can read them."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.sources.bundle import Bundle, Reading
from tokviz.runtimes.load import load
from tokviz.runtimes.table import readable_files

#: The readings live as long as their files do. None means that the runtime failed to read the files.
_READINGS: WeakKeyDictionary[Bundle, dict[str, Tokenizer | None]] = WeakKeyDictionary()


def other_readings(tokenizer: Tokenizer, *, wanted: str | None = None) -> list[Tokenizer]:
    """Return a tokenizer for each other runtime that can read this tokenizer's files.

    If the tokenizer was edited, its unedited form is included. transformers reads a lone tokenizer.json only
    if it is the `wanted` runtime.
    """
    if (bundle := tokenizer.bundle) is None:
        return []
    runtimes = dict.fromkeys(readable_files(replace(bundle, reading=Reading(wanted))))
    if len(bundle.files) == 1 and wanted != "transformers":
        runtimes.pop("transformers", None)
    is_default = replace(bundle.reading, runtime=None, pattern=None) == Reading()
    if is_default and not tokenizer.is_edited:
        runtimes.pop(tokenizer.runtime, None)
    loaded = _READINGS.setdefault(bundle, {})
    for runtime in runtimes:
        if runtime not in loaded:
            pattern = bundle.reading.pattern if runtime == tokenizer.runtime else None
            loaded[runtime] = _loaded(replace(bundle, reading=Reading(runtime, pattern=pattern)))
    return [reading for runtime in runtimes if (reading := loaded[runtime])]


def _loaded(bundle: Bundle) -> Tokenizer | None:
    try:
        return load(bundle)
    except TokvizError:
        return None
