"""How sure a verdict is: broad causes, ties, other readings, other texts, positions, and many cases."""

import json
import pickle

import pytest
import tokenizers
from tokenizers import pre_tokenizers

import tokviz
from tests.support import ROOT
from tokviz.analysis.diagnose.replay import Replay
from tokviz.formats.encode_input import EncodeInput

SAMPLES = ROOT / "sample_configs"
SENTENCE = "The ferry leaves at seven, and the gulls follow it across the bay to the old lighthouse."


def library(name):
    return tokenizers.Tokenizer.from_file(str(SAMPLES / f"{name}.json"))


def causes(diagnosis):
    return [explanation.causes for explanation in diagnosis.explanations]


@pytest.mark.parametrize(("length", "proven"), [(16, True), (13, False)])
def test_truncation_is_the_cause_only_at_a_usual_length(length, proven):
    real = library("wordpiece")
    real.enable_truncation(length)
    found = tokviz.diagnose("wordpiece", SENTENCE, real.encode(SENTENCE).ids)
    assert (causes(found)[0], found.explanations[0].proven) == (("truncation",), proven)
    assert ("Cause: truncation" in found.summary, "consistent with" in found.summary) == (proven, not proven)


def with_prefix_space(text):
    real = library("byte-bpe")
    real.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    return real.encode(text).ids


def with_one_more_space(text):
    return library("byte-bpe").encode(" " + text).ids


@pytest.mark.parametrize(
    ("program", "cause"),
    [(with_prefix_space, "add-prefix-space"), (with_one_more_space, "leading-space-merged")],
)
def test_the_ids_of_the_separating_text_leave_one_cause(program, cause):
    tie = tokviz.diagnose("byte-bpe", "The boat", program("The boat"))
    assert causes(tie) == [("add-prefix-space",), ("leading-space-merged",)]
    ids = program(tie.separating_text)
    assert tie.predicted_ids[causes(tie).index((cause,))] == ids
    assert (
        causes(tie.narrowed(ids))
        == causes(tokviz.diagnose("byte-bpe", tie.separating_text, ids))
        == [(cause,)]
    )
    assert (
        tie.to_dict()["separating_text"] == tie.separating_text and tie.narrowed(ids).separating_text is None
    )
    assert "not proven" in tie.narrowed([5]).summary


def test_the_ids_of_another_text_come_with_a_diff():
    found = tokviz.diagnose(
        "byte-bpe", "the red boat is here", library("byte-bpe").encode("the old boat is here").ids
    )
    assert causes(found) == [("different-text",)] and found.summary.startswith(
        "The ids represent a different text"
    )
    assert [(change.ours, change.theirs) for change in found.text_changes] == [("red", "old")]


def test_a_text_that_was_encoded_in_three_parts():
    parts = ["The bo", "at is on the wa", "ter today"]
    ids = [id for part in parts for id in library("byte-bpe").encode(part).ids]
    best = tokviz.diagnose("byte-bpe", "".join(parts), ids).explanations[0]
    assert (best.causes, best.proven) == (("piecewise-encoding",), False) and "3 parts" in best.changes[
        0
    ].differs


def test_a_skipped_step_is_named_in_words():
    real, text = library("byte-bpe"), "in  2024"
    ids = real.encode(text).ids
    real.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Digits(True), real.pre_tokenizer])
    best = tokviz.diagnose(real, text, ids).explanations[0]
    assert (best.causes, best.changes[0].here) == (("step-skipped",), "Remove the Digits step.")


def test_a_port_with_no_limit_on_the_length_of_a_word():
    real, text = library("wordpiece"), "a " + "boat" * 30
    real.model.max_input_chars_per_word = 500
    assert causes(tokviz.diagnose("wordpiece", text, real.encode(text).ids))[0] == ("max-word-length",)


def test_an_edited_tokenizer_says_that_the_ids_are_those_of_its_file():
    edited = tokviz.load("wordpiece").edit("normalizer.lowercase", False)
    found = tokviz.diagnose(edited, "A Boat", library("wordpiece").encode("A Boat").ids)
    assert (found.same_as, causes(found)[0]) == (("tokenizers 0.23",), ("lowercase",))
    assert "without the changes that were made here" in found.notes[0]
    assert pickle.loads(pickle.dumps(edited.bundle)).digest == edited.bundle.digest


def test_a_named_program_gets_its_own_advice_and_an_unknown_one_is_refused():
    ids = library("wordpiece").encode("a boat", add_special_tokens=False).ids
    found = tokviz.diagnose("wordpiece", "a boat", ids, from_runtime="llama.cpp")
    assert "--no-bos" in found.explanations[0].changes[0].there and "could not read" in found.notes[0]
    with pytest.raises(tokviz.TokvizError, match='Did you mean "transformers"'):
        tokviz.diagnose("wordpiece", "a boat", ids, from_runtime="transformer")


