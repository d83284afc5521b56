"""What a visitor has chosen on the Chat page, and how other pages open a conversation there."""

import json
from collections.abc import Mapping
from typing import Any, Literal, NoReturn

from tokviz import limits
from tokviz.errors import LimitError
from tokviz.formats.chat.conversation import Conversation
from tokviz.ui.session import state, undo
from tokviz.ui.session.records import PageState
from tokviz.ui.widgets.editor import set_text

#: The keys of the page's editors. Share links store them.
MESSAGES, TEMPLATE, OTHER_TEMPLATE = "chat-messages", "chat-template", "chat-other-template"
#: A link has a text under this key if its template was not edited. Opening it then ends the reader's edits.
UNEDITED = "chat-template-unedited"
IDS, LABELS, MARKER = "chat-ids", "chat-labels", "chat-marker"


class ChatState(PageState, key="chat"):
    ending: Literal["as it is", "generation prompt", "continue"] = "as it is"
    #: The name of the chosen template. None is the one that transformers would choose.
    template: str | None = None
    #: The JSON of each variable that the visitor has set.
    variables: dict[str, str] = {}
    #: A sample that has no template shows the worked example, until the visitor turns this off.
    shows_example: bool = True
    template_open: bool = False
    variables_open: bool = False
    #: The key of the open panel under the tokens.
    panel: str | None = None
    #: What the comparison's second side is: "another model", "another template", or a template's name.
    other: str | None = None


def conversation_json(record: Mapping[str, Any] | list[Any]) -> str:
    """Return a list of messages, or a record, as JSON with one message or tool on each line."""
    if isinstance(record, list):
        return _lines(record, "")
    members = (f"  {_json(key)}: {_lines(value, '  ')}" for key, value in record.items())
    return "{\n" + ",\n".join(members) + "\n}"


def _lines(value: Any, indent: str) -> str:
    if not (isinstance(value, list) and value and isinstance(value[0], dict)):
        return _json(value)
    return "[\n" + ",\n".join(f"{indent}  {_json(item)}" for item in value) + f"\n{indent}]"


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def open_conversation(
    conversation: Conversation,
    *,
    tokenizer: str,
    template: str | None = None,
    keeps_template: bool = False,
    asks: bool = False,
) -> NoReturn:
    """Open the Chat page on a conversation. Call this from the script, not from a callback.

    `template` is a template's name. With `keeps_template`, the page's own template and variables stay.
    `asks` adds the generation prompt.
    """
    parts = {
        "tools": conversation.tools,
        "chat_template_kwargs": conversation.variables or None,
        "input_ids": conversation.input_ids,
        "labels": conversation.labels,
    }
    given = {name: part for name, part in parts.items() if part is not None}
    text = conversation_json({"messages": conversation.messages, **given} if given else conversation.messages)
    if len(text) > limits.MAX_APP_TEXT_CHARS:
        raise LimitError(
            f"This conversation has {len(text):,} characters, but the app's limit is "
            f"{limits.MAX_APP_TEXT_CHARS:,}. Open it with `tokviz chat`."
        )
    page = state.get(ChatState)
    with undo.replacing(space := state.workspace()):
        set_text(MESSAGES, text)
        page.ending = "generation prompt" if asks else "as it is"
        if not keeps_template:
            page.reset("variables")
            page.template = template
            space.texts.pop(TEMPLATE, None)
        page.shows_example = False
        space.subjects.pop(page.key, None)
        state.go_to("chat", tokenizer=tokenizer)
