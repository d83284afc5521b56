import itertools
import json
import random
import re

import numpy as np
import pytest
import tokenizers

import tokviz
from tests.support import DATA, ROOT, hub_file
from tests.support.environments import TOKENIZERS_1
from tests.support.other_side import FAULTS, Side
from tokviz.analysis.diagnose.align_ids import align
from tokviz.analysis.diagnose.examples import EXAMPLES, faulty_ids
from tokviz.analysis.duplicate_special_tokens import duplicates_at_ends
from tokviz.views.diagnose.view import PART_COLUMNS, DiagnosisViews

CASES = [json.loads(line) for line in (DATA / "mismatch" / "cases.jsonl").read_text().splitlines()]


def library(name):
    return tokenizers.Tokenizer.from_file(str(ROOT / "sample_configs" / f"{name}.json"))


def test_ids_may_come_in_any_form():
    tok, encoding = tokviz.load("wordpiece"), library("wordpiece").encode("a boat")
    ids = encoding.ids
    for given in (
        ids,
        [ids],
        np.array([ids]),
        {"input_ids": ids},
        encoding,
        f"tensor([{ids}], device='cuda:0')",
    ):
        found = tokviz.diagnose(tok, "a boat", given)
        assert (found.matches, found.explanations, found.clues) == (True, (), None)


@pytest.mark.parametrize("ids", [None, [1.5], [-100], [[1], [2]], "[1, ..., 3]", {"a": 1}])
def test_what_is_not_a_list_of_ids_is_refused(ids):
    with pytest.raises(tokviz.TokvizError):
        tokviz.diagnose(tokviz.load("wordpiece"), "a boat", ids)


@pytest.mark.parametrize("name", ["wordpiece", "byte-bpe", "sentencepiece-bpe", "wordlevel-stories"])
@pytest.mark.parametrize(
    ("text", "ids"), [("", [40, 41]), ("a boat", []), ([], [40]), (["", " "], [2**32 - 1])]
)
def test_empty_texts_and_lists_are_diagnosed_and_drawn(name, text, ids):
    found = tokviz.diagnose(tokviz.load(name), text, ids)
    assert not found.matches and found.summary in found._repr_html_()


def test_the_first_difference_is_placed_in_the_text():
    ours, theirs = (library("wordpiece").encode(text) for text in ("東 the red boat", "東 the old boat"))
    first = tokviz.diagnose(tokviz.load("wordpiece"), "東 the red boat", theirs.ids).first_difference
    assert (first.index, first.span, first.ours, first.theirs) == (
        3,
        ours.offsets[3],
        ours.ids[3],
        theirs.ids[3],
    )


@pytest.mark.slow
def test_clues_tell_other_splits_foreign_ids_and_another_tokenizer():
    tok, text = tokviz.load("byte-bpe"), "the boat and the water"
    letters = [library("byte-bpe").token_to_id(char) for char in text.replace(" ", "Ġ")]
    clues = tokviz.diagnose(tok, text, letters).clues
    assert (clues.decoded, clues.only_cuts_differ, clues.outside_vocabulary) == (text, True, ())
    assert tokviz.diagnose(tok, text, [*letters, 70_000]).clues.outside_vocabulary == (70_000,)
    others = [tokviz.load("unigram"), tokviz.load("wordpiece")]
    clues = tokviz.diagnose(tok, text, library("wordpiece").encode(text).ids, others=others).clues
    assert (clues.produced_by, clues.only_cuts_differ) == (("wordpiece",), False)


@pytest.mark.parametrize(
    "case", [case for case in CASES if "tiny/" in case["tokenizer"]], ids=lambda c: c["name"]
)
def test_a_replay_gives_the_ids_in_the_stepper_and_as_a_file_in_the_real_library(case):
    found = tokviz.diagnose(tokviz.load(DATA / "mismatch" / case["tokenizer"]), case["text"], case["ids"])
    assert bool(found.explanations) == bool(case["causes"])
    for explanation in found.explanations:
        assert explanation.trace().encoding.ids == case["ids"]
        assert all(
            change.differs and change.field and change.here and change.there for change in explanation.changes
        )
        replay = explanation.replay
        real = tokenizers.Tokenizer.from_str(replay.tokenizer.to_json())
        options = {
            "is_pretokenized": not isinstance(replay.text, str),
            "add_special_tokens": replay.add_special_tokens,
        }
        assert explanation.fits_a_file and real.encode(replay.text, **options).ids == case["ids"]


@pytest.mark.slow
@pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)
def test_a_worked_example_shows_its_own_cause_first(example):
    tok = tokviz.load(example.sample)
    ids = faulty_ids(tok, example.text, None, True, example.causes)
    assert ids in list(ids_of_the_changed_library(example))
    assert ids != library(example.sample).encode(example.text).ids
    assert tokviz.diagnose(tok, example.text, ids).explanations[0].causes == example.causes


def ids_of_the_changed_library(example):
    """Yield the real library's ids for each way to give it the example's causes."""
    config = json.loads(library(example.sample).to_str())
    for changes in itertools.product(*(FAULTS[cause] for cause in example.causes)):
        side = Side.of(config, example.text)
        if all(change(side) is not False for change in changes):
            yield side.ids()


def test_a_doubled_bos_is_noticed_in_a_long_text():
    tok = tokviz.load("sentencepiece-bpe")
    assert '"<s>" is doubled' in duplicates_at_ends(tok, "<s>" + "word " * 100_000)
    assert duplicates_at_ends(tok, "word <s>" * 1_000 + ".") is None


