"""Check and repair run on real and invalid files, and the library is the reference."""

import json
import subprocess
import sys

import pytest
import tokenizers

import tokviz
from tests.support import DATA, HUB_IDS, ROOT, hub_file, outside_file
from tests.support.damage import VALID, added, numbered, step
from tests.support.verdicts import verdicts
from tokviz.analysis.check import Checker

BROKEN = DATA / "starter" / "bpe-broken.txt"
FAULTY = [json.loads(line) for line in (DATA / "faulty" / "index.jsonl").read_text().splitlines()]
FAULTY_CODES = {
    "unk-null-bpe.json": "characters-dropped",
    "merge-duplicate.json": "duplicate-merge",
    "dup-ids-wordlevel.json": "duplicate-id",
    "dup-json-keys.json": "duplicate-key",
    "id-gap-added-collides.json": "added-id-collides",
    "id-2e9.json": "id-gaps",
    "added-id-disagrees.json": "added-id-ignored",
    "template-id-wrong.json": "template-wrong-id",
    "misspelt-option.json": "ignored-option",
    "trunc-overflow-512-511-50k-tokens.json": "costly-stride",
    "regex-quadratic-100000.json": "slow-pattern",
}


def test_one_run_finds_all_seven_errors_of_the_broken_sample():
    findings = tokviz.check(BROKEN)
    assert {(f.code, f.path, f.count) for f in findings.of("error", "warning")} == {
        ("not-plain-json", "", 1),
        ("unknown-name", "pre_tokenizer.behavior", 1),
        ("missing-field", "pre_tokenizer.invert", 1),
        ("missing-field", 'post_processor.special_tokens["<|endoftext|>"].tokens', 1),
        ("merge-absent-token", "model.merges[0]", 100),
        ("text-deleted", "pre_tokenizer", 1),
        ("byte-token-case", 'model.vocab["<0x6c>"]', 156),
        ("decoder-mismatch", "decoder", 1),
    }
    assert any('did you mean "Removed"?' in finding.message for finding in findings)
    assert any("256–50255" in finding.message for finding in findings.of("note"))


def test_the_repaired_sample_encodes_text_to_its_bytes_in_the_library():
    repaired = tokviz.repair(BROKEN)
    library = tokenizers.Tokenizer.from_str(repaired.json)
    ids = library.encode("Hello, wörld").ids
    assert ids == list("Hello, wörld".encode())
    assert library.decode(ids) == "Hello, wörld"
    assert not repaired.remaining.of("error", "warning")
    again = tokviz.repair(repaired.json.encode())
    assert (again.json, again.applied) == (repaired.json, ())


def test_only_the_chosen_fixes_are_applied_and_the_rest_remain():
    repaired = tokviz.repair("bpe-broken", only=["byte-token-case"])
    config = json.loads(repaired.json)
    assert [finding.code for finding in repaired.applied] == ["byte-token-case"]
    assert (config["model"]["vocab"]["<0x6C>"], config["pre_tokenizer"]["behavior"]) == (0x6C, "removed")
    assert "unknown-name" in [finding.code for finding in repaired.remaining]


def test_a_misspelt_code_is_refused():
    with pytest.raises(tokviz.TokvizError, match='Did you mean "byte-token-case"'):
        tokviz.repair("bpe-broken", only=["byte-tokens-case"])


@pytest.mark.outside_data
@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("absent-merge-token", "model.merges[0]"),
        ("merges-as-object", "model.merges"),
        ("mini-llama", "added_tokens[0].single_word"),
        ("safe-extra-keys", "tokenizer_attrs"),
    ],
)
def test_a_refused_file_gets_an_error_at_the_right_path_and_its_repaired_copy_loads(name, path):
    source = outside_file(f"tokenizers/{name}.json")
    assert path in [finding.path for finding in tokviz.check(source).of("error")]
    assert verdicts([source.read_text(encoding="utf-8"), tokviz.repair(source).json]) == ["refuses", "runs"]


@pytest.mark.outside_data
def test_a_repaired_file_that_loads_but_is_useless_says_so():
    remaining = tokviz.repair(outside_file("tokenizers/merges-as-object.json")).remaining
    assert [finding.code for finding in remaining.of("error")] == ["all-text-unknown"]


@pytest.mark.parametrize(
    "case",
    [pytest.param(case, marks=[pytest.mark.slow] * ("regex" in case["file"])) for case in FAULTY],
    ids=lambda case: case["file"],
)
def test_an_invalid_file_gets_an_error_and_a_silent_one_its_finding(case):
    findings = tokviz.check(DATA / "faulty" / case["file"])
    if case["file"] in FAULTY_CODES:
        assert case["library"].startswith(("silent", "costly"))
        assert FAULTY_CODES[case["file"]] in [
            f.code for f in findings.of("note" if "regex" in case["file"] else "warning")
        ]
        assert not findings.of("error")
    else:
        assert findings.of("error")


@pytest.mark.slow
def test_the_library_runs_every_repaired_invalid_file():
    repairs = [tokviz.repair(DATA / "faulty" / case["file"]) for case in FAULTY]
    assert set(verdicts(repair.json for repair in repairs)) == {"runs"}


