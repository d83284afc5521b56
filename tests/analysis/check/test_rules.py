"""Each rule finds its example, passes its near miss, and has a fix that ends the finding."""

import json
import re
from dataclasses import replace

import pytest

import tokviz
from tests.support.damage import (
    BYTE_LEVEL,
    BYTES,
    METASPACE,
    PADDING,
    TRUNCATION,
    VALID,
    added,
    numbered,
    step,
    template,
)
from tests.support.tiers import marked
from tests.support.verdicts import verdicts
from tokviz.analysis.check import RULES, Checker
from tokviz.analysis.check.rule import EXAMPLE_BASE
from tokviz.engine.text.byte_level import ALPHABET

WORDS = EXAMPLE_BASE["model"]


def file(**changes):
    return json.dumps(EXAMPLE_BASE | changes).encode()


def bpe(*tokens, merges=(), **options):
    return step("BPE", vocab=numbered(*tokens), merges=list(merges), **options)


def split(pattern, behavior="Isolated", invert=False):
    return step("Split", pattern={"Regex": pattern}, behavior=behavior, invert=invert)


def nested(depth):
    return step("Sequence", normalizers=[nested(depth - 1)]) if depth else step("NFC")


def unigram(*pieces, **options):
    return step("Unigram", vocab=[[piece, -1] for piece in pieces], **options)


def extended(code, **changes):
    """Return a rule's example with other fields in its added token."""
    example = RULES[code].example
    return example | {"added_tokens": [example["added_tokens"][0] | changes]}


def only(code, source):
    (finding,) = (finding for finding in tokviz.check(source) if finding.code == code)
    return finding


NEAR_MISSES = {
    "unreadable": {},
    "not-plain-json": {},
    "duplicate-key": {"model": WORDS | {"vocab": numbered("<unk>", "vocab", "model")}},
    "unknown-key": {"normalizer": None},
    "nested-too-deep": {"normalizer": nested(60)},
    "bad-charsmap": {"normalizer": step("NFKC")},
    "bad-pattern": {"pre_tokenizer": split(r"(?<gap>\s+)")},
    "merge-lacks-prefix": {"model": bpe("a", "##b", "ab", merges=["a ##b"], continuing_subword_prefix="##")},
    "merge-absent-token": {"model": bpe("a", "b", "ab", merges=["#version: 0.2", "a b"])},
    "malformed-merges": {"model": bpe("a", " ", "a ", merges=[["a", " "]])},
    "unknown-name": {"pre_tokenizer": split(" ", "Removed")},
    "missing-field": {"pre_tokenizer": step("Punctuation")},
    "wrong-type": {"model": unigram("<unk>", "a", unk_id=0)},
    "out-of-range": {"truncation": TRUNCATION | {"max_length": 2**64 - 1}},
    "invalid-value": {"model": unigram("a", "<unk>", unk_id=1)},
    "misread-model": {"model": VALID["gpt"]["model"]},
    "ignored-option": {"pre_tokenizer": METASPACE | {"str_rep": "▁", "add_prefix_space": True}},
    "ignored-type": {"post_processor": step("BertProcessing", cls=["a", 1], sep=["b", 2])},
    "stored-dropout": {"model": bpe("a", dropout=0.0)},
    "added-token-vanishes": {"added_tokens": [added("\u0301", 3)], "normalizer": step("StripAccents")},
    "duplicate-added-token": {"added_tokens": [added("<s>", 3), added("<S>", 4)]},
    "added-id-collides": {"added_tokens": [added("b", 2)]},
    "added-id-ignored": {"added_tokens": [added("<s>", 3), added("a", 1), added("</s>", 4)]},
    "slow-pattern": {"pre_tokenizer": split(r"\s*[\r\n]+|\s+(?!\S)|\s+|\w+")},
    "step-fails": {"normalizer": step("Replace", pattern={"String": "a"}, content="aa")},
    "text-deleted": {
        "pre_tokenizer": split("[ЖЯ]", "Removed", invert=True),
        "model": WORDS | {"vocab": numbered("<unk>", "Ж", "Я")},
    },
    "one-word": {"pre_tokenizer": METASPACE},
    "missing-unknown-token": {"model": bpe("a")},
    "byte-token-case": {"model": bpe("?", "<0x6c>", "<0x6C>", unk_token="?", byte_fallback=True)},
    "byte-tokens-missing": {"model": bpe("?", *BYTES[:0xF5], unk_token="?", byte_fallback=True)},
    "byte-fallback-off": {"model": bpe("?", "z", "<0x7A>", unk_token="?")},
    "marker-never-written": {"pre_tokenizer": METASPACE, "model": bpe("▁", "▁a", "▁b")},
    "characters-dropped": {"pre_tokenizer": BYTE_LEVEL, "model": bpe(*ALPHABET[:0xF5])},
    "all-text-unknown": {"model": WORDS | {"vocab": numbered("<unk>", "note_60")}},
    "duplicate-id": {"added_tokens": [added("a", 1)]},
    "duplicate-piece": {"model": unigram("<unk>", "a", "A", unk_id=0)},
    "duplicate-merge": {"model": bpe("a", "aa", "aaa", merges=["a a", "aa a", "a aa"])},
    "id-gaps": {"model": WORDS | {"vocab": {"b": 2, "<unk>": 0, "a": 1}}},
    "unreachable-tokens": {"model": WORDS | {"vocab": numbered("<unk>", "a", "B")}},
    "template-undefined-token": {"post_processor": template("b $A", b=2)},
    "template-without-text": {"post_processor": template("$A", "$B $A")},
    "template-wrong-id": {"post_processor": template("S $A", S=3), "added_tokens": [added("S", 3)]},
    "template-pair-differs": {"post_processor": template("b $A", "b $A $B", b=2)},
    "post-processor-fails": {"post_processor": VALID["llama"]["post_processor"]},
    "impossible-truncation": {"truncation": TRUNCATION | {"max_length": 4, "stride": 1}},
    "costly-stride": {"truncation": TRUNCATION | {"max_length": 384, "stride": 128}},
    "huge-padding": {"padding": PADDING | {"strategy": {"Fixed": 131_072}}},
    "stored-truncation": {"truncation": None},
    "stored-padding": {"padding": None},
    "decoder-fails": {"decoder": step("Strip", content="a", start=1, stop=0)},
    "decoder-mismatch": {"decoder": step("Fuse")},
    "no-decoder": {"pre_tokenizer": None, "model": bpe(" ", "a", "b"), "decoder": step("Fuse")},
    "added-token-stray-space": extended("added-token-stray-space", lstrip=True),
    "added-token-splits-words": extended("added-token-splits-words", single_word=True),
    "added-token-needs-space": extended("added-token-needs-space", normalized=False),
    "added-token-garbled": extended("added-token-garbled", content="čaj 茶"),
    "needs-newer-tokenizers": {"model": bpe("a", "aa", merges=["a a"], ignore_merges=False)},
    "needs-tokenizers-1": {"version": "1.0"},
    "refused-by-tokenizers-1": {"pre_tokenizer": BYTE_LEVEL, "model": bpe(*ALPHABET)},
}