def test_alignment_keeps_every_id_in_order_and_finds_its_way_back():
    draw = random.Random(0)
    ours = [draw.randrange(1, 500) for _ in range(9_000)]
    theirs = [*ours[:100], 600, 601, *ours[100:4_000], *ours[4_300:8_000], 602, *ours[8_001:], *[0] * 50]
    aligned = align(np.array(ours), np.array(theirs))
    assert aligned.ours[aligned.ours >= 0].tolist() == list(range(len(ours)))
    assert aligned.counts[aligned.theirs >= 0].sum() == len(theirs)
    assert (aligned.same.sum(), aligned.counts[-1]) == (len(ours) - 301, 50)


def test_the_view_contains_only_the_part_with_the_first_difference():
    text = "the boat " * 3_000 + "Ferry"
    found = tokviz.diagnose(tokviz.load("byte-bpe"), text, library("byte-bpe").encode(text.lower()).ids)
    (part,) = DiagnosisViews(found).view().payload["parts"]
    assert len(part["columns"]) <= PART_COLUMNS and not all(column["same"] for column in part["columns"])


def test_the_installed_library_confirms_the_ids():
    opinion = tokviz.second_opinion(tokviz.load("unigram"), "Héllo 東京", pair="again")
    assert opinion.confirmed and f"confirmed by tokenizers {tokenizers.__version__}" in opinion.summary


@pytest.mark.hub
def test_transformers_drops_the_trailing_space_of_flan_t5():
    tok = tokviz.load(hub_file("flan-t5-small"))
    opinion = tokviz.second_opinion(tok, "trail ", transformers="google/flan-t5-small")
    (change,) = opinion.diagnosis.explanations[0].changes
    assert change.cause == "extra-whitespace" and "WhitespaceSplit" in change.here


@pytest.mark.hub
def test_tokenizers_1_has_other_unicode_tables():
    tok = tokviz.load(hub_file("bert-base-uncased"))
    opinion = tokviz.second_opinion(tok, "a\u061db", python=TOKENIZERS_1.python())
    assert (opinion.version, opinion.outcome) == ("1.0.0", "differs") and "U+061D" in opinion.message
    assert opinion.diagnosis.explanations[0].causes == ("unicode-version",)


def test_a_crash_of_the_library_is_a_result():
    opinion = tokviz.second_opinion(tokviz.load(DATA / "faulty" / "trunc-stride-eq.json"), "a b " * 50)
    assert opinion.outcome == "crashed" and opinion.message and opinion.diagnosis is None


@pytest.mark.parametrize("start", [b"\xef\xbb\xbf", b"My tokenizer\n"], ids=["BOM", "title"])
def test_the_library_is_given_the_bytes_of_the_file(start, tmp_path):
    path = tmp_path / "tokenizer.json"
    path.write_bytes(start + (ROOT / "sample_configs" / "unigram.json").read_bytes())
    with pytest.raises(Exception, match="expected value") as refusal:
        tokenizers.Tokenizer.from_file(str(path))
    opinion = tokviz.second_opinion(tokviz.load(path).renamed("mine"), "a")
    assert opinion.outcome == "refused" and str(refusal.value) in opinion.message
    edited = tokviz.second_opinion(tokviz.load(path).edit("decoder", None), "a")
    assert edited.confirmed and "not an original file" in edited.message


def follow(tok, explanation):
    """Apply the "Set" and "Remove" instructions of an explanation, as a reader would."""
    for change in explanation.changes:
        for name, value, type in re.findall(r"(?:Set (\w+) to (\w+) in|Remove) the (\w+) step", change.here):
            (step,) = (step for step in tok.parts.components if step.type == type)
            tok = tok.edit(f"{step.path}.{name}", json.loads(value)) if name else tok.edit(step.path, None)
    return tok


@pytest.mark.parametrize(
    "normalizer",
    [
        tokenizers.normalizers.BertNormalizer(),
        tokenizers.normalizers.Sequence(
            [getattr(tokenizers.normalizers, name)() for name in ("Lowercase", "NFD", "StripAccents")]
        ),
    ],
    ids=["options", "steps"],
)
def test_the_instructions_of_two_causes_do_not_contradict_each_other(normalizer):
    text, real = "Café Zoë is in Paris, naïve.", library("wordpiece")
    real.normalizer = None
    ids = real.encode(text).ids
    real.normalizer = normalizer
    tok = tokviz.load(real.to_str().encode())
    found = tokviz.diagnose(tok, text, ids).explanations
    explanation = next(each for each in found if each.causes == ("lowercase", "strip-accents"))
    paths = re.findall(r"Set (\S+)", " ".join(change.here for change in explanation.changes))
    assert len(paths) == len(set(paths))
    assert tokenizers.Tokenizer.from_str(follow(tok, explanation).to_json()).encode(text).ids == ids


@pytest.mark.slow
def test_a_transformers_reading_is_confirmed_by_transformers_itself():
    opinion = tokviz.second_opinion("model-folder::transformers", "Hello world")
    assert (opinion.library, opinion.outcome) == ("transformers", "confirmed")
    edited = tokviz.load("model-folder::transformers").edit("normalizer", {"type": "Lowercase"})
    assert tokviz.second_opinion(edited, "Hello world").outcome == "confirmed"


def test_no_library_is_said_to_refuse_what_it_cannot_be_asked():
    with pytest.raises(tokviz.TokvizError, match="none was asked"):
        tokviz.second_opinion(tokviz.load("wordpiece", split_special_tokens=True), "a [MASK]")
