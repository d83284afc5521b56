"""What each of a template's own variables changes in one conversation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from tokviz.analysis.chat.differences import align_texts
from tokviz.analysis.chat.render import Rendering, Request
from tokviz.analysis.chat.result import Chat
from tokviz.analysis.chat.template import Variable

_MOST_VALUES = 6
_MOST_VARIABLES = 24


@dataclass(frozen=True)
class Change:
    """A span of the chat's text, and the text that replaces it."""

    start: int
    old: str
    new: str


@dataclass(frozen=True)
class Effect:
    """What one value of a template's variable changes in the text. `changes` is empty if nothing changes."""

    value: Any
    changes: tuple[Change, ...]
    #: The template's message, if the template rejects this value.
    error: str | None = None
    #: The text is the same as with the variable unset.
    like_unset: bool = False


@dataclass(frozen=True)
class VariableEffects:
    variable: Variable
    #: The effects on the chat as it is.
    effects: tuple[Effect, ...]
    #: The effects on the prompt for the last question. These are given only if nothing in the chat changes,
    #: as with `enable_thinking` in many templates. `Change.start` is then a position in that prompt.
    prompt_effects: tuple[Effect, ...] = ()


def variable_effects(chat: Chat) -> tuple[VariableEffects, ...]:
    """Render the chat with each value that the template mentions for each variable, and compare the texts."""
    return tuple(_effects_of(chat, variable) for variable in chat.template.variables[:_MOST_VARIABLES])


def _effects_of(chat: Chat, variable: Variable) -> VariableEffects:
    effects = tuple(_effects(chat, chat.request, variable))
    if any(effect.changes for effect in effects) or chat.request.add_generation_prompt:
        return VariableEffects(variable, effects)
    messages = chat.request.messages
    asked = messages[:-1] if len(messages) > 1 and messages[-1]["role"] == "assistant" else messages
    prompt = replace(chat.request, messages=asked, add_generation_prompt=True, continue_final_message=False)
    return VariableEffects(variable, effects, tuple(_effects(chat, prompt, variable)))


def _effects(chat: Chat, request: Request, variable: Variable) -> Iterator[Effect]:
    others = {name: value for name, value in request.variables.items() if name != variable.name}
    values = values_to_try(variable)
    changed = [replace(request, variables=others | {variable.name: value}) for value in values]
    current, unset, *results = chat.renderer.render([request, replace(request, variables=others), *changed])
    for value, result in zip(values, results, strict=True) if not current.error else ():
        if result.error:
            yield Effect(value, (), str(result.error))
        else:
            yield Effect(
                value, _changes(current, result), like_unset=not unset.error and result.text == unset.text
            )


def values_to_try(variable: Variable) -> list[Any]:
    """Return the values to try for a variable: those that the template mentions, and at least two."""
    values = list(variable.values[:_MOST_VALUES])
    if all(isinstance(value, bool) for value in values):
        return [True, False]
    if len(values) == 1:
        return [*values, f"({variable.name})" if isinstance(values[0], str) else values[0] + 1]
    return values


def _changes(old: Rendering, new: Rendering) -> tuple[Change, ...]:
    blocks = (block for block in align_texts(old.text, new.text) if not block.same)
    return tuple(Change(b.first[0], old.text[slice(*b.first)], new.text[slice(*b.second)]) for b in blocks)
