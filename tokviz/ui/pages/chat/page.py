"""The Chat page: the messages and the template on the left, their tokens on the right, and panels below."""

from functools import partial

import streamlit as st

from tokviz.analysis.chat import Chat
from tokviz.ui.pages.chat import messages, template
from tokviz.ui.pages.chat.record import ChatState
from tokviz.ui.pages.chat.setup import Outcome, Setup, current_setup, outcome
from tokviz.ui.session import state
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show, take_event, view_state
from tokviz.ui.widgets.readings import choose_reading
from tokviz.views.chat.view import ChatViews, export_page

_VIEW = "chat"


@guarded_fragment
def chat_page() -> None:
    page = state.get(ChatState)
    left, right = st.columns([42, 58], gap="small")
    with left.container(key="chat-inputs", gap="xsmall"):
        typed = messages.messages_editor()
        messages.ending_control(page)
        conversation = typed.conversation
        setup = current_setup(page, has_tools=conversation is not None and conversation.tools is not None)
        is_ready = conversation is not None and setup.has_template
        result = outcome("chat", setup, conversation, page) if conversation and is_ready else Outcome()
        template.template_panel(page, setup, error_line=result.line)
        template.variables_panel(page, setup, result.chat)
    with right.container(key="chat-result", gap="xsmall"):
        if result.chat:
            _tokens(result.chat, setup)
            _actions(result.chat, setup)
        elif not setup.has_template:
            template.offer_templates(page, setup)
        else:
            _problem(page, typed, result)
        _source_line(page, setup)


def _problem(page: ChatState, typed: messages.Typed, result: Outcome) -> None:
    (safe.error if typed.text.strip() else safe.notice)(typed.problem or result.problem)
    if result.line and not page.template_open:
        st.button(f"Show line {result.line}", on_click=partial(setattr, page, "template_open", True))


def _tokens(chat: Chat, setup: Setup) -> None:
    views = state.remember("chat-views", chat, lambda: ChatViews(chat))
    show(views.view(page=view_state(_VIEW).get("page")), key=_VIEW)
    match take_event(_VIEW):
        case ("token", int(token_id)):
            choose_reading(setup.model.entry, "a")
            state.go_to("vocabulary", token_id=token_id)


def _actions(chat: Chat, setup: Setup) -> None:
    about = "Opens this text with special tokens off, because the template has written them already."
    with st.container(horizontal=True, gap="xsmall"):
        for name in ("pipeline", "mismatch"):
            if st.button(f"Open in {name.title()}", help=about, size="small"):
                choose_reading(setup.model.entry, "a")
                state.go_to(name, text=chat.text, special_tokens=False)
        st.download_button(
            "HTML", lambda: export_page(chat), "chat.html", "text/html", on_click="ignore", size="small"
        )


def _source_line(page: ChatState, setup: Setup) -> None:
    """Say which model and template are shown, if the sidebar alone does not tell."""
    name, model = state.entry().name, setup.model
    if model.is_example:
        safe.caption(f"{name} has no chat template, so this example uses the sample {model.entry.name}.")
        st.button(
            f"Use {safe.label(name)}", on_click=partial(setattr, page, "shows_example", False), size="small"
        )
    elif model.entry.name != name:
        safe.caption(f"{name} is read as transformers reads it, as in apply_chat_template.")
