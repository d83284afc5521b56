"""Valid files are damaged at random, and the findings are compared with tokenizers 0.23 and 1.0."""

import itertools
import json

import pytest

import tokviz
from tests.support.damage import BYTE_LEVEL, METASPACE, VALID, damaged, step, template
from tests.support.environments import TOKENIZERS_1
from tests.support.tokenizers_1 import saved
from tests.support.verdicts import verdicts
from tokviz.analysis.check import RULES, Checker
from tokviz.analysis.check.context import RuleContext


@pytest.fixture(scope="module")
def saved_by_tokenizers_1():
    return [json.loads(TOKENIZERS_1.call(saved, json.dumps(config))) for config in VALID.values()]


def has_error(text):
    return any(finding.severity == "error" for finding in Checker.of(text.encode()).quick())


@pytest.mark.slow
def test_with_no_error_the_library_runs_the_file_and_what_it_refuses_has_an_error():
    files = [damaged(seed) for seed in range(600)]
    outcomes = verdicts(files)
    assert {"runs", "fails", "refuses"} == set(outcomes)
    assert [
        text
        for text, verdict in zip(files, outcomes, strict=True)
        if verdict != "runs" and not has_error(text)
    ] == []


@pytest.mark.reference_env
def test_the_same_is_true_for_format_2(saved_by_tokenizers_1):
    files = [text for seed in range(200) if '"2.0"' in (text := damaged(seed, saved_by_tokenizers_1))]
    outcomes = verdicts(files, python=TOKENIZERS_1.python())
    assert {"runs", "refuses"} <= set(outcomes)
    assert [
        text
        for text, verdict in zip(files, outcomes, strict=True)
        if verdict != "runs" and not has_error(text)
    ] == []


@pytest.mark.slow
def test_a_repair_with_no_error_left_runs_and_repairing_it_again_changes_nothing():
    repairs = [tokviz.repair(damaged(seed).encode(), slow=False) for seed in range(1000, 1040)]
    mended = [repair.json for repair in repairs if not repair.remaining.of("error")]
    assert len(mended) > 30 and set(verdicts(mended)) == {"runs"}
    for repair in repairs:
        again = tokviz.repair(repair.json.encode(), slow=False)
        assert (again.json, again.applied) == (repair.json, ())


@pytest.mark.reference_env
def test_tokenizers_0_23_cannot_read_what_tokenizers_1_saves(saved_by_tokenizers_1):
    files = [json.dumps(config) for config in saved_by_tokenizers_1]
    assert set(verdicts(files)) == {"refuses"}
    for text in files:
        findings = tokviz.check(text.encode(), slow=False)
        assert "needs-tokenizers-1" in [finding.code for finding in findings]
        assert not findings.of("error", "warning")


def _pipelines():
    steps = [
        BYTE_LEVEL,
        BYTE_LEVEL | {"add_prefix_space": True},
        METASPACE,
        METASPACE | {"split": False},
        METASPACE | {"prepend_scheme": "first"},
        step("WhitespaceSplit"),
        step("Digits", individual_digits=True),
        step("Split", pattern={"Regex": "[0-9][0-9]"}, behavior="Isolated", invert=False),
        step("Split", pattern={"String": ""}, behavior="Isolated", invert=False),
        step("Sequence", pretokenizers=[step("Whitespace")]),
        step("Sequence", pretokenizers=[BYTE_LEVEL]),
    ]
    for members in (*itertools.combinations(steps, 1), *itertools.product(steps, repeat=2)):
        yield VALID["roberta"] | {"pre_tokenizer": step("Sequence", pretokenizers=list(members))}
    processors = [BYTE_LEVEL, template("$A"), template("$A", "$B $A"), VALID["words"]["post_processor"]]
    for members in (m for count in range(3) for m in itertools.product(processors, repeat=count)):
        yield VALID["words"] | {"post_processor": step("Sequence", processors=list(members))}
    for name, change in [
        ("roberta", {"dropout": 0.1}),
        ("roberta", {"unk_token": "absent"}),
        ("gpt", {"unk_token": "absent"}),
        ("llama", {"vocab": {"<unk>": 0, "<0xE6>": 1}, "merges": []}),
    ]:
        yield VALID[name] | {"model": VALID[name]["model"] | change}
    yield VALID["words"] | {"pre_tokenizer": BYTE_LEVEL}
    yield VALID["words"] | {"normalizer": {"prepend": "▁"}}


@pytest.mark.reference_env
def test_the_note_about_tokenizers_1_appears_exactly_when_it_refuses_the_file():
    configs = list(_pipelines())
    outcomes = verdicts(map(json.dumps, configs), python=TOKENIZERS_1.python())
    for config, verdict in zip(configs, outcomes, strict=True):
        hits = list(RULES["refused-by-tokenizers-1"].check(RuleContext(config)))
        assert bool(hits) == (verdict == "refuses"), (config["pre_tokenizer"], config.get("post_processor"))
