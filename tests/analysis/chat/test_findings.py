"""Each finding occurs on the tokens concerned, and not on a correct chat."""

import pytest

import tokviz
from tests.support import ROOT
from tests.support.chat import PLAIN, SYSTEM, TOOLS, chatml, chatml_tokenizer, message
from tokviz.analysis.chat.causes import CHAT_CAUSES
from tokviz.analysis.chat.findings import RULES

TOKENIZER = chatml_tokenizer()
BLOCK = "{% generation %}{{ message.content }}{% endgeneration %}"
ANSWER_ONLY = chatml().replace(
    "{{ message.content }}",
    f"{{% if message.role == 'assistant' %}}{BLOCK}{{% else %}}{{{{ message.content }}}}{{% endif %}}",
)
IN_MACRO = "{% macro turn(message) %}{{ message.role }}:" + BLOCK + "{% endmacro %}{{ turn(messages[1]) }}"
CALL = {"function": {"name": "f", "arguments": '{"a": 1}'}}

#: The code, the arguments of `chat`, and the text of the tokens that the finding marks.
CASES = [
    (
        "double-bos",
        {"source": chatml_tokenizer(adds="<s>"), "template": chatml(before="{{ bos_token }}")},
        "<s>",
    ),
    ("empty-mask", {"messages": PLAIN[:1]}, ""),
    (
        "empty-mask",
        {"template": chatml(before="{% if false %}" + BLOCK + "{% endif %}")},
        "It is four.<|im_end|>",
    ),
    ("eos-not-trained", {"template": ANSWER_ONLY}, "<|im_end|>"),
    ("eos-not-trained", {"source": chatml_tokenizer(pad_token="<|im_end|>")}, "<|im_end|>"),
    ("eos-not-trained", {"template": chatml(end="")}, "."),
    ("end-not-a-stop-token", {"source": chatml_tokenizer(stops=["</s>"])}, "<|im_end|>"),
    ("generation-block-misplaced", {"template": IN_MACRO}, None),
    (
        "token-straddles-mask",
        {
            "template": chatml(prompt="<|im_start|>assistant ").replace("}}\n", "}} "),
            "messages": [PLAIN[0], message("assistant", "the end")],
        },
        " the",
    ),
    (
        "prompt-not-prefix",
        {
            "template": chatml(prompt="<|im_start|>assistant ").replace("}}\n", "}} "),
            "messages": [PLAIN[0], message("assistant", "the end")],
        },
        " the",
    ),
    (
        "prompt-not-prefix",
        {
            "template": chatml(prompt="<|im_start|>assistant\n<think>"),
            "messages": [PLAIN[0], message("assistant", "a")],
        },
        "a",
    ),
    (
        "history-rewritten",
        {
            "template": chatml("('<think>' if loop.last and loop.index > 1 else '') + message.content"),
            "messages": [PLAIN[0], message("assistant", "a"), PLAIN[2]],
        },
        "a",
    ),
    ("marker-not-a-token", {"template": chatml(before="<|begin|>")}, "<|begin|>"),
    ("special-token-unset", {"template": chatml(before="{{ sep_token }}")}, ""),
    ("special-token-in-content", {"messages": [message("user", "a</s>b"), PLAIN[1]]}, "</s>"),
    (
        "message-dropped",
        {
            "template": chatml("message.content if message.role != 'system' else ''"),
            "messages": [SYSTEM, *PLAIN],
        },
        "",
    ),
    ("tool-dropped", {"tools": TOOLS}, ""),
    ("text-dropped", {"messages": [PLAIN[0], message("assistant", "a", reasoning_content="b")]}, ""),
    (
        "value-written-as-code",
        {"messages": [message("user", [{"type": "text", "text": "a"}]), PLAIN[1]]},
        None,
    ),
    (
        "value-written-as-code",
        {"template": "chatml", "messages": [PLAIN[0], message("assistant", "", tool_calls=[CALL])]},
        None,
    ),
    ("variable-unused", {"variables": {"enable_thinking": False}}, ""),
]


@pytest.mark.parametrize(("code", "arguments", "marked"), CASES, ids=[case[0] for case in CASES])
def test_a_problem_is_found_on_its_tokens(code, arguments, marked):
    chat = tokviz.chat(**{"source": TOKENIZER, "messages": PLAIN[:2], "template": chatml(), **arguments})
    finding = next(finding for finding in chat.findings if finding.code == code)
    offsets = chat.encoding.offsets
    assert finding.fix.description
    if marked is not None:
        assert "".join(chat.text[offsets[a][0] : offsets[b - 1][1]] for a, b in finding.tokens) == marked


@pytest.mark.parametrize("template", ["chatml", chatml()])
@pytest.mark.parametrize(
    "arguments",
    [
        {"messages": [SYSTEM, *PLAIN]},
        {"messages": PLAIN[:1], "add_generation_prompt": True},
        {"messages": PLAIN, "continue_final_message": True},
    ],
)
def test_a_correct_chat_has_no_findings(template, arguments):
    assert tokviz.chat(TOKENIZER, template=template, **arguments).findings == ()


def test_the_inferred_mask_has_each_answer_and_its_end_token():
    chat = tokviz.chat(TOKENIZER, PLAIN, template=chatml())
    trained = TOKENIZER.decode([label for label in chat.labels if label != -100], skip_special_tokens=False)
    assert chat.mask_inferred
    assert trained == "It is four.<|im_end|>オウム, a parrot<|im_end|>"


def test_every_rule_has_a_case_and_the_guide_has_every_rule_and_cause():
    guide = (ROOT / "docs" / "guide" / "chat.md").read_text(encoding="utf-8")
    meanings = {rule.code: rule.summary for rule in RULES}
    assert meanings.keys() == {case[0] for case in CASES}
    meanings |= {name: cause.__doc__ for name, cause in CHAT_CAUSES.items()}
    assert [code for code, meaning in meanings.items() if f"| `{code}` | {meaning} |" not in guide] == []