@pytest.mark.hub
@pytest.mark.parametrize("from_runtime", [None, "transformers"])
def test_the_other_readings_of_a_model_are_tried_even_unasked(from_runtime):
    import transformers

    name, text = "HuggingFaceTB/SmolLM2-135M-Instruct", "Total:   42"
    ids = transformers.AutoTokenizer.from_pretrained(name)(text).input_ids
    found = tokviz.diagnose(tokviz.load(name), text, ids, from_runtime=from_runtime)
    assert f"exactly the ids of transformers {transformers.__version__[:4]}" in found.summary
    # Unless the program is named, the ids may come from another one, so the other causes stay as ties.
    assert (causes(found)[0], len(causes(found)) > 1) == (("step-skipped",), from_runtime is None)


def in_bytes(text, offsets):
    return [tuple(len(text[:at].encode()) for at in span) for span in offsets]


def test_offsets_and_word_ids_are_diagnosed():
    text = "a café 🤗 boat"
    real = library("byte-bpe").encode(text)
    ends = [0, *(end for _, end in real.offsets)]
    once = [(max(start, done), end) for (start, end), done in zip(real.offsets, ends, strict=False)]
    for offsets, expected in [
        (real.offsets, []),
        (str(in_bytes(text, real.offsets)), [("offsets-in-bytes",)]),
        (in_bytes(text, once), [("offsets-in-bytes", "zero-width-offsets")]),
        ([(0, 1)] * len(real.ids), [()]),
    ]:
        found = tokviz.diagnose("byte-bpe", text, real.ids, offsets=offsets, word_ids=real.word_ids)
        assert [each.causes for each in found.field_differences] == expected
    found = tokviz.diagnose("byte-bpe", text, real.ids, word_ids=[word + 1 for word in real.word_ids])
    assert "The word ids differ. Cause: word-ids-from-one." in found.summary
    with pytest.raises(tokviz.TokvizError, match="a start and an end"):
        tokviz.diagnose("byte-bpe", text, real.ids, offsets="[0, 1, 2]")


def test_a_second_opinion_says_what_else_it_compared():
    opinion = tokviz.second_opinion("byte-bpe", "a café")
    assert (opinion.compared, opinion.differences) == (("offsets", "word_ids", "decoded_text"), ())


@pytest.mark.parametrize("name", ["wordpiece", "byte-bpe", "sentencepiece-bpe", "unigram"])
def test_a_batch_of_replays_gives_the_ids_of_the_library(name):
    inputs = [
        EncodeInput(" a boat"),
        EncodeInput(""),
        EncodeInput("one</s>", "two", False),
        EncodeInput(["a", "b c"]),
    ]
    expected = [
        tuple(library(name).encode(i.text, i.pair, isinstance(i.text, list), i.add_special_tokens).ids)
        for i in inputs
    ]
    assert Replay.of(tokviz.load(name), inputs[0]).ids_on(inputs) == expected


def golden(real, texts):
    return json.dumps([{"text": text, "ids": real.encode(text).ids} for text in texts]).encode()


def test_failures_from_one_added_step_have_one_cause():
    real = library("sentencepiece-bpe")
    real.normalizer, real.pre_tokenizer = None, pre_tokenizers.Metaspace()
    tok = tokviz.load(real)
    real.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), real.pre_tokenizer])
    texts = [
        "the boat\n",
        "  the boat",
        "the  boat",
        "the boat ",
        "a </s> b",
        "the\tboat",
        "the boat",
        "a sail",
    ]
    result = tokviz.verify(tok, golden(real, texts))
    assert (result.causes, result.matched, result.groups) == (
        ("extra-whitespace",),
        2,
        {"extra-whitespace": 6},
    )


def test_a_cause_that_would_break_a_passing_case_is_not_chosen():
    cases = [{"text": text, "ids": with_prefix_space(text)} for text in ("The boat", " a sail")]
    assert tokviz.verify("byte-bpe", json.dumps(cases).encode()).causes == ("add-prefix-space",)
    cases = [{"text": text, "ids": with_one_more_space(text)} for text in ("The boat", " a sail")]
    assert tokviz.verify("byte-bpe", json.dumps(cases).encode()).causes == ("leading-space-merged",)


def test_each_case_names_only_the_causes_that_it_needs():
    texts, real = ["The boat\nsails", "The boat", "the boat\nsails", "a boat"], library("byte-bpe")
    cases = [{"text": text, "ids": real.encode(text.lower().replace("\n", "\r\n")).ids} for text in texts]
    result = tokviz.verify("byte-bpe", json.dumps(cases).encode())
    assert [case.causes for case in result.cases] == [("crlf", "lowercase"), ("lowercase",), ("crlf",), ()]
