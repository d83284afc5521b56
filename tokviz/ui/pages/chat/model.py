"""The tokenizer of the Chat page's worked example."""

from tokviz.ui.pages.chat.example import EXAMPLE_SAMPLE
from tokviz.ui.session import state
from tokviz.ui.session.readings import Model


def example_model() -> Model:
    entry = state.workspace().sample(EXAMPLE_SAMPLE)
    return Model(entry, entry.tokenizer(), is_example=True)
