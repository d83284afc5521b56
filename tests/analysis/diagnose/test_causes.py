import functools
import json
import random

import pytest
import tokenizers

import tokviz
from tests.support import DATA, outside_file, tokenizer_file
from tests.support.environments import TOKENIZERS_1
from tests.support.other_side import FAULTS, Side
from tests.support.tokenizers_1 import saved
from tokviz.analysis.diagnose.causes import CAUSES

CASES = [json.loads(line) for line in (DATA / "mismatch" / "cases.jsonl").read_text().splitlines()]
LEGACY, FIRST, BYTES = (
    "tiny/spm_bpe_legacy.json",
    "tiny/spm_bpe_first.json",
    "tiny/bytebpe_ignore_merges.json",
)
SMALL = [LEGACY, FIRST, BYTES, "tiny/spm_unigram_bytes.json", "wordpiece", "unigram", "byte-bpe"]
TEXTS = [
    " Señor Müller's 12345 DON'T  turn\tfor $5 «now» calm🌻\n",
    "<s>Ask </s> about it</s>now, where\\nis the lighthouse?\r\nHere",
    "東京の港 🦭🦭 seals🌻 cafe\u0301 ﬁne <note>unsinkable [MASK] boats",
]
#: Causes that no small tokenizer shows. The recorded cases and the tests below have them.
NEED_OTHER_FILES = {"charsmap-skipped", "charsmap-combining-marks", "end-of-word-suffix"}
#: Each cause is tested on four cases, except where the small tokenizers and the texts give fewer.
FEWER_CASES = {
    "added-tokens-ignored": 1,
    "cjk-split": 1,
    "greedy-longest-match": 2,
    "ignore-merges": 1,
    "merges-left-to-right": 3,
    "pre-tokenizer-regex": 3,
    "wordpiece-partial-unk": 1,
}


def path_of(name):
    return DATA / "mismatch" / name if name.startswith("tiny/") else tokenizer_file(name)


@functools.cache
def load(name):
    return tokviz.load(path_of(name))


@functools.cache
def config(name):
    return json.loads(path_of(name).read_text(encoding="utf-8"))


def causes(diagnosis):
    return [explanation.causes for explanation in diagnosis.explanations]


def faulty(name, text, *faults, libraries=None, **options):
    side = Side.of(config(name), text, **options)
    return None if any(change(side) is False for change in faults) else side.ids(libraries)


@pytest.mark.parametrize(
    "case",
    [c if "tiny/" in c["tokenizer"] else pytest.param(c, marks=pytest.mark.hub) for c in CASES],
    ids=lambda case: case["name"],
)
def test_a_recorded_case_gets_its_cause_first_and_its_ties(case):
    found = causes(tokviz.diagnose(load(case["tokenizer"]), case["text"], case["ids"]))
    assert sorted(found[0] if found else ()) == sorted(case["causes"])
    assert {(tie,) for tie in case["ties"]} <= set(found)


@pytest.mark.slow
@pytest.mark.parametrize("cause", sorted(FAULTS.keys() - NEED_OTHER_FILES))
def test_a_bug_put_into_the_real_library_is_named(cause):
    jobs = [(name, text, change) for name in SMALL for text in TEXTS for change in FAULTS[cause]]
    random.Random(0).shuffle(jobs)
    libraries, shown = {}, 0
    for name, text, change in jobs:
        tok = load(name)
        if cause == "fuse-unk" and name == LEGACY:
            tok, ids = (
                tok.edit("model.byte_fallback", False),
                faulty(name, text, FAULTS["byte-fallback"][0], change),
            )
        else:
            ids = faulty(name, text, change, libraries=libraries)
        if ids is not None and ids != tok.encode(text).ids:
            assert (cause,) in causes(tokviz.diagnose(tok, text, ids)), (name, text)
            shown += 1
        if shown == 4:
            break
    assert shown == FEWER_CASES.get(cause, 4)


@pytest.mark.hub
@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text", "first", "second"),
    [
        ("wordpiece", "a naïve (boat) 東京", ("punctuation-split", 0), ("strip-accents", 0)),
        ("byte-bpe", "The Ferry\nleaves", ("crlf", 0), ("lowercase", 0)),
        ("byte-bpe", "The unsinkable ferry", ("piecewise-encoding", 1), ("id-shift", 0)),
        (
            "byte-bpe",
            "The unsinkable ferry leaves at seven, or at eight",
            ("piecewise-encoding", 1),
            ("truncation", 0),
        ),
        ("byte-bpe", "The unsinkable Ferry", ("piecewise-encoding", 1), ("lowercase", 0)),
        ("wordpiece", "the boat is here", ("padding", 1), ("id-shift", 0)),
        (LEGACY, "the boat 東京 is here", ("byte-fallback", 0), ("fuse-unk", 0)),
        (LEGACY, "the boat is here", ("dummy-prefix-omitted", 0), ("padding", 1)),
        (BYTES, "the lighthouse at sea", ("ignore-merges", 0), ("double-bos", 0)),
        ("unigram", "The Ferry Leaves Lisbon at seven, or at eight", ("lowercase", 0), ("truncation", 0)),
        ("t5-small", "crème brûlée", ("unicode-normal-form", 1), ("charsmap-skipped", 0)),
    ],
)
def test_two_causes_are_both_named(name, text, first, second):
    ids = faulty(name, text, *(FAULTS[cause][number] for cause, number in (first, second)))
    assert tuple(sorted((first[0], second[0]))) in causes(tokviz.diagnose(load(name), text, ids))


