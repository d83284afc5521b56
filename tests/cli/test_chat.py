"""`tokviz chat`, and the chat options of `stats` and `diagnose`."""

import json

import pytest

from tests.support.chat import PLAIN, message
from tests.support.cli import HOSTILE, reference, run

TEMPLATE = "{% for m in messages %}{{ m.role }}:\n{{ m.content }}<|endoftext|>{% endfor %}{{ mark }}"
TEXT = "user:\nWhat is 2 + 2?<|endoftext|>assistant:\nIt is four.<|endoftext|>"
IDS = reference("byte-bpe").encode(TEXT).ids


@pytest.fixture
def template(tmp_path):
    (tmp_path / "t.jinja").write_text(TEMPLATE)
    return "--template", tmp_path / "t.jinja"


def test_json_has_the_text_ids_and_labels(template):
    result = run("chat", "byte-bpe", "-", *template, "--json", input=json.dumps(PLAIN[:2]))
    printed = json.loads(result.stdout)
    assert (result.exit_code, printed["text"], printed["ids"], printed["findings"]) == (0, TEXT, IDS, [])
    assert [id for id in printed["labels"] if id != -100] == reference("byte-bpe").encode(
        "It is four.<|endoftext|>"
    ).ids


def test_every_section_is_printed_and_text_stays_text(template):
    row = {"messages": [message(HOSTILE, HOSTILE), PLAIN[1]], "input_ids": [1], "labels": [1]}
    checks = ("--origins", "--response-marker", HOSTILE, "--other-template", "plain", "--var", "mark=true")
    result = run("chat", "byte-bpe", "-", *template, *checks, input=json.dumps(row))
    assert result.exit_code == 1 and "\x1b" not in result.output
    for heading in ("Origins", "Variables", "Findings", "Your ids", "The response marker", "Comparison"):
        assert f"\n{heading}" in result.stdout


def test_a_line_wider_than_the_terminal_is_printed_whole(template):
    result = run("chat", "byte-bpe", "-", *template, input=json.dumps(PLAIN[:2]), COLUMNS="40")
    assert "The mask is inferred" in result.stdout and "so transformers gives zeros.\n" in result.stdout


def test_a_model_without_a_template_offers_ours():
    result = run("chat", "byte-bpe", "-", input=json.dumps(PLAIN))
    assert (
        result.exit_code == 2 and "no chat template" in result.stderr and "chatml or plain" in result.stderr
    )


def test_stats_names_rows_that_chat_can_open(template, tmp_path):
    file = tmp_path / "data.jsonl"
    file.write_text(f"{json.dumps({'messages': PLAIN[:2]})}\n{json.dumps({'messages': PLAIN[:1]})}\n")
    (row,) = json.loads(run("stats", "byte-bpe", "-c", file, *template, "--json").stdout)["rows"]
    assert row["lengths"][-1] == [len(IDS), 1] and 0 < row["trained_tokens"] < len(IDS)
    assert "empty-mask: 1 row (2)" in run("stats", "byte-bpe", "-c", file, *template).stdout
    assert "empty-mask" in run("chat", "byte-bpe", file, *template, "--row", 2).stdout


def test_diagnose_takes_a_messages_file(template):
    result = run(
        "diagnose", "byte-bpe", "--messages", "-", *template, "--ids", IDS[:-1], input=json.dumps(PLAIN[:2])
    )
    assert result.exit_code == 1 and "Cause: end-of-turn" in result.stdout
