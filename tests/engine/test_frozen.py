"""A tokenizer cannot be changed, and `to_json` always describes the tokenizer that encodes."""

import copy
import json
import pickle

import pytest
import tokenizers

import tokviz

TEXT = "The Boat [MASK] sails"


def library_ids(tok):
    return tokenizers.Tokenizer.from_str(tok.to_json()).encode(TEXT).ids


@pytest.mark.parametrize("name", ["name", "parts", "config", "anything"])
def test_no_attribute_can_be_set_or_deleted(name):
    tok = tokviz.load("wordpiece")
    with pytest.raises(AttributeError):
        setattr(tok, name, None)
    with pytest.raises(AttributeError):
        delattr(tok, name)


@pytest.mark.parametrize(
    "change",
    [
        lambda config: config.pop("normalizer"),
        lambda config: config["normalizer"].update(lowercase=False),
        lambda config: config["model"]["vocab"].clear(),
        lambda config: config["added_tokens"].append({}),
    ],
)
def test_the_config_is_read_only_but_a_deep_copy_is_not(change):
    tok = tokviz.load("wordpiece")
    with pytest.raises(TypeError, match=r"tok\.edit"):
        change(tok.config)
    changed = copy.deepcopy(tok.config)
    change(changed)
    assert changed != tok.config


def test_changing_a_value_after_it_was_given_changes_nothing():
    config = json.loads(tokviz.load("wordpiece").to_json())
    normalizer = {"type": "Lowercase"}
    tok = tokviz.Tokenizer(config).edit("normalizer", normalizer)
    normalizer["type"], config["post_processor"] = "NFC", None
    del config["model"]["vocab"]["the"]
    assert tok.encode(TEXT).ids == library_ids(tok)


def test_a_patched_tokenizer_and_its_edits_refuse_to_be_saved():
    tok = tokviz.load("wordpiece")
    patched = tok.with_parts(added=tok.added.ignoring(lambda token: True))
    assert patched.encode(TEXT).ids != library_ids(tok)
    for each in (patched, patched.edit("decoder", None), patched.renamed("other")):
        with pytest.raises(tokviz.TokvizError, match=r"No tokenizer\.json can describe"):
            each.to_json()


def test_copies_encode_as_the_original_does():
    tok = tokviz.load("wordpiece")
    for each in (copy.copy(tok), pickle.loads(pickle.dumps(tok)), tok.renamed("other")):
        assert each.encode(TEXT).ids == library_ids(each) == library_ids(tok)
