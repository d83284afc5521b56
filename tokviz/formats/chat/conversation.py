"""One conversation, read from any of the usual shapes into the messages that chat templates expect."""

import contextlib
import dataclasses
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tokviz import limits
from tokviz.errors import LimitError, TokvizError, counted, quote
from tokviz.formats.chat.detection import EXCHANGES, MESSAGE_LISTS
from tokviz.formats.json.lenient import parse_json

Message = dict[str, Any]

_SHAREGPT_ROLES = {
    "human": "user",
    **dict.fromkeys(("gpt", "chatgpt", "bard", "bing", "model", "function_call"), "assistant"),
    **dict.fromkeys(("observation", "function_response"), "tool"),
}
_ARGUMENTS = ("messages", "tools", "add_generation_prompt", "continue_final_message")
_EXAMPLE = '[{"role": "user", "content": "Hi"}]'


@dataclass(frozen=True)
class Conversation:
    """A list of messages in OpenAI's format, with any tools, template variables, stored ids and labels."""

    messages: list[Message]
    tools: list[dict[str, Any]] | None = None
    #: The record's `chat_template_kwargs` and `documents`.
    variables: dict[str, Any] = field(default_factory=dict)
    #: The ids and labels that the user's own code made, if the record has them.
    input_ids: list[int] | None = None
    labels: list[int] | None = None


def parse_conversation(data: bytes, *, name: str = "The conversation") -> Conversation:
    """Read a conversation from JSON, or from JSON Lines with one message on each line."""
    value = parse_json(data, name=name, lines=True).value
    if isinstance(value, list) and value and all(isinstance(v, list) or is_record(v) for v in value):
        if len(value) > 1:
            raise TokvizError(
                f"{name} has {counted(len(value), 'conversation')}, but one is needed. Choose a row, "
                "or audit them all with `tokviz stats SOURCE --corpus FILE`."
            )
        value = value[0]
    return read_conversation(value)


def is_record(value: object) -> bool:
    """Return whether a value is an object that contains a conversation."""
    return isinstance(value, dict) and _listed_messages(value) is not None


def read_conversation(value: Any) -> Conversation:
    """Return the conversation in parsed JSON: one message, a list of them, or `{"messages": […], …}`."""
    listed = _listed_messages(value) if isinstance(value, dict) else None
    if listed is None:
        is_message = isinstance(value, dict) and ("role" in value or "from" in value)
        return Conversation(_messages([value] if is_message else value))
    messages = _messages(listed)
    if isinstance(system := value.get("system"), str) and system and messages[0]["role"] != "system":
        messages.insert(0, {"role": "system", "content": system})
    variables = read_variables(_decoded(value.get("chat_template_kwargs")) or {})
    if value.get("documents"):
        variables = {"documents": value["documents"], **variables}
    tools = read_tools(value.get("tools"))
    return Conversation(messages, tools, variables, value.get("input_ids"), value.get("labels"))


def read_tools(value: Any) -> list[dict[str, Any]] | None:
    """Return the tools' JSON schemas from a list or a string of JSON, or None if there are no tools."""
    tools = _decoded(value)
    if tools is None or tools == "":
        return None
    if not isinstance(tools, list) or not all(isinstance(tool, dict) for tool in tools):
        raise TokvizError(
            f"The tools must be a list of JSON schemas, but are {quote(tools)}. "
            "For a Python function, pass `transformers.utils.get_json_schema(function)`."
        )
    return tools


def read_variables(value: Any) -> dict[str, Any]:
    """Return the template's own variables, by name."""
    if not isinstance(value, dict):
        raise TokvizError(f"The template's variables must map names to values, but are {quote(value)}.")
    if taken := [name for name in _ARGUMENTS if name in value]:
        raise TokvizError(f"`{taken[0]}` is not a variable of the template's own. Pass it as an option.")
    return value


def plain_data(value: Any, depth: int = 0) -> Any:
    """Return a copy of a value with only JSON types. An image becomes `"<Image>"`, as in transformers."""
    if depth > limits.MAX_JSON_DEPTH:
        raise LimitError(
            f"The conversation is nested deeper than the limit of {limits.MAX_JSON_DEPTH} levels."
        )
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {key: plain_data(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_data(item, depth + 1) for item in value]
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return plain_data({f.name: getattr(value, f.name) for f in dataclasses.fields(value)}, depth + 1)
    if hasattr(value, "model_dump"):
        return plain_data(value.model_dump(), depth + 1)
    is_listable = hasattr(value, "tolist") and getattr(value, "ndim", 2) <= 1  # as pandas reads Parquet
    return plain_data(value.tolist(), depth + 1) if is_listable else f"<{type(value).__name__}>"


def _listed_messages(record: dict[str, Any]) -> list[Any] | None:
    """Return a record's messages as they are written, or None if the record has none."""
    for key in MESSAGE_LISTS:
        if isinstance(listed := _decoded(record.get(key)), list):
            return listed
    for *asking, answering in EXCHANGES:
        if asking[0] in record and answering in record:
            question = record[asking[0]]
            if isinstance(question, str):  # Alpaca's `input` continues its `instruction`
                question = "\n".join([question, *(str(record[key]) for key in asking[1:] if record.get(key))])
            return [*_as_messages("user", question), *_as_messages("assistant", record[answering])]
    return None


def _as_messages(role: str, value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [{"role": role, "content": value}]


def _messages(value: Any) -> list[Message]:
    if not isinstance(value, Sequence) or isinstance(value, str):
        raise TokvizError(
            f"{quote(value)} is not a conversation. Give a list of messages, such as {_EXAMPLE}, or an "
            "object with `messages`, `conversations`, or `prompt` and `completion`."
        )
    if not value:
        raise TokvizError(f"The conversation has no messages. Give at least one, such as {_EXAMPLE}.")
    if len(value) > limits.MAX_CHAT_MESSAGES:
        raise LimitError(
            f"The conversation has {len(value):,} messages, but the limit is {limits.MAX_CHAT_MESSAGES:,}. "
            "Shorten it."
        )
    return [_message(item, index) for index, item in enumerate(value)]


def _message(item: Any, index: int) -> Message:
    if isinstance(item, dict) and isinstance(item.get("role"), str):
        return item
    if isinstance(item, dict) and isinstance(item.get("from"), str):
        return _from_sharegpt(item)
    raise TokvizError(
        f"messages[{index}] is {quote(item)}, which has no role. "
        'Write a message as {"role": "user", "content": "Hi"} or {"from": "human", "value": "Hi"}.'
    )


def _from_sharegpt(turn: dict[str, Any]) -> Message:
    speaker, content = turn["from"], turn.get("value")
    role = _SHAREGPT_ROLES.get(speaker.lower(), speaker.lower())
    rest = {key: value for key, value in turn.items() if key not in ("from", "value", "role")}
    if speaker == "function_call" and isinstance(calls := _decoded(content), dict | list):
        listed = calls if isinstance(calls, list) else [calls]
        rest["tool_calls"], content = [{"type": "function", "function": call} for call in listed], ""
    return {"role": role, "content": content, **rest}


def _decoded(value: Any) -> Any:
    """Return the value that a string of JSON represents. Return any other value as it is."""
    if isinstance(value, str):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(value)
    return value
