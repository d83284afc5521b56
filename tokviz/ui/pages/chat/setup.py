"""Turns the visitor's choices into a chat: the model, the template, the variables and the ending."""

import contextlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tokviz.analysis.chat import Chat, chat
from tokviz.analysis.chat.template import NoTemplateError, Variable, compiled, template_choices, template_text
from tokviz.errors import TokvizError
from tokviz.formats.chat.conversation import Conversation
from tokviz.ui.pages.chat.example import EXAMPLE_TEMPLATE, example_model, shows_example
from tokviz.ui.pages.chat.record import TEMPLATE, UNEDITED, ChatState
from tokviz.ui.session import state
from tokviz.ui.session.readings import Model, chat_model


@dataclass(frozen=True)
class Setup:
    """The Chat page's model and template. `edited` is the visitor's version of the template, or None."""

    model: Model
    #: The name and the text of the template that was chosen. The name is None if the model has none.
    name: str | None
    original: str
    #: The visitor's own text of the template, which takes the place of the original.
    edited: str | None = None

    @property
    def text(self) -> str:
        return self.original if self.edited is None else self.edited

    @property
    def has_template(self) -> bool:
        return self.name is not None or self.edited is not None


@dataclass(frozen=True)
class Outcome:
    """The result of rendering on the Chat page: a chat, or an error message with its template line."""

    chat: Chat | None = None
    problem: str = ""
    #: The template line that the problem is at.
    line: int | None = None


def current_setup(page: ChatState, *, has_tools: bool) -> Setup:
    if state.workspace().texts.pop(UNEDITED, None):
        state.workspace().texts.pop(TEMPLATE, None)  # Undo brings it back, as for all that a link replaces
    entry, edited = state.entry(), state.workspace().texts.get(TEMPLATE)
    if state.subject_changed(page.key, entry.bundle.digest) and entry.tokenizer().info.chat_templates:
        page.reset("template")  # another model's choice must not hide this model's own template
    if shows_example():
        return named_setup(example_model(), page.template or EXAMPLE_TEMPLATE, edited, has_tools=has_tools)
    model = chat_model(entry, has_template=page.template is not None or edited is not None)
    return named_setup(model, page.template, edited, has_tools=has_tools)


def named_setup(model: Model, name: str | None, edited: str | None = None, *, has_tools: bool) -> Setup:
    """Return a `Setup` with the template of this name, or else the model's default, or else no template."""
    known = name if name in template_choices(model.tokenizer) else None
    try:
        return Setup(model, *template_text(model.tokenizer, known, has_tools=has_tools), edited)
    except NoTemplateError:
        return Setup(model, None, "", edited)


def settable_variables(setup: Setup) -> tuple[Variable, ...]:
    """Return the template's own variables, and the special tokens that it reads but the model lacks."""
    key = f"chat-variables-{setup.model.entry.name}-{setup.name}"
    return state.remember(key, setup, lambda: find_variables(setup))


def find_variables(setup: Setup) -> tuple[Variable, ...]:
    """Return the same as `settable_variables`, without using the visitor's state."""
    with contextlib.suppress(TokvizError):  # `outcome` reports a template that does not compile
        template, roles = compiled("custom", setup.text), setup.model.tokenizer.info.roles
        return (*template.variables, *(each for each in template.special_tokens if each.name not in roles))
    return ()


def variable_value(typed: str) -> Any:
    """Parse a typed value as JSON. Any other text is a string, so that `high` needs no quotes."""
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(typed, typed))
    except (ValueError, RecursionError):
        return typed


def outcome(key: str, setup: Setup, conversation: Conversation, page: ChatState) -> Outcome:
    """Render the conversation. An error is remembered too, so that a slow template is not run again."""
    variables = settable_variables(setup)
    # Conversations compare 1 and True as equal, so the identity of the parsed text is what counts.
    depends_on = (setup, conversation, id(conversation), page.ending, dict(page.variables))
    return state.remember(key, depends_on, lambda: render(setup, conversation, page, variables))


def render(
    setup: Setup, conversation: Conversation, page: ChatState, variables: Sequence[Variable]
) -> Outcome:
    """Render the conversation with the page's ending, and with its values for these variables."""
    if setup.edited is not None and "{{" not in setup.edited and "{%" not in setup.edited:
        return Outcome(problem="The template has no Jinja tags. Add one, such as {{ messages }}.")
    names = [each.name for each in variables if each.name in page.variables]
    try:
        result = chat(
            setup.model.tokenizer,
            conversation,
            template=setup.name if setup.edited is None else setup.edited,
            add_generation_prompt=page.ending == "generation prompt",
            continue_final_message=page.ending == "continue",
            variables={name: variable_value(page.variables[name]) for name in names},
        )
    except TokvizError as error:
        return Outcome(problem=str(error), line=getattr(error, "line", None))
    return Outcome(result)
