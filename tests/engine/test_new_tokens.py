"""`Tokenizer.add_tokens`, compared with the library's."""

import json
import random

import pytest
import tokenizers

import tokviz
from tests.support import ROOT
from tests.support.damage import numbered
from tests.support.tiers import marked
from tokviz.engine.new_tokens import FLAGS

CONTENTS = ["gizmo", "Gizmo", " giz", "the", "a b", "<x>", "čaj", "", "[CLS]", "<s>", "<|endoftext|>"]
TEXTS = ["two gizmos (Gizmo) the  gizmo a b", "other<x> čaj [CLS]<s><|endoftext|>"]


@pytest.mark.parametrize(
    "name", ["wordpiece", "byte-bpe", *marked("slow", "sentencepiece-bpe", "unigram", "wordlevel-stories")]
)
def test_new_tokens_get_the_ids_of_the_library(name):
    chance, original = random.Random(name), tokviz.load(name)
    for _ in range(8):
        ours, theirs = original, tokenizers.Tokenizer.from_file(str(ROOT / f"sample_configs/{name}.json"))
        for _ in range(2):
            flags = {flag: chance.random() < 0.5 for flag in chance.sample(FLAGS, 2)}
            first, *others = chance.sample(CONTENTS, 3)
            tokens = [tokenizers.AddedToken(first, **flags), *others]
            ours = ours.add_tokens(tokens)
            theirs.add_tokens(tokens)
        saved = json.loads(theirs.to_str())["added_tokens"]
        assert sorted(ours.config["added_tokens"], key=lambda token: token["id"]) == saved
        assert ours.vocab_size == theirs.get_vocab_size()
        if len(set(ours.added.forms.values())) == len(saved):  # otherwise the library picks at random
            assert [ours.encode(text).ids for text in TEXTS] == [theirs.encode(text).ids for text in TEXTS]
    assert original.token_to_id("gizmo") is None


def test_ids_after_a_gap_are_those_of_the_library_and_survive_saving():
    config = {"model": {"type": "WordLevel", "vocab": numbered("?", "b") | {"a": 7}, "unk_token": "?"}}
    ours, theirs = tokviz.Tokenizer(config), tokenizers.Tokenizer.from_str(json.dumps(config))
    for tokens in (["a"], ["y", "z"], ["x"]):
        ours = ours.add_tokens(tokens)
        theirs.add_tokens(tokens)
    saved = tokenizers.Tokenizer.from_str(ours.to_json())
    assert ours.encode("axyz").ids == theirs.encode("axyz").ids == saved.encode("axyz").ids


@pytest.mark.parametrize("name", ["tiktoken-ranks", "tekken", "spm-model", "gguf"])
def test_every_runtime_gives_a_new_token_the_next_id(name):
    tok = tokviz.load(name)
    extended = tok.add_tokens("gizmo")
    assert extended.token_to_id("gizmo") == tok.vocab_size
    assert extended.encode("a gizmo here").ids.count(tok.vocab_size) == 1
    assert extended.decode([tok.vocab_size]) == "gizmo"


@pytest.mark.parametrize(
    ("token", "problem"),
    [
        (5, "not a token"),
        ({"content": "a", "lstrp": True}, '"lstrip"'),
        ({"content": "a", "lstrip": 1}, "true or"),
    ],
)
def test_an_invalid_token_is_refused(token, problem):
    with pytest.raises(tokviz.TokvizError, match=problem):
        tokviz.load("wordlevel-stories").add_tokens([token])


@pytest.mark.parametrize(
    ("name", "token", "text", "reason"),
    [
        ("byte-bpe", {"content": "gizmo", "single_word": True}, "two gizmos", "single_word"),
        ("byte-bpe", "Gizmo", "two gizmos", "same case"),
        ("byte-bpe", ["gizmo", "o giz"], "two gizmos", '"o giz" overlaps'),
        ("spm-model", "gizmo", "two(gizmo)", "▁gizmo"),
        ("tekken", {"content": "gizmo", "special": True}, "two gizmos", "never searches"),
    ],
)
def test_why_not_one_token_says_why_an_added_token_does_not_match(name, token, text, reason):
    answer = tokviz.why_not_one_token(tokviz.load(name).add_tokens(token), text, span=(4, 9))
    assert answer.causes[0] == "added_tokens"
    assert reason in answer.checks[0].message


def test_why_not_one_token_does_not_say_that_an_added_token_is_missing():
    answer = tokviz.why_not_one_token(tokviz.load("byte-bpe").add_tokens("gizmo"), " gizmo")
    assert answer.causes == ("added_tokens",)
