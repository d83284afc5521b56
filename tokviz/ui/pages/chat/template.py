"""The Chat page's choice and editor of the template, and the controls of its variables."""

import json
from collections.abc import Iterator
from functools import partial

import streamlit as st

from tokviz.analysis.chat import Chat, variable_effects
from tokviz.analysis.chat.template import OWN_TEMPLATES, Variable, template_choices
from tokviz.analysis.chat.variables import VariableEffects, values_to_try
from tokviz.errors import quote
from tokviz.ui.live.channel import after_pause
from tokviz.ui.pages.chat.record import TEMPLATE, UNEDITED, ChatState
from tokviz.ui.pages.chat.setup import Setup, settable_variables
from tokviz.ui.session import state, undo
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.editor import Variant, editor, share_text
from tokviz.views.chat.terminal import effect_text

_UNSET = "not set"
_MOST_VARIABLES = 24


def template_title(setup: Setup, name: str) -> str:
    whose = "the model's" if name in setup.model.tokenizer.info.chat_templates else "from tokviz"
    return f"{name} ({whose})"


def template_editor(
    key: str, original: str, *, label: str, error_line: int | None, linked: bool = True
) -> None:
    """Draw a template's editor. If it is `linked`, a line and the tokens from it are highlighted together."""
    variant = Variant("ui/pages/chat/editors/template", {"errorLine": error_line, "linked": linked})
    editor(key, original, label=label, hint="" if original else "paste one, or open a file", variant=variant)


def template_panel(page: ChatState, setup: Setup, *, error_line: int | None) -> None:
    """Draw the Template expander, with the choice of template and its editor."""
    with st.expander("Template", **state.bound_field(page, "template_open")):
        if page.template_open:
            _choice(page, setup)
            template_editor(TEMPLATE, setup.original, label="Jinja", error_line=error_line)
    # A link names the model's own template, whose text can be longer than a link.
    share_text(TEMPLATE, setup.edited)
    share_text(UNEDITED, "yes" if setup.edited is None else None)


def _choice(page: ChatState, setup: Setup) -> None:
    titles = {template_title(setup, name): name for name in template_choices(setup.model.tokenizer)}
    current = template_title(setup, setup.name) if setup.name else None
    if setup.edited is not None:
        current = "your own, or edited"
    chosen = st.selectbox(
        "Template",
        list(dict.fromkeys([*filter(None, [current]), *titles] if setup.edited is not None else titles)),
        index=None if current is None else 0,
        placeholder="Choose a template",
        label_visibility="collapsed",
        **state.bound("chat-template-name", current, partial(_choose, page, titles)),
    )
    if chosen and state.get(_Undone).pop("needs a full run", False):
        st.rerun()  # the Undo button is outside the fragment


class _Undone(dict[str, bool]):
    """Whether a callback has just replaced the visitor's own template."""


def _choose(page: ChatState, titles: dict[str, str], title: str | None) -> None:
    if title not in titles:
        return
    if TEMPLATE in state.workspace().texts:
        with undo.replacing(space := state.workspace()):
            del space.texts[TEMPLATE]
        state.get(_Undone)["needs a full run"] = True
    page.template = titles[title]


def offer_templates(page: ChatState, setup: Setup) -> None:
    """Draw a notice that the model has no default template, and a button for each one that can be used."""
    named = setup.model.tokenizer.info.chat_templates
    safe.notice(
        "A template turns messages into the text that the model reads. Choose one, or give your own.",
        title=f"{setup.model.entry.name} has no {'default ' * bool(named)}chat template",
    )
    for index, name in enumerate(template_choices(setup.model.tokenizer)):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            choose = partial(setattr, page, "template", name)
            st.button(f"Use {safe.label(name)}", f"chat-offer-{index}", on_click=choose)
            safe.caption("One of the model's templates" if name in named else OWN_TEMPLATES[name])
    st.button("Paste or upload a template", on_click=partial(setattr, page, "template_open", True))


def variables_panel(page: ChatState, setup: Setup, chat: Chat | None) -> None:
    """Draw a control for each variable that the template reads, with what its values change."""
    variables = settable_variables(setup)[:_MOST_VARIABLES]
    if not variables:
        return
    with st.expander("Variables", **state.bound_field(page, "variables_open")):
        if page.variables_open:
            found = state.remember("chat-effects", chat, lambda: variable_effects(chat) if chat else ())
            effects = {each.variable.name: each for each in found}
            for index, variable in enumerate(variables):
                _variable_control(page, variable)
                with after_pause(f"variable-{index}"):
                    safe.caption("\n".join(_effect_lines(variable, effects.get(variable.name))))
    given = [f"{each.name}={page.variables[each.name]}" for each in variables if each.name in page.variables]
    if given and not page.variables_open:
        safe.caption(f"Set: {', '.join(given)}")


def _variable_control(page: ChatState, variable: Variable) -> None:
    def store(typed: str | None) -> None:
        others = {name: value for name, value in page.variables.items() if name != variable.name}
        page.variables = others if typed in (None, _UNSET) else others | {variable.name: str(typed)}

    current = page.variables.get(variable.name, _UNSET)
    values = [json.dumps(value, ensure_ascii=False) for value in values_to_try(variable)]
    st.selectbox(
        safe.label(variable.name),
        list(dict.fromkeys([_UNSET, *values, current])),
        accept_new_options=True,
        **state.bound(f"chat-variable-{variable.name}", current, store),
    )


def _effect_lines(variable: Variable, found: VariableEffects | None) -> Iterator[str]:
    yield f"Read at line {', '.join(map(str, variable.lines[:6]))}. You can type another value."
    if found is None:
        return
    for effects, where in ((found.effects, ""), (found.prompt_effects, ", in the generation prompt")):
        if any(effect.changes or effect.error for effect in effects):
            for effect in effects:
                change = effect_text(effect) or "as it is now"
                yield f"{quote(effect.value)}{' (the default)' * effect.like_unset}{where}: {change}"
            return
    yield "The listed values change nothing in this conversation."