@pytest.mark.slow
def test_readings_that_agree_are_not_reported():
    rule = RULES["readings-differ"]
    folder = replace(rule, example={"added_tokens": rule.example["added_tokens"]}).example_folder
    assert rule.code not in [finding.code for finding in tokviz.check(folder)]


@pytest.mark.parametrize(
    "code", [*sorted(RULES.keys() - {"readings-differ"}), *marked("slow", "readings-differ")]
)
def test_a_rule_finds_its_example_and_its_fix_ends_the_finding(code):
    findings = tokviz.check(RULES[code].example_folder, slow=RULES[code].phase == "slow")
    finding = next(f for f in findings if f.code == code)
    assert finding.message and finding.effect
    assert finding.severity == RULES[code].severity or code == "one-word"
    if finding.fix:
        repaired = tokviz.repair(RULES[code].example_file, only=[code])
        assert code in [each.code for each in repaired.applied]
        assert code not in [each.code for each in repaired.remaining]


@pytest.mark.parametrize("code", [code for code, rule in RULES.items() if not rule.files])
def test_a_rule_passes_its_near_miss(code):
    findings = tokviz.check(file(**NEAR_MISSES[code]))
    assert code not in [finding.code for finding in findings]
    assert RULES[code].phase != "load" or not findings.of("error")


def test_the_library_runs_the_examples_of_warnings_and_notes_and_refuses_those_that_do_not_load():
    rules = [rule for rule in RULES.values() if rule.code not in ("needs-tokenizers-1", "misread-model")]
    for rule, verdict in zip(rules, verdicts(rule.example_file.decode() for rule in rules), strict=True):
        if rule.severity != "error" or rule.phase == "folder":
            assert verdict == "runs", rule.code
        else:
            assert (verdict == "refuses") == (rule.phase in ("file", "load")), rule.code


def test_a_repeated_key_is_an_error_exactly_where_the_library_refuses_it():
    files = []
    for config in (VALID["bert"], VALID["t5"]):
        text = json.dumps(config)
        for match in re.finditer(r'"\w+": (?:"[^"]*"|[\w.]+)', text):
            files.append(f"{text[: match.start()]}{match[0]}, {text[match.start() :]}")
    for text, verdict in zip(files, verdicts(files), strict=True):
        (finding,) = Checker.of(text.encode()).raw_text_findings()
        assert (finding.severity == "error") == (verdict == "refuses"), finding.path


def test_repeats_fold_into_one_finding_whose_fix_covers_them_all():
    finding = only("merge-absent-token", file(model=bpe("a", "b", "ab", merges=["x y", "a b", "y z"])))
    assert (finding.path, finding.count) == ("model.merges[0]", 2)
    assert finding.fix.diff() == ['- model.merges[0]: "x y"', '- model.merges[2]: "y z"']


def test_paths_are_those_of_the_file_as_given_although_an_earlier_fix_removes_a_step():
    steps = step("Sequence", pretokenizers=[step("Foo"), split(r"\w+", "Removed")])
    finding = only("text-deleted", file(pre_tokenizer=steps))
    assert (finding.path, finding.assumes) == ("pre_tokenizer.pretokenizers[1]", ("unknown-name",))
    repaired = json.loads(tokviz.repair(file(pre_tokenizer=steps), only=["text-deleted"]).json)
    assert repaired["pre_tokenizer"]["pretokenizers"] == [step("Foo"), split(r"\w+", "Removed", invert=True)]


def test_a_misspelt_required_field_is_renamed_and_keeps_its_value():
    source = file(pre_tokenizer=step("Digits", individual_digit=True))
    assert "individual_digit" in only("missing-field", source).message
    assert json.loads(tokviz.repair(source).json)["pre_tokenizer"] == step("Digits", individual_digits=True)
