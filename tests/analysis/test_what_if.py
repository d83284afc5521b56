"""An edited tokenizer loads in the library, and gives there what it gives here."""

import json

import pytest
import tokenizers

import tokviz
from tests.support import ROOT, hub_file
from tests.support.reference import ask_tokenizers_1, assert_same_encoding
from tokviz.analysis.what_if import MERGES, apply_edits, merge_count, switches, with_option

TEXT = "Héllo,  unbelievable 123 東京 [MASK] <s>"
SAMPLES = ["byte-bpe", "sentencepiece-bpe", "wordpiece", "unigram", "wordlevel-stories"]


def single_edits(tok):
    for step in switches(tok):
        if step.can_be_off:
            yield step.switched({}, False)
        for option in step.options({}):
            yield from ({option.path: choice} for choice in option.choices if choice != option.value)
    if merge_count(tok):
        yield from ({MERGES: count} for count in (0, 1, 100))


def switch(tok, path):
    return next(step for step in switches(tok) if step.path == path)


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLES)
def test_every_switch_and_option_gives_a_file_that_the_library_agrees_with(name):
    tok = tokviz.load(name)
    everything_off = {
        path: value for s in switches(tok) if s.can_be_off for path, value in s.switched({}, False).items()
    }
    for edits in [*single_edits(tok), everything_off]:
        edited = apply_edits(tok, json.loads(json.dumps(edits)))
        assert edited.config != tok.config
        assert_same_encoding(edited, tokenizers.Tokenizer.from_str(edited.to_json()), TEXT)


@pytest.mark.reference_env
def test_edits_of_a_format_2_file_load_in_tokenizers_1():
    saved = ask_tokenizers_1(
        [((ROOT / f"sample_configs/{name}.json").read_text(), []) for name in SAMPLES[:3]]
    )
    edited = []
    for tok in (tokviz.load(answer["saved"].encode()) for answer in saved):
        edited += [apply_edits(tok, step.switched({}, False)) for step in switches(tok) if step.can_be_off]
    answers = ask_tokenizers_1([(tok.to_json(), [(TEXT, None, True)]) for tok in edited])
    assert [answer["results"][0]["ids"] for answer in answers] == [tok.encode(TEXT).ids for tok in edited]


def test_paths_keep_their_meaning_when_members_are_switched_off():
    members = [
        {"type": "NFD"},
        {"type": "Lowercase"},
        {"type": "Strip", "strip_left": True, "strip_right": True},
    ]
    tok = tokviz.load("wordpiece").edit("normalizer", {"type": "Sequence", "normalizers": members})
    first, second, third = (switch(tok, f"normalizer.normalizers[{n}]") for n in range(3))
    edits = with_option(
        second.switched(first.switched({}, False), False), f"{third.path}.strip_left", False, True
    )
    assert apply_edits(tok, edits).config["normalizer"]["normalizers"] == [members[2] | {"strip_left": False}]
    assert first.switched(second.switched(edits, True), True) == {f"{third.path}.strip_left": False}


@pytest.mark.hub
def test_the_slider_keeps_the_first_merges():
    tok = tokviz.load(hub_file("gpt2"))
    assert tok.config["model"]["merges"][:3] == ["Ġ t", "Ġ a", "h e"]
    cuts = [apply_edits(tok, {MERGES: count}).encode(" the").tokens for count in (0, 1, 3, merge_count(tok))]
    assert cuts == [["Ġ", "t", "h", "e"], ["Ġt", "h", "e"], ["Ġt", "he"], ["Ġthe"]]


def test_edited_json_records_only_what_differs_and_keeps_the_tables():
    tok = tokviz.load("byte-bpe")
    model = switch(tok, "model")
    assert "vocab" not in model.json({})
    edits = model.rewritten({MERGES: 5}, model.json({}) | {"ignore_merges": True})
    assert edits == {MERGES: 5, "model.ignore_merges": True}
    assert model.rewritten(edits, model.json({})) == {MERGES: 5}
    with pytest.raises(tokviz.TokvizError, match="cannot be switched off"):
        model.rewritten({}, None)


def test_options_that_are_only_valid_together():
    edits = {"pre_tokenizer.add_prefix_space": False, "pre_tokenizer.prepend_scheme": "never"}
    tok = tokviz.load("unigram").edit("pre_tokenizer", {"type": "Metaspace", "replacement": "▁"})
    edited = apply_edits(tok, edits)
    assert_same_encoding(edited, tokenizers.Tokenizer.from_str(edited.to_json()), TEXT)
    with pytest.raises(tokviz.TokvizError, match="did you mean"):
        apply_edits(tok, {"pre_tokenizer.splitt": False})


def test_an_empty_slot_can_be_filled_and_a_step_replaced():
    tok = tokviz.load("byte-bpe")
    edits = switch(tok, "normalizer").rewritten({}, {"type": "Lowercase"})
    assert apply_edits(tok, edits).encode("THE").ids == tok.encode("the").ids
    edits = switch(tok, "pre_tokenizer").rewritten({"pre_tokenizer.use_regex": False}, {"type": "Whitespace"})
    assert edits == {"pre_tokenizer": {"type": "Whitespace"}}


@pytest.mark.parametrize(("name", "count"), [("wordpiece", 3), ("byte-bpe", -1)])
def test_merges_that_cannot_be_kept(name, count):
    with pytest.raises(tokviz.TokvizError, match="cannot keep"):
        apply_edits(tokviz.load(name), {MERGES: count})
