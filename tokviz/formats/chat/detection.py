"""Recognise a conversation in one record of a chat data set."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

#: Keys whose value is a list of messages.
MESSAGE_LISTS = ("messages", "conversations", "conversation", "dialog", "dialogue", "chat")
#: Keys that form a conversation together. The first and the last key are required, and the last is the reply.
EXCHANGES = (("prompt", "completion"), ("prompt", "response"), ("instruction", "input", "output"))
#: The keys of a record that affect its rendering, besides those of its messages.
SETTING_KEYS = ("system", "tools", "documents", "chat_template_kwargs")
#: The keys of a message's role and text, in OpenAI's and in ShareGPT's layout.
_MESSAGE_KEYS = (("role", "content"), ("from", "value"))


@dataclass(frozen=True)
class Message:
    role: str
    """The role as the file names it, such as `user` or `gpt`."""
    text: str


def conversation_keys(record: object) -> tuple[str, ...]:
    """Return the keys that contain the record's conversation, or no keys if it has none."""
    if not isinstance(record, Mapping):
        return ()
    for key in MESSAGE_LISTS:
        if message_list(record.get(key)):
            return (key,)
    for keys in EXCHANGES:
        if keys[0] in record and keys[-1] in record:
            return tuple(key for key in keys if key in record)
    return ()


def record_messages(record: object) -> list[Message] | None:
    """Return the messages of a record, or None if the record is not a valid conversation."""
    if not isinstance(record, Mapping):
        return message_list(record)
    if listed := message_list(record.get(MESSAGE_LISTS[0])):  # the usual case, read only once
        return listed
    keys, messages = conversation_keys(record), []
    for key in keys:
        if isinstance(value := record[key], str):
            messages.append(Message("assistant" if key == keys[-1] else "user", value))
        elif listed := message_list(value):
            messages += listed
        elif value is not None:
            return None
    return messages or None


def message_list(value: object) -> list[Message] | None:
    """Return a list of messages, or None if the value is anything else."""
    if not isinstance(value, list) or not value:
        return None
    messages = [message for item in value if (message := _message(item))]
    return messages if len(messages) == len(value) else None


def _message(item: object) -> Message | None:
    for role_key, text_key in _MESSAGE_KEYS:
        if isinstance(item, Mapping) and isinstance(item.get(role_key), str):
            is_message = text_key in item or "tool_calls" in item
            text = _text(item.get(text_key))
            return Message(item[role_key], text) if is_message and text is not None else None
    return None


def _text(content: Any) -> str | None:
    """Return the text of a message's content, without any images, or None if the content is invalid.

    The content of a tool call is None, and gives "".
    """
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list):
        return None
    texts = (part.get("text") if isinstance(part, Mapping) else part for part in content)
    return "".join(text for text in texts if isinstance(text, str))
