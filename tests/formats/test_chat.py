"""Every usual shape of a conversation gives the same messages."""

import json

import pytest

from tests.support.chat import TOOLS, message
from tokviz import TokvizError
from tokviz.formats.chat.conversation import parse_conversation, read_conversation

MESSAGES = [message("user", "a\nb"), message("assistant", "c")]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(MESSAGES),
        "\n".join(map(json.dumps, MESSAGES)),
        json.dumps([{"messages": MESSAGES}]),
        json.dumps({"conversations": [{"from": "human", "value": "a\nb"}, {"from": "gpt", "value": "c"}]}),
        json.dumps({"prompt": "a\nb", "completion": "c"}),
        json.dumps({"prompt": MESSAGES[:1], "completion": MESSAGES[1:]}),
        json.dumps({"instruction": "a", "input": "b", "output": "c"}),
    ],
)
def test_a_shape_is_read(text):
    assert parse_conversation(text.encode()).messages == MESSAGES


def test_sharegpt_has_a_system_prompt_tools_calls_and_results():
    turns = [{"from": "function_call", "value": '{"name": "f"}'}, {"from": "observation", "value": "1"}]
    read = read_conversation({"conversations": turns, "system": "s", "tools": json.dumps(TOOLS)})
    call = message("assistant", "", tool_calls=[{"type": "function", "function": {"name": "f"}}])
    assert (read.messages, read.tools) == ([message("system", "s"), call, message("tool", "1")], TOOLS)


@pytest.mark.parametrize(
    ("value", "problem"),
    [
        ([], "no messages"),
        ("Hi", "not a conversation"),
        ([{"content": "a"}], r"messages\[0\] .* has no role"),
        ({"messages": MESSAGES, "tools": "f"}, "list of JSON schemas"),
        ([MESSAGES, MESSAGES], "2 conversations"),
        (MESSAGES * 3000, "limit is 5,000"),
    ],
)
def test_a_bad_conversation_is_explained(value, problem):
    with pytest.raises(TokvizError, match=problem):
        parse_conversation(json.dumps(value).encode())
