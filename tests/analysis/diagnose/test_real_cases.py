"""Ids that real programs gave. Their causes are model-labelled, from each program's source code."""

import functools
import json
import lzma

import pytest
import tokenizers

import tokviz
from tests.support import DATA, hub_file, outside_file

CASES = [json.loads(line) for line in (DATA / "mismatch" / "real.jsonl").read_text().splitlines()]


@functools.cache
def load(name, added=()):
    data = (
        lzma.decompress(outside_file(name).read_bytes())
        if name.endswith(".xz")
        else hub_file(name).read_bytes()
    )
    if added:
        library = tokenizers.Tokenizer.from_buffer(data)
        library.add_tokens(list(added))
        data = library.to_str().encode()
    return tokviz.load(data)


def diagnosis_of(case):
    tok = load(case["tokenizer"], tuple(case.get("add_tokens", ())))
    return tokviz.diagnose(tok, case["text"], case["ids"], add_special_tokens=case["add_special_tokens"])


@pytest.mark.hub
@pytest.mark.outside_data
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_real_mismatch_gets_its_cause_first(case):
    found = diagnosis_of(case)
    assert [list(each.causes) for each in found.explanations][:1] == [case["causes"]]
    assert found.explanations[0].proven


@pytest.mark.hub
@pytest.mark.outside_data
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("characters-dropped-210", "deletes U+200B and U+00AD."),
        ("whitespace-class-556", "does not treat U+0085 as whitespace"),
        ("unassigned-dropped-1", "U+1FAE8, which Unicode 14.0 does not have"),
        ("other-vocabulary-216", "o200k_base"),
        ("other-vocabulary-177", "p50k_base"),
    ],
)
def test_the_sentence_says_only_what_happened_to_this_text(name, words):
    (change,) = diagnosis_of(next(case for case in CASES if case["name"] == name)).explanations[0].changes
    assert words in change.differs
