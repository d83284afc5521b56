"""A repair keeps data that is only in the wrong form or place."""

import json

import pytest
import tokenizers

import tokviz
from tests.support import DATA
from tests.support.damage import PADDING, numbered, step

VOCAB = numbered("a", "b", "ab", " ", "a ", "1", "2", "12", "##b")


def repaired(model=(), **stages):
    config = {"model": step("BPE", vocab=VOCAB, merges=["a b"]) | dict(model), **stages}
    return json.loads(tokenizers.Tokenizer.from_str(tokviz.repair(json.dumps(config).encode()).json).to_str())


def test_merges_with_spaces_become_pairs():
    repair = tokviz.repair(DATA / "inputs" / "merges-with-spaces.json")
    library = tokenizers.Tokenizer.from_str(repair.json)
    assert len(json.loads(repair.json)["model"]["merges"]) == 24
    assert library.encode("the boat runs by the mill").ids == [20, 2, 31, 36, 35, 37]
    assert not any(finding.fix.caveats for finding in repair.applied)


@pytest.mark.parametrize(
    ("merges", "kept"),
    [
        ("#version: 0.2\r\na b\r\n1 2\r\n", ["a|b", "1|2"]),
        (["#version: 0.2", "a b", "a  "], ["a|b", "a| "]),
        (["a\tb", "1  2"], ["a|b", "1|2"]),
        ([["a b"], [1, 2]], ["a|b", "1|2"]),
        (["x y z", "a b", None, ["a", " "]], ["a|b", "a| "]),
        (["a ##b"], ["a|##b"]),
    ],
)
def test_every_readable_merge_is_kept(merges, kept):
    assert list(map("|".join, repaired({"merges": merges})["model"]["merges"])) == kept


def test_merges_outside_the_model_are_moved_into_it():
    assert repaired({"merges": []}, merges=["1 2"])["model"]["merges"] == [["1", "2"]]


def test_a_token_without_a_valid_id_gets_the_only_unused_one():
    assert repaired({"vocab": VOCAB | {"b": None}})["model"]["vocab"] == VOCAB


@pytest.mark.parametrize("listed", [["<s>"], {"<s>": 9}, {"9": {"content": "<s>", "special": True}}, "<s>"])
def test_added_tokens_in_another_form_are_kept(listed):
    assert [(token["content"], token["id"]) for token in repaired(added_tokens=listed)["added_tokens"]] == [
        ("<s>", 9)
    ]


def test_a_template_that_is_written_as_text_is_kept():
    given = {"single": "a $A", "pair": "a $A b:1 $B:1"}
    expected = tokenizers.processors.TemplateProcessing(**given, special_tokens=[("a", 0), ("b", 1)])
    found = repaired(post_processor=step("TemplateProcessing", **given))["post_processor"]
    assert found == json.loads(expected.__getstate__())


def test_one_bad_setting_does_not_remove_the_others():
    assert repaired(normalizer=step("Sequence", normalizers=step("NFC")))["normalizer"]["normalizers"] == [
        step("NFC")
    ]
    assert repaired(padding=PADDING | {"pad_to_multiple_of": 10**9})["padding"] == PADDING
