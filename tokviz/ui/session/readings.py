"""The other readings of a picker entry: as another runtime reads its files, and as a chat model."""

from dataclasses import dataclass

from tokviz.analysis.chat.run import chat_bundle
from tokviz.engine.tokenizer import Tokenizer
from tokviz.runtimes.load import split_runtime
from tokviz.runtimes.table import readable_files
from tokviz.ui.session.cache import share
from tokviz.ui.session.workspace import Entry


def runtimes_of(entry: Entry) -> list[str]:
    """Return the runtimes that can read an entry's files. The default is first."""
    return entry.derived("runtimes", lambda: list(readable_files(entry.bundle)), weight=0)


def other_reading(entry: Entry, runtime: str | None, pattern: str | None = None) -> Entry:
    """Return an entry for the same files with another runtime or pattern. It is not added to the picker."""
    runtime = None if [runtime] == runtimes_of(entry)[:1] else runtime
    name = split_runtime(entry.name)[0].removesuffix(f" ({entry.bundle.reading.pattern})")
    name += (f" ({pattern})" if pattern else "") + (f"::{runtime}" if runtime else "")
    return Entry(name, entry.origin, share(entry.bundle.read_as(runtime=runtime, pattern=pattern)))


@dataclass(frozen=True)
class Model:
    #: The reading that is used. It may not be in the picker.
    entry: Entry
    tokenizer: Tokenizer
    #: The picker's sample has no template, so this is the worked example's sample.
    is_example: bool = False


def chat_runtime(entry: Entry) -> str | None:
    """Return the runtime that reads a model with a chat template if the visitor has not chosen one."""
    if entry.problem or not entry.tokenizer().info.chat_templates:
        return None
    return chat_bundle(entry.bundle.read_as(runtime=None), has_template=True).reading.runtime


def chat_model(entry: Entry, *, has_template: bool) -> Model:
    """Return the picker entry's tokenizer as `apply_chat_template` uses it, without length limits.

    `has_template` says that the visitor gave a template.
    """
    runtime = entry.derived(
        ("chat runtime", has_template),
        lambda: chat_bundle(entry.bundle, has_template=has_template).reading.runtime,
        weight=0,
    )
    if runtime != entry.bundle.reading.runtime and not entry.problem:
        entry = other_reading(entry, runtime)
    key = ("without length limits", entry.name)
    return Model(entry, entry.derived(key, lambda: entry.tokenizer().without_length_limits(), weight=1))
