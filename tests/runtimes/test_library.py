import json
import subprocess
import sys
import threading

import pytest
import tokenizers

from tests.support import DATA, ROOT, hub_file, unavailable
from tests.support.environments import TOKENIZERS_1
from tokviz import limits
from tokviz.errors import TokvizError
from tokviz.formats.encode_input import EncodeInput
from tokviz.runtimes import child
from tokviz.runtimes.child import Child, ChildError, Outcome
from tokviz.runtimes.library import Decode, is_installed, run_tokenizers, run_transformers

OPCODES = (ROOT / "sample_configs/wordpiece-opcodes.json").read_text()


def faulty(name):
    return (DATA / "faulty" / f"{name}.json").read_text()


@pytest.fixture
def transformers():
    if not is_installed("transformers"):
        unavailable("transformers is not installed")


def test_a_batch_is_answered_in_order():
    requests = [
        EncodeInput("push mov MOV"),
        EncodeInput("push", "mov"),
        EncodeInput(["push", "mov"], add_special_tokens=False),
        Decode([2, 75, 72], skip_special_tokens=False),
    ]
    run = run_tokenizers(OPCODES, requests)
    single, pair, words, decoded = run.results
    assert (run.outcome, run.label) == (Outcome.OK, "tokenizers 0.23.3")
    assert single.ids == tokenizers.Tokenizer.from_str(OPCODES).encode("push mov MOV").ids
    assert (pair.ids, pair.type_ids) == ([2, 75, 3, 72, 3], [0, 0, 0, 1, 1])
    assert (words.ids, decoded.text) == ([75, 72], "[CLS] push mov")


@pytest.mark.hub
def test_the_two_library_versions_differ_on_u061d():
    bert = hub_file("bert-base-uncased").read_text(encoding="utf-8")
    requests = [
        EncodeInput("hello", "world"),
        EncodeInput("a\u061db"),
        Decode([7592]),
        EncodeInput(["a", "b"]),
    ]
    old = run_tokenizers(bert, requests)
    new = run_tokenizers(bert, requests, python=TOKENIZERS_1.python())
    assert new.label == "tokenizers 1.0.0"
    assert (new.results[0], new.results[2]) == (old.results[0], old.results[2])
    assert (old.results[1].ids, new.results[1].ids) == ([101, 100, 102], [101, 1037, 100, 1038, 102])
    assert new.results[3].outcome is Outcome.REFUSED  # and not read as a pair


@pytest.mark.hub
def test_transformers_differs_from_the_file_on_a_trailing_space(transformers):
    from_file = run_tokenizers(hub_file("flan-t5-small").read_text(encoding="utf-8"), [EncodeInput("trail ")])
    run = run_transformers("google/flan-t5-small", [EncodeInput("trail "), Decode([5032, 1])])
    assert (run.outcome, run.tokenizer_class) == (Outcome.OK, "T5Tokenizer"), run.message
    assert (from_file.results[0].ids, run.results[0].ids) == ([5032, 3, 1], [5032, 1])
    assert run.results[1].text == "trail"


@pytest.mark.slow
def test_code_in_a_model_folder_is_never_run(transformers, tmp_path, monkeypatch):
    marker = tmp_path / "ran"
    for module in ("custom", "transformers"):
        (tmp_path / f"{module}.py").write_text(f"open({str(marker)!r}, 'w')\nclass Custom: ...")
    (tmp_path / "tokenizer.json").write_text(OPCODES)
    config = {"tokenizer_class": "Custom", "auto_map": {"AutoTokenizer": ["custom.Custom", None]}}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))
    monkeypatch.chdir(tmp_path)
    run = run_transformers(tmp_path, [EncodeInput("push")])
    assert (run.outcome, marker.exists()) == (Outcome.REFUSED, False)
    assert "custom code" in run.message


def test_a_string_is_never_a_folder_for_transformers(tmp_path):
    with pytest.raises(TokvizError, match="not a Hub id"):
        run_transformers(str(tmp_path))


@pytest.mark.parametrize(
    ("name", "outcome", "loaded", "words"),
    [
        ("merge-absent-part", Outcome.REFUSED, False, "out of vocabulary"),
        ("merge-prefix-splits-utf8", Outcome.CRASHED, False, "The process ended"),
        ("charsmap-null", Outcome.CRASHED, False, "Precompiled"),
        ("charsmap-text", Outcome.OUT_OF_MEMORY, False, "limit of 1.5 GB"),
        ("template-absent-special", Outcome.CRASHED, True, "no entry found"),
        ("pad-fixed-1e08", Outcome.OUT_OF_MEMORY, True, "limit of 1.5 GB"),
    ],
)
def test_a_failure_of_the_library_is_a_result(name, outcome, loaded, words):
    run = run_tokenizers(faulty(name), [EncodeInput("a"), EncodeInput("ab")], seconds=120)
    assert (run.outcome, run.loaded) == (outcome, loaded)
    assert [result.outcome for result in run.results] == [outcome, outcome]
    assert words in run.message


def test_requests_after_a_refused_one_still_run():
    run = run_tokenizers(
        faulty("unk-missing-wordlevel"), [EncodeInput("z"), EncodeInput("\ud800"), EncodeInput("a")]
    )
    assert [result.outcome for result in run.results] == [Outcome.REFUSED, Outcome.REFUSED, Outcome.OK]


def test_a_library_that_hangs_is_stopped():
    run = run_tokenizers(faulty("regex-quadratic-100000"), [EncodeInput(" " * 100_000 + "a")], seconds=1)
    assert (run.outcome, run.message) == (
        Outcome.TIMED_OUT,
        "The library did not finish within the limit of 1 s.",
    )


def test_an_answer_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "child_reply_bytes", lambda size: 1000)
    assert run_tokenizers(OPCODES, [EncodeInput("mov " * 1000)]).outcome is Outcome.OUT_OF_MEMORY


def test_a_missing_library_or_interpreter_is_a_result(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    bare = run_tokenizers(OPCODES, python=tmp_path / "bin/python")
    absent = run_tokenizers(OPCODES, python=tmp_path / "nothing")
    assert (bare.outcome, bare.version, absent.outcome) == (
        Outcome.NOT_INSTALLED,
        None,
        Outcome.NOT_INSTALLED,
    )
    assert "Cannot run" in absent.message


def test_only_so_many_children_run_at_once(monkeypatch):
    monkeypatch.setattr(child, "_SLOTS", threading.BoundedSemaphore(1))
    monkeypatch.setattr(limits, "CHILD_QUEUE_SECONDS", 0.01)
    with Child(memory_bytes=10**9):
        assert run_tokenizers(OPCODES).outcome is Outcome.BUSY
    assert run_tokenizers(OPCODES).outcome is Outcome.OK


def test_another_script_streams_through_the_same_plumbing(tmp_path):
    script = tmp_path / "count.py"
    script.write_text(
        "print('welcome')\nfor n in range(2):\n input()\n print('{\"n\": %d}' % n, flush=True)\n"
    )
    with Child(memory_bytes=10**9, script=script) as running:
        assert [running.ask({}, seconds=60)["n"] for _ in range(2)] == [0, 1]
        with pytest.raises(ChildError, match="exit status 0"):
            running.ask({}, seconds=60)
