"""The Chat page's panels that check the visitor's own ids and labels, and a response marker."""

import json
from collections.abc import Sequence

import streamlit as st

from tokviz.analysis.chat import Chat, check_response_marker, compare_labels
from tokviz.analysis.chat.result import IGNORED
from tokviz.formats.chat.conversation import Conversation
from tokviz.formats.ids.labels import named_labels, read_labels
from tokviz.ui.pages.chat.record import IDS, LABELS, MARKER
from tokviz.ui.pages.mismatch.diagnose import carry_chat, open_case
from tokviz.ui.session import state
from tokviz.ui.session.readings import Model
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show, view_state
from tokviz.ui.widgets.editor import editor
from tokviz.ui.widgets.pasted_ids import read_pasted_ids
from tokviz.ui.widgets.readings import choose_reading
from tokviz.views.chat.aligned.view import LabelViews
from tokviz.views.encode.tokens import tokens_view

_VIEW = "chat-labels"
_LONGEST_EXAMPLE = 2_000
_MARKER_TOKENS = 4


def labels_panel(conversation: Conversation, chat: Chat, model: Model) -> None:
    """Draw the visitor's `input_ids` and `labels` beside ours. A dataset's row may have brought its own."""
    texts = state.workspace().texts
    is_untouched = IDS not in texts and LABELS not in texts
    is_example = is_untouched and not conversation.input_ids and len(chat.ids) <= _LONGEST_EXAMPLE
    given = (chat.ids, _example_labels(chat)) if is_example else (conversation.input_ids, conversation.labels)
    if LABELS in texts and IDS not in texts and not conversation.input_ids:
        given = chat.ids, None  # the visitor pasted only labels, which then belong to our ids
    left, right = st.columns(2, gap="small")
    with left:
        typed = editor(IDS, _listed(given[0]), label="input_ids", rows=1, hint="a list, a tensor or a batch")
    with right:
        own = editor(LABELS, _listed(given[1]) * (IDS not in texts), label="labels", rows=1, hint="with -100")
    with st.container():
        if is_example:
            safe.caption(
                "This is an example, in which the last trained token is masked. Paste your own over it."
            )
        if not typed.strip():
            safe.notice("Paste the input_ids and the labels that your code made for this conversation.")
        ids = read_pasted_ids(typed, key=IDS, is_example=IDS not in texts) if typed.strip() else None
    if ids is not None:
        _comparison(chat, model, ids, read_labels(own) if own.strip() else named_labels(typed))


def _comparison(chat: Chat, model: Model, ids: list[int], labels: list[int] | None) -> None:
    views = state.remember(_VIEW, (chat, ids, labels), lambda: LabelViews(compare_labels(chat, ids, labels)))
    show(views.view(page=view_state(_VIEW).get("page")), key=_VIEW)
    if any(each.code == "ids-differ" for each in views.comparison.findings) and st.button("Find the cause"):
        choose_reading(model.entry, "a")
        carry_chat(chat)
        open_case(chat.text, ids, special_tokens=False)


def _listed(values: Sequence[int] | None) -> str:
    return json.dumps(values) if values else ""


def _example_labels(chat: Chat) -> list[int]:
    last = max((index for index, kept in enumerate(chat.assistant_mask) if kept), default=None)
    return [IGNORED if index == last else label for index, label in enumerate(chat.labels)]


def marker_panel(chat: Chat) -> None:
    """Show whether the ids of a response marker occur in the chat, and which ids to use if they do not."""
    hint = "the text that your collator searches for, to mask what is before each answer"
    marker = editor(MARKER, _header_of_answer(chat), label="Response marker", rows=1, hint=hint)
    if not marker:
        safe.notice("Type the text that comes before each answer, such as ### Response:")
        return
    check = state.remember(MARKER, (chat, marker), lambda: check_response_marker(chat, marker))
    title = "A collator finds this marker" if check.found else "A collator would miss this marker"
    (safe.success if check.found else safe.warning)(check.explanation, title=title)
    shown = {"The marker alone": check.ids, "The ids to use": [] if check.found else check.suggested_ids}
    for column, (heading, ids) in zip(st.columns(2, gap="small"), shown.items(), strict=True):
        if ids:
            with column:
                safe.heading(heading)
                key = f"{MARKER}-{heading.split()[1]}"
                show(tokens_view(chat.tokenizer, ids, page=view_state(key).get("page")), key=key)


def _header_of_answer(chat: Chat) -> str:
    """Return the text of the first answer's turn that comes before the answer, such as `Assistant:`."""
    if not chat.answers:
        return ""
    answer = chat.answers[0]
    start = next((span.start for span in chat.spans if span.turn == answer.message), answer.start)
    return chat.text[start : answer.start]