@pytest.mark.hub
def test_a_file_that_pads_does_not_use_up_one_of_the_two_causes():
    name, text = "all-MiniLM-L6-v2", "a piñata at the harbour"
    ids = faulty(name, text, FAULTS["padding"][0], FAULTS["strip-accents"][0], special=False)
    assert causes(tokviz.diagnose(load(name), text, ids))[0] == (
        "padding",
        "special-tokens-omitted",
        "strip-accents",
    )


def test_a_pair_of_texts_pre_split_words_and_no_special_tokens():
    tok, library = load("wordpiece"), tokenizers.Tokenizer.from_file(str(path_of("wordpiece")))
    ids = faulty("wordpiece", "a boat", FAULTS["strip-accents"][0], pair="a café")
    found = tokviz.diagnose(tok, "a boat", ids, pair="a café")
    assert (causes(found)[0], found.first_difference.sequence) == (("strip-accents",), 1)
    ids = library.encode("a boat").ids
    assert causes(tokviz.diagnose(tok, "a boat", ids, add_special_tokens=False))[0] == (
        "special-tokens-omitted",
    )
    ids = faulty("byte-bpe", "the old boat")
    assert causes(tokviz.diagnose(load("byte-bpe"), ["the", "old", "boat"], ids))[0] == (
        "is-split-into-words",
    )


@pytest.mark.reference_env
@pytest.mark.parametrize("name", [LEGACY, FIRST, BYTES, "byte-bpe"])
def test_format_2_gets_the_same_causes(name):
    source = TOKENIZERS_1.call(saved, path_of(name).read_text(encoding="utf-8"))
    tok, text, shown = tokviz.load(source.encode()), "The tide</s>turns at 12345.\n\nNow", 0
    for cause in ("prefix-after-special", "dummy-prefix-omitted", "pre-tokenizer-regex", "bos-eos-flags"):
        for ids in (faulty(name, text, change) for change in FAULTS[cause]):
            if ids is not None and ids != tok.encode(text).ids:
                assert (cause,) in causes(tokviz.diagnose(tok, text, ids))
                shown += 1
    assert tok.format == "2.0" and shown


@pytest.mark.outside_data
def test_a_missing_end_of_word_suffix():
    path = outside_file("tokenizers/clip.json")
    side = Side.of(json.loads(path.read_text(encoding="utf-8")), "an unsinkable catamaran")
    FAULTS["end-of-word-suffix"][0](side)
    assert causes(tokviz.diagnose(tokviz.load(path), side.text, side.ids())) == [("end-of-word-suffix",)]


def test_the_shortest_added_token_and_whole_graphemes():
    library = tokenizers.Tokenizer(
        tokenizers.models.BPE({"?": 0, "e": 1, "\u0301": 2, "b": 3}, [], unk_token="?")
    )
    library.add_tokens(["<a>", "<a>b"])
    tok = tokviz.load(library.to_str().encode())
    assert ("shortest-added-token",) in causes(tokviz.diagnose(tok, "<a>be<a>b", [4, 3, 1, 4, 3]))
    assert ("grapheme-iteration",) in causes(tokviz.diagnose(tok, "be\u0301e", [3, 0, 1]))


@pytest.mark.slow
@pytest.mark.parametrize("name", [LEGACY, BYTES, "wordpiece", "unigram"])
def test_unrelated_and_random_ids_get_no_cause(name):
    tok, draw = load(name), random.Random(name)
    frame = faulty(name, "")
    unrelated = [
        faulty(name, other) for other in ("The tide turns at five.", "Gulls follow it home.", "Boats")
    ]
    made_up = [frame[:1] + draw.sample(range(300, 480), size) + frame[1:] for size in (1, 2, 6)]
    for ids in [*unrelated, *made_up, frame]:
        assert causes(tokviz.diagnose(tok, "The ferry leaves at seven.", ids)) == []


@pytest.mark.parametrize(
    "faults",
    [
        [("strip-accents", 0)],
        [("trailing-newline", 1)],
        [("crlf", 0), ("mojibake", 1)],
        [("id-shift", 0), ("lowercase", 0)],
        [("id-shift", 1), ("special-tokens-omitted", 0)],
    ],
)
def test_a_long_text_is_searched_at_the_difference_and_confirmed_on_the_whole(faults):
    line = "The ferry leaves at seven,\nand gulls follow it home. "
    text = line * 150 + "A café. " + line * 150 + "\n"
    ids = faulty(BYTES, text, *(FAULTS[cause][number] for cause, number in faults))
    assert tuple(sorted(cause for cause, _ in faults)) in causes(tokviz.diagnose(load(BYTES), text, ids))


def test_a_cause_that_fits_only_the_first_difference_of_a_long_text_is_not_reported():
    text = "The ferry leaves at seven. " * 300
    ids = faulty(BYTES, text, FAULTS["lowercase"][0])
    ids[-100] += 10_000
    found = tokviz.diagnose(load(BYTES), text, ids)
    assert (found.explanations, found.complete) == ((), False)
    assert "stopped early" in found.summary


def test_every_cause_has_a_simulated_bug_or_a_test_of_its_own():
    assert CAUSES.keys() - FAULTS.keys() == {
        *("shortest-added-token", "grapheme-iteration", "unicode-version", "step-skipped", "max-word-length"),
        # test_real_cases.py has these.
        *("final-sigma", "whitespace-class", "utf16-units", "unassigned-dropped", "normalized-added-token"),
        *("different-text", "other-vocabulary"),
    }
