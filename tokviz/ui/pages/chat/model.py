"""Chooses the tokenizer that the Chat page reads a conversation with."""

from dataclasses import dataclass

from tokviz.analysis.chat.run import chat_bundle
from tokviz.engine.tokenizer import Tokenizer
from tokviz.ui.pages.chat.example import EXAMPLE_SAMPLE
from tokviz.ui.session import state
from tokviz.ui.session.workspace import Entry
from tokviz.ui.widgets.readings import other_reading


@dataclass(frozen=True)
class Model:
    #: The reading that is used. It may not be in the picker.
    entry: Entry
    tokenizer: Tokenizer
    #: The picker's sample has no template, so this is the worked example's sample.
    is_example: bool = False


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


def example_model() -> Model:
    entry = state.workspace().sample(EXAMPLE_SAMPLE)
    return Model(entry, entry.tokenizer(), is_example=True)
