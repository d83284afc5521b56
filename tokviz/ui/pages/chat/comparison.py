"""The Chat page's panel that sets the chat beside another template's or another model's."""

from functools import partial

import streamlit as st

from tokviz.analysis.chat import Chat, compare_chats
from tokviz.analysis.chat.template import template_choices
from tokviz.formats.chat.conversation import Conversation
from tokviz.ui.pages.chat.record import OTHER_TEMPLATE, ChatState
from tokviz.ui.pages.chat.setup import Setup, named_setup, outcome
from tokviz.ui.pages.chat.template import template_editor, template_title
from tokviz.ui.session import state
from tokviz.ui.session.readings import chat_model
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show, view_state
from tokviz.ui.widgets.editor import share_text
from tokviz.views.chat.aligned.view import ComparisonViews

_VIEW = "chat-comparison"
#: The choices that are not a template's name.
MODEL, _EDITED = "another model", "another template"


def comparison_panel(page: ChatState, setup: Setup, conversation: Conversation, chat: Chat) -> None:
    other = _choice(page, setup)
    second = _second_setup(other, setup, has_tools=conversation.tools is not None)
    result = outcome("chat-other", second, conversation, page)
    if other == _EDITED:
        template_editor(
            OTHER_TEMPLATE, setup.text, label="Other template", error_line=result.line, linked=False
        )
        share_text(OTHER_TEMPLATE, state.workspace().texts.get(OTHER_TEMPLATE))
    if (other_chat := result.chat) is None:
        safe.error(result.problem, title=_name(second))
        return
    if other == MODEL and not second.model.tokenizer.info.chat_templates:
        safe.caption(f"{second.model.entry.name} has no chat template, so both sides use the same one.")
    names = [_name(setup), _name(second)]
    views = state.remember(
        _VIEW, (chat, other_chat), lambda: ComparisonViews(compare_chats(chat, other_chat), names)
    )
    place = view_state(_VIEW)
    show(views.view(form=place.get("show"), page=place.get("page")), key=_VIEW)


def _choice(page: ChatState, setup: Setup) -> str:
    names = [each for each in template_choices(setup.model.tokenizer) if each != setup.name or setup.edited]
    titles = {name: f"The template {template_title(setup, name)}" for name in names}
    titles |= {_EDITED: "A template that you paste or edit", MODEL: "Another model: B in the sidebar"}
    default = setup.name if setup.edited is not None and setup.name in titles else next(iter(titles))
    chosen = page.other if page.other in titles else default
    by_title = {title: name for name, title in titles.items()}
    binding = state.bound("chat-other", titles[str(chosen)], partial(_choose, page, by_title))
    st.selectbox("Compare with", list(by_title), width=380, **binding)
    return str(chosen)


def _choose(page: ChatState, by_title: dict[str, str], title: str) -> None:
    page.other = by_title.get(title)


def _second_setup(other: str, setup: Setup, *, has_tools: bool) -> Setup:
    if other == _EDITED:
        return Setup(setup.model, None, "", state.workspace().texts.get(OTHER_TEMPLATE, setup.text))
    if other != MODEL:
        return named_setup(setup.model, other, has_tools=has_tools)
    own = named_setup(chat_model(state.entry("b"), has_template=True), None, has_tools=has_tools)
    return own if own.has_template else Setup(own.model, setup.name, setup.text, setup.text)


def _name(setup: Setup) -> str:
    is_own = setup.name is None or setup.text != setup.original
    return f"{setup.model.entry.name} with {'your template' if is_own else setup.name}"
