"""Redraws the Chat page's tokens while the visitor types in the messages or the template."""

from collections.abc import Mapping
from dataclasses import replace

from tokviz.formats.chat.conversation import Conversation
from tokviz.ui.live.channel import Redraw
from tokviz.ui.pages.chat.messages import read_messages
from tokviz.ui.pages.chat.record import MESSAGES, TEMPLATE, ChatState
from tokviz.ui.pages.chat.setup import Setup, find_variables, render, settable_variables
from tokviz.ui.widgets.editor import OWN
from tokviz.views.chat.view import ChatViews
from tokviz.views.core.view import View

_MESSAGES, _TEMPLATE = OWN + MESSAGES, OWN + TEMPLATE


def chat_redraw(setup: Setup, conversation: Conversation, page: ChatState, part: object) -> Redraw:
    """Return the `Redraw` of the tokens. `part` is the page of a long conversation that the view shows."""
    variables = settable_variables(setup)

    def view(texts: Mapping[str, str]) -> View | None:
        typed = read_messages(texts[_MESSAGES]).conversation if _MESSAGES in texts else conversation
        edited = replace(setup, edited=texts.get(_TEMPLATE, setup.edited))
        # Tools can select another of the model's templates, and a first edit another reading of the model.
        if typed is None or (typed.tools is None) != (conversation.tools is None):
            return None
        if (edited.edited is None) != (setup.edited is None):
            return None
        chat = render(edited, typed, page, variables if edited == setup else find_variables(edited)).chat
        return ChatViews(chat).view(page=part) if chat else None

    return Redraw((_MESSAGES, _TEMPLATE), view)
