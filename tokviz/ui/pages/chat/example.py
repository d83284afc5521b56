"""The Chat page's worked example, which takes the place of a sample that has no chat template."""

from tokviz.ui.pages.chat.record import ChatState
from tokviz.ui.session import state
from tokviz.ui.session.readings import Model
from tokviz.ui.widgets.picker import StandIn

_SAMPLE, EXAMPLE_TEMPLATE = "gguf", "chatml"


def example_model() -> Model:
    entry = state.workspace().sample(_SAMPLE)
    return Model(entry, entry.tokenizer(), is_example=True)


def shows_example() -> bool:
    entry = state.entry()
    is_sample = entry.origin.kind == "sample" and entry.problem is None
    return state.get(ChatState).shows_example and is_sample and not entry.tokenizer().info.chat_templates


def stand_in() -> StandIn | None:
    """Return what the picker shows during the example. Choosing any tokenizer there ends the example."""
    if not shows_example():
        return None
    page = state.get(ChatState)
    return StandIn(
        state.workspace().sample(_SAMPLE),
        f"This page shows an example, because {state.entry().name} has no chat template.",
        end=lambda: setattr(page, "shows_example", False),
    )
