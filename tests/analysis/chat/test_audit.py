"""An audit shares work between rows, but gives the figures of `tokviz.chat` on each row."""

import json
import random
from collections import Counter

import pyarrow
import pyarrow.parquet
import pytest

import tokviz
from tests.support.chat import PLAIN, TOOLS, chatml, chatml_tokenizer, message, real_templates
from tests.support.tiers import marked
from tokviz.analysis.chat.findings.training import end_token

TOKENIZER = chatml_tokenizer(templates={"default": chatml()})
TEXTS = [
    "Hi",
    "the end.",
    " 12 🦜\n",
    'a "b" \\ c',
    "",
    "<think>\nHm.\n</think>\n\nYes",
    "a</s>",
    ": no",
    "refuse",
]
PICKY = chatml(
    "raise_exception('no') if 'refuse' in message.content else message.content | replace('end', '')"
)


def conversations(count):
    pick = random.Random(0)
    for _ in range(count):
        row = {
            "messages": [
                message("user", pick.choice(TEXTS[:2] * 4 + TEXTS)),
                message("assistant", pick.choice(TEXTS)),
            ]
        }
        if pick.random() < 0.3:
            call = {"type": "function", "function": {"name": "f", "arguments": {"x": pick.choice(TEXTS[:4])}}}
            row = {"messages": [PLAIN[0], message("assistant", "", tool_calls=[call])], "tools": TOOLS}
        yield row


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def check_audit(tmp_path, template, count):
    rows, chats, rejected = list(conversations(count)), [], 0
    (figures,) = tokviz.stats(TOKENIZER, write_lines(tmp_path / "a.jsonl", rows), template=template).rows
    for text, times in Counter(map(json.dumps, rows)).items():
        try:
            chats += [tokviz.chat(TOKENIZER, json.loads(text), template=template)] * times
        except tokviz.TokvizError:
            rejected += times
    audit = figures.audit
    assert figures.lengths == Counter(len(chat.ids) for chat in chats)
    assert (figures.trained_tokens, audit.rejected_rows) == (
        sum(sum(c.assistant_mask) for c in chats),
        rejected,
    )
    assert {g.code: g.rows for g in audit.findings} == Counter(
        code for c in chats for code in {f.code for f in c.findings}
    )
    ends = [end_token(chat, chat.answers[-1]) or -1 for chat in chats if chat.answers]
    for length in range(1, figures.percentile(100) + 1):
        masks = (chat.assistant_mask for chat in chats)
        assert audit.rows_losing_answer(length) == sum(any(mask) and not any(mask[:length]) for mask in masks)
        assert audit.rows_losing_eos(length) == sum(end >= length for end in ends)


@pytest.mark.parametrize(
    "template", ["chatml", *marked("slow", "plain", PICKY)], ids=["chatml", "plain", "picky"]
)
def test_an_audit_equals_the_chats_of_its_rows(tmp_path, template):
    check_audit(tmp_path, template, 40)


@pytest.mark.outside_data
@pytest.mark.parametrize(
    "name", ["qwen3", "qwen3_training", "llama3_1", "mistral", "gptoss", "gemma4", "llava_next"]
)
def test_an_audit_equals_the_chats_under_real_templates(tmp_path, name):
    check_audit(tmp_path, real_templates()[f"trl/{name}"], 150)


def test_every_shape_and_format_gives_the_same_figures(tmp_path):
    question, answer = (each["content"] for each in PLAIN[:2])
    sharegpt = [
        {"conversations": [{"from": "human", "value": question}, {"from": "gpt", "value": answer}]}
    ] * 3
    (tmp_path / "array.json").write_text(json.dumps(sharegpt, indent=1))
    table = pyarrow.Table.from_pylist([{"messages": PLAIN[:2], "tools": json.dumps(TOOLS)}] * 3)
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    write_lines(tmp_path / "pairs.jsonl", [{"prompt": question, "completion": answer}] * 3)
    rows, chat = tokviz.stats(TOKENIZER, sorted(tmp_path.iterdir())).rows, tokviz.chat(TOKENIZER, PLAIN[:2])
    assert [(row.tokens, row.trained_tokens) for row in rows] == [
        (3 * len(chat.ids), 3 * sum(chat.assistant_mask))
    ] * 3
    (dropped,) = rows[0].audit.findings
    assert (dropped.code, [example.line for example in dropped.examples]) == ("tool-dropped", [1, 2, 3])


def test_a_tokenizer_without_a_template_measures_the_text_and_says_so(tmp_path):
    result = tokviz.stats(
        [TOKENIZER, "byte-bpe"], write_lines(tmp_path / "a.jsonl", [PLAIN] * 2), engine="tokviz"
    )
    assert [row.trained_tokens is None for row in result.rows] == [False, True]
    assert any("byte-bpe has no chat template" in notice for notice in result.notices)
    assert [line.line for line in result.differences] == [1, 2]
