"""The Chat page: the messages and the template on the left, their tokens on the right, and panels below."""

from functools import partial

import streamlit as st

from tokviz.analysis.chat import Chat
from tokviz.formats.chat.conversation import Conversation
from tokviz.ui.live.channel import after_pause
from tokviz.ui.pages.chat import comparison, labels, messages, template
from tokviz.ui.pages.chat.example import EXAMPLE_TEMPLATE
from tokviz.ui.pages.chat.record import ChatState
from tokviz.ui.pages.chat.redraw import chat_redraw
from tokviz.ui.pages.chat.setup import Outcome, Setup, current_setup, outcome
from tokviz.ui.pages.compare.audit import open_audit
from tokviz.ui.pages.mismatch.diagnose import carry_chat
from tokviz.ui.session import state
from tokviz.ui.session.readings import chat_runtime
from tokviz.ui.shell.guard import guard, guarded_fragment
from tokviz.ui.widgets import picker, safe
from tokviz.ui.widgets.bridge import show, take_event, view_state
from tokviz.ui.widgets.readings import choose_reading
from tokviz.ui.widgets.reveal import reveal
from tokviz.views.chat.view import ChatViews, export_page

_VIEW = "chat"
#: The panels under the tokens. Share links store the keys.
_PANELS = {"compare": "Compare", "labels": "Check your labels", "marker": "Check a response marker"}


def chat_page() -> None:
    has_second = _needs_second(state.get(ChatState))
    if has_second:
        picker.second("Model B", runtime=chat_runtime)
    _body(has_second)


def _needs_second(page: ChatState) -> bool:
    return page.panel == "compare" and page.other == comparison.MODEL


@guarded_fragment
def _body(has_second: bool) -> None:
    page = state.get(ChatState)
    if has_second != _needs_second(page):
        st.rerun()  # a fragment cannot change the sidebar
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
        if conversation and result.chat:
            _tokens(page, setup, conversation, result.chat)
            _actions(result.chat, setup)
        elif not setup.has_template:
            template.offer_templates(page, setup)
        else:
            _problem(page, typed, result)
        _source_line(setup)
    if conversation and result.chat:
        with st.container(key="chat-panels"):
            _panels(page, setup, conversation, result.chat)
        reveal("chat-panels", page.panel)


def _panels(page: ChatState, setup: Setup, conversation: Conversation, chat: Chat) -> None:
    shown = page.panel if page.panel in _PANELS else None
    binding = state.bound("chat-panel", shown, partial(setattr, page, "panel"))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.pills(
            "More", list(_PANELS), format_func=_PANELS.__getitem__, label_visibility="collapsed", **binding
        )
        if st.button("Check a whole dataset", icon=":material/arrow_forward:", type="tertiary"):
            choose_reading(setup.model.entry, "a")
            open_audit(EXAMPLE_TEMPLATE if setup.model.is_example else None)
    with after_pause("panel"), guard("chat-panel"):
        if shown == "compare":
            comparison.comparison_panel(page, setup, conversation, chat)
        elif shown == "labels":
            labels.labels_panel(conversation, chat, setup.model)
        elif shown == "marker":
            labels.marker_panel(chat)


def _problem(page: ChatState, typed: messages.Typed, result: Outcome) -> None:
    (safe.error if typed.text.strip() else safe.notice)(typed.problem or result.problem)
    if result.line and not page.template_open:
        st.button(f"Show line {result.line}", on_click=partial(setattr, page, "template_open", True))


def _tokens(page: ChatState, setup: Setup, conversation: Conversation, chat: Chat) -> None:
    views = state.remember("chat-views", chat, lambda: ChatViews(chat))
    part = view_state(_VIEW).get("page")
    show(views.view(page=part), key=_VIEW, redraw=chat_redraw(setup, conversation, page, part))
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
                carry_chat(chat)
                state.go_to(name, text=chat.text, special_tokens=False)
        st.download_button(
            "Save as HTML",
            lambda: export_page(chat),
            "chat.html",
            "text/html",
            on_click="ignore",
            size="small",
        )


def _source_line(setup: Setup) -> None:
    """Draw a caption if the page uses another template or runtime than the sidebar shows."""
    name, model = state.entry().name, setup.model
    if setup.edited is not None:
        safe.caption("This is your own text of the template. To go back, choose another under Template.")
    elif setup.name and setup.name not in model.tokenizer.info.chat_templates and not model.is_example:
        safe.caption(f"This is tokviz's template {setup.name}, not one that the model was trained with.")
    if model.entry.name != name and not model.is_example and not chat_runtime(state.entry()):
        safe.caption(f"{name} is read as transformers reads it, as in apply_chat_template.")