_EVERY_CALL = """
import contextlib, json, resource, signal, sys, tokviz
for case in json.load(sys.stdin):
    path, text = sys.argv[1] + case["file"], case["text"] * case.get("repeat", 1) + case.get("then", "")
    for call in (
        tokviz.check,
        lambda path: (tok := tokviz.load(path)).decode(tok.encode(text).ids),
        lambda path: tokviz.load(path).trace(text),
    ):
        print(case["file"], flush=True)
        signal.setitimer(signal.ITIMER_PROF, 10)
        with contextlib.suppress(tokviz.TokvizError):
            call(path)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


@pytest.mark.slow
def test_no_invalid_file_raises_a_foreign_error_or_runs_away():
    command = [sys.executable, "-c", _EVERY_CALL, f"{DATA}/faulty/"]
    done = subprocess.run(command, input=json.dumps(FAULTY), capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, (done.stdout.split()[-1:], done.stderr)
    assert int(done.stdout.split()[-1]) < 10**9


@pytest.mark.hub
@pytest.mark.parametrize("name", HUB_IDS)
def test_a_hub_tokenizer_has_no_errors_and_only_a_warning_that_the_library_confirms(name):
    path = hub_file(name)
    findings = tokviz.check(path, slow=False).of("error", "warning")
    assert [finding.code for finding in findings] == ["characters-dropped"] * ("SmolLM2" in name)
    for finding in findings:
        library = tokenizers.Tokenizer.from_file(str(path))
        assert "\x04" in finding.text
        assert "\x04" not in library.decode(library.encode(finding.text).ids)


@pytest.mark.hub
@pytest.mark.parametrize("name", ["all-MiniLM-L6-v2", "SmolLM2-135M-Instruct"])
def test_notes_and_optional_fixes_leave_a_file_as_it_is(name):
    repaired = tokviz.repair(hub_file(name), slow=False)
    assert (repaired.json.encode(), repaired.applied) == (hub_file(name).read_bytes(), ())
    assert any(finding.fix for finding in repaired.remaining)


@pytest.mark.hub
def test_the_quick_findings_come_before_the_slow_rules_report_progress():
    checker, calls = Checker.of(hub_file("all-MiniLM-L6-v2")), []
    assert [finding.code for finding in checker.quick()] == ["stored-truncation", "stored-padding"]
    slow = list(checker.slow(lambda done, total: calls.append((done, total))))
    assert {finding.code for finding in slow} == {"unreachable-tokens"}
    assert len(calls) > 5 and calls[-1] == (30_522, 30_522)


@pytest.mark.outside_data
def test_the_warning_about_byte_fallback_is_true_in_the_library():
    source = outside_file("tokenizers/nmt.json")
    (finding,) = tokviz.check(source, slow=False).of("warning")
    unk_id = tokviz.load(source).unk_id
    assert unk_id in tokenizers.Tokenizer.from_file(str(source)).encode(finding.text).ids
    assert (
        unk_id
        not in tokenizers.Tokenizer.from_str(tokviz.repair(source, slow=False).json).encode(finding.text).ids
    )


def test_adding_an_unknown_token_keeps_the_ids_of_added_tokens():
    model = step("WordLevel", vocab=numbered("a", "b"), unk_token="<unk>")
    config = {"added_tokens": [added("<s>", 2)], "pre_tokenizer": step("Whitespace"), "model": model}
    library = tokenizers.Tokenizer.from_str(tokviz.repair(json.dumps(config).encode()).json)
    assert library.encode("<s> a b z").ids == [2, 0, 1, 3]


@pytest.mark.outside_data
def test_repaired_added_tokens_get_their_stated_ids_in_the_library():
    repaired = tokviz.repair(outside_file("tokenizers/mini-llama.json"))
    assert tokenizers.Tokenizer.from_str(repaired.json).encode("<|begin_of_text|>").ids == [128000]


@pytest.mark.slow
@pytest.mark.parametrize("name", VALID)
def test_a_tokenizer_is_checked_like_its_file_and_is_not_changed(name):
    text = json.dumps(VALID[name])
    tok = tokviz.load(text.encode())
    assert tokviz.check(tok) == tokviz.check(text.encode())
    assert not tokviz.check(tok).of("error", "warning")
    assert tokviz.repair(tok.edit("decoder", None), slow=False).json and json.dumps(tok.config) == text


@pytest.mark.parametrize("data", [b"", b'{"model": {', b'{"tokenizer_class": "Bert"}', b"\xff\xfe\x00"])
def test_a_file_with_no_tokenizer_in_it_gets_one_error_and_cannot_be_repaired(data):
    assert [(f.code, f.severity) for f in tokviz.check(data)] == [("unreadable", "error")]
    with pytest.raises(tokviz.TokvizError, match="no tokenizer to repair"):
        tokviz.repair(data)


def test_findings_draw_themselves_with_the_files_text_as_text():
    source = json.dumps(VALID["words"] | {"<img src=x>": 1}).encode()
    for markup in (tokviz.check(source)._repr_html_(), tokviz.repair(source)._repr_html_()):
        assert "&lt;img src=x&gt;" in markup and "<img" not in markup
