"""`print` of a result gives the text of the matching command."""

import json

import pytest

import tokviz
from tests.support import ROOT
from tests.support.cli import HOSTILE, run
from tokviz.views.display import to_view
from tokviz.views.text import to_text

TEXT = f"Héllo  unbelievable 東京 {HOSTILE}"
GOLDEN = str(ROOT / "sample_configs" / "golden" / "wordpiece-port.json")
CASES = {
    "encode": ([TEXT], lambda tok: tok.encode(TEXT)),
    "trace": ([TEXT], lambda tok: tok.trace(TEXT)),
    "decode": (["300 301 302", "--trace"], lambda tok: tok.trace_decode([300, 301, 302])),
    "diagnose": (["a cat", "--ids", "2 300"], lambda tok: tokviz.diagnose(tok, "a cat", [2, 300])),
    "vocab": (["--card", "300"], lambda tok: tokviz.vocabulary(tok).card(300)),
    "verify": ([GOLDEN], lambda tok: tokviz.verify(tok, GOLDEN)),
    "diff": (["wordpiece"], lambda tok: tokviz.diff(tok, tok)),
    "stats": ([], lambda tok: tokviz.stats(tok)),
}


@pytest.fixture(autouse=True)
def narrow_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "90")


@pytest.mark.parametrize(
    "command", [pytest.param(c, marks=[pytest.mark.slow] * (c == "stats")) for c in CASES]
)
def test_print_equals_the_command(command):
    arguments, result = CASES[command]
    assert (
        f"{result(tokviz.load('wordpiece'))}\n" == run(command, "wordpiece", *arguments, COLUMNS="90").stdout
    )


def test_findings_print_as_check_lists_them():
    findings, printed = tokviz.check("bpe-broken"), run("check", "bpe-broken").stdout
    assert printed.startswith(str(findings).rpartition("\n")[0]) and len(findings) > 1
    assert "fixed" in str(tokviz.repair("bpe-broken", slow=False))


def test_results_without_a_command_of_their_own_print_as_text():
    tok = tokviz.load("wordpiece")
    assert str(tokviz.compare(tok, "byte-bpe", "Cat")).endswith("They first differ at the normalizer stage.")
    part_of_trace = run("trace", "wordpiece", "cats", "--word", "cats").stdout
    for result in (tok.explain("cats"), tokviz.why_not_one_token(tok, "cats"), tokviz.ladder(tok, "cats")):
        assert str(result) in part_of_trace


def test_a_response_marker_prints_as_the_command_does():
    file = ROOT / "sample_configs/chat/conversation.json"
    printed = run("chat", "gguf", file, "--response-marker", "assistant", COLUMNS="90").stdout
    chat = tokviz.chat("gguf", json.loads(file.read_bytes()))
    assert str(tokviz.check_response_marker(chat, "assistant")) in printed


def test_every_result_with_a_view_has_a_text():
    assert set(to_view.registry) <= set(to_text.registry)
