"""The lesson on chat templates."""

import streamlit as st

from tokviz.analysis.chat import chat
from tokviz.formats.chat.conversation import Conversation
from tokviz.ui.pages.chat.example import EXAMPLE_TEMPLATE, example_model
from tokviz.ui.pages.chat.record import open_conversation
from tokviz.ui.pages.learn.layout import LearnState, prose
from tokviz.ui.session import state
from tokviz.ui.session.readings import chat_model
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show, take_event, view_state
from tokviz.ui.widgets.editor import editor
from tokviz.views.chat.view import ChatViews

_VIEW = "learn-chat"


@guarded_fragment
def chat_models() -> None:
    prose(
        """A chat model never sees messages. A *chat template* joins them into one text, with special tokens
        that mark whose turn it is, and may add words that nobody typed. In training, only the tokens of the
        *answer* count, with the token that ends it. To get an answer, the text stops after the *generation
        prompt*, and the model continues it."""
    )
    left, right = st.columns([34, 66], gap="small")
    with left:
        asks = st.toggle("Ask for the answer", **state.bound_field(state.get(LearnState), "asks"))
        messages = [{"role": "user", "content": editor("learn-question", "Hi!", label="User", rows=1)}]
        if not asks:
            answer = editor("learn-answer", "Hello.", label="Assistant", rows=1)
            messages.append({"role": "assistant", "content": answer})
    entry = state.entry()
    has_own = entry.problem is None and "default" in entry.tokenizer().info.chat_templates
    model = chat_model(entry, has_template=False) if has_own else example_model()
    template = None if has_own else EXAMPLE_TEMPLATE

    def build() -> ChatViews:
        return ChatViews(chat(model.tokenizer, messages, template=template, add_generation_prompt=asks))

    with left:
        whose = f"{entry.name}, from the sidebar" if has_own else f"the sample {model.entry.name}"
        safe.caption(f"This is {whose}. To see another template, choose a chat model in the sidebar.")
        if st.button("Open in Chat", icon=":material/arrow_forward:", type="tertiary"):
            name = entry.name if has_own else model.entry.name
            open_conversation(Conversation(messages), tokenizer=name, template=template, asks=asks)
    with right:
        views = state.remember("lesson-chat", (model, messages, asks), build)
        show(views.view(page=view_state(_VIEW).get("page")), key=_VIEW)
        match take_event(_VIEW):
            case ("token", int(token_id)):
                state.go_to(
                    "vocabulary", tokenizer=entry.name if has_own else model.entry.name, token_id=token_id
                )
