"""Turns a source into a `Tokenizer`: finds its files, chooses a runtime, and runs that runtime's reader."""

import os
from dataclasses import replace

from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import PatternNeededError, TokvizError, quote
from tokviz.formats.json.schema import closest
from tokviz.formats.runtime_key import with_runtime_key
from tokviz.formats.sources.bundle import Bundle, Reading
from tokviz.formats.sources.document import Document
from tokviz.formats.sources.hub import read_hub
from tokviz.formats.sources.hub_requests import Progress
from tokviz.formats.sources.model_info import read_model_info
from tokviz.formats.sources.resolve import Source, read_source
from tokviz.runtimes.table import READERS, readable_files


def load(
    source: Source,
    *,
    progress: Progress | None = None,
    runtime: str | None = None,
    env: str | os.PathLike[str] | None = None,
    split_special_tokens: bool = False,
    pattern: str | None = None,
) -> Tokenizer:
    """Open a tokenizer: a file, a folder, a Hub id, a sample's name, bytes, or a library's own object.

    `runtime` chooses the program whose reading tokviz follows, as `SOURCE::RUNTIME` does. `env` is the Python
    interpreter or the requirements of the transformers to ask. `split_special_tokens` treats special tokens
    in the text as ordinary text. `pattern` is the pre-tokenizer for a file that names no known one.
    """
    bundle = open_source(source, progress=progress, runtime=runtime)
    given = Reading(runtime, None if env is None else os.fspath(env), split_special_tokens, pattern)
    chosen = {name: value for name, value in vars(given).items() if value}
    if runtime and bundle.reading.runtime not in (None, runtime) and isinstance(source, str):
        raise TokvizError(f"{quote(source)} and runtime={quote(runtime)} name two runtimes. Give only one.")
    bundle = bundle.read_as(**chosen)
    return tokenizer_of(read_document(bundle), bundle)


def as_tokenizer(given: Tokenizer | Source) -> Tokenizer:
    """Return `given` if it is a tokenizer. Otherwise load it as a source."""
    return given if isinstance(given, Tokenizer) else load(given)


def tokenizer_of(document: Document, bundle: Bundle | None = None) -> Tokenizer:
    return Tokenizer(
        document.config,
        name=document.name,
        notices=document.notices,
        info=document.info,
        file_data=document.data,
        bundle=bundle,
    )


def split_runtime(source: str) -> tuple[str, str | None]:
    """Split `"gpt2::transformers"` into `("gpt2", "transformers")`. A plain source has the runtime None."""
    name, separator, runtime = source.rpartition("::")
    is_suffix = separator and runtime.replace(".", "").replace("-", "").replace("_", "").isalpha()
    return (name, runtime) if is_suffix and not os.path.exists(source) else (source, None)


def open_source(
    source: Source, *, progress: Progress | None = None, paths: bool = True, runtime: str | None = None
) -> Bundle:
    """Return the files of any source. A `::RUNTIME` suffix goes into the bundle's `reading`.

    With `paths=False`, a name is never used as a path, so it may come from a web page. `runtime` only
    decides what a name means: `gpt2` is a Hub id, but for tiktoken it is an encoding.
    """
    source, suffix = split_runtime(source) if isinstance(source, str) else (source, None)
    check_runtime(runtime := suffix or runtime)
    is_path = paths and isinstance(source, str) and os.path.exists(source)
    special = (None if is_path else reader.bundle_of(source) for reader in READERS.values())
    bundle = next(filter(None, special), None)
    if bundle is None and runtime and isinstance(source, str) and not is_path:
        bundle = READERS[runtime].bundle_of_name(source)
    if bundle is None:
        bundle = read_source(source, progress=progress) if paths else read_hub(str(source), progress=progress)
    return replace(bundle.read_as(runtime=suffix), name=f"{bundle.name}::{suffix}") if suffix else bundle


def read_document(source: Source, *, progress: Progress | None = None) -> Document:
    """Return the JSON of a source's pipeline, as the chosen runtime reads it."""
    bundle = open_source(source, progress=progress)
    runtime, file = _choose_runtime(bundle)
    document = READERS[runtime].read(bundle, file)
    config = document.config
    if bundle.reading.split_special_tokens:
        config = with_runtime_key(config, split_special_tokens=True)
        if runtime == "tokenizers":  # the library is given only the file, which cannot state this option
            document = replace(document, data=None)
    info = read_model_info(bundle).updated(document.info)
    return replace(document, config=config, notices=bundle.notices + document.notices, info=info)


def missing_pattern(bundle: Bundle) -> PatternNeededError | None:
    """Return the `PatternNeededError` if the bundle needs the user to give a pattern, or else None."""
    runtime = bundle.reading.runtime or next(iter(readable_files(bundle)), "tokenizers")
    if "pattern" not in READERS[runtime].options:
        return None
    try:
        read_document(bundle)
    except TokvizError as error:
        return error if isinstance(error, PatternNeededError) else None
    return None


def _choose_runtime(bundle: Bundle) -> tuple[str, str]:
    """Return the runtime that reads the bundle, and the file that it starts from."""
    reading, files = bundle.reading, readable_files(bundle)
    check_runtime(reading.runtime)
    if not files:
        raise TokvizError(
            f"{bundle.name} has no tokenizer. It has {quote(sorted(bundle.files), width=160)}, but needs "
            f"one of these: {'; '.join(reader.needs for reader in READERS.values())}."
        )
    runtime = reading.runtime or ("transformers" if reading.env else next(iter(files)))
    if runtime not in files:
        raise TokvizError(
            f"{runtime} cannot read {bundle.name}, because it needs {READERS[runtime].needs}. "
            f"Read it as {' or '.join(files)} instead."
        )
    for option in ("env", "pattern"):
        if getattr(reading, option) and option not in READERS[runtime].options:
            users = " and ".join(name for name, reader in READERS.items() if option in reader.options)
            raise TokvizError(f"{runtime} does not use `{option}`, which is for {users}. Leave it out.")
    return runtime, files[runtime]


def check_runtime(runtime: str | None) -> None:
    """Raise TokvizError if `runtime` is not the name of a runtime."""
    if runtime is not None and runtime not in READERS:
        meant = closest(runtime, READERS)
        hint = f"Did you mean {quote(meant)}?" if meant else f"The runtimes are {', '.join(READERS)}."
        raise TokvizError(f"There is no runtime {quote(runtime)}. {hint}")
