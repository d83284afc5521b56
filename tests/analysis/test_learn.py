import json
from collections import Counter
from itertools import pairwise

import pytest
import tokenizers
from hypothesis import example, given
from hypothesis import strategies as st

import tokviz
from tests.support import ROOT
from tests.support.builders import trained_by_the_library
from tests.support.tiers import examples
from tokviz import limits
from tokviz.analysis.learn.training import train
from tokviz.errors import LimitError

TEXTS = st.lists(
    st.sampled_from(["a", "a", "b", "ab", "aaa", " ", " ", "\n", "é", "東", "🤗", "'s", "1"]), max_size=60
)


def assert_as_the_library(text, merges):
    ours = train(text, merges).tokenizer().config["model"]
    theirs = json.loads(trained_by_the_library(text, merges).to_str())["model"]
    assert (ours["merges"], ours["vocab"]) == (theirs["merges"], theirs["vocab"])
    return len(ours["merges"])


def test_the_textbook_example():
    assert train("aaabdaaabac", 10).merges == [("a", "a"), ("a", "b"), ("aa", "ab")]


@examples(120)
@given(TEXTS.map("".join), st.integers(0, 30))
@example("a" * 37, 30)
@example("", 5)
def test_merges_and_ids_are_those_of_the_librarys_trainer(text, merges):
    assert_as_the_library(text, merges)


def test_500_merges_on_100_kb_are_those_of_the_librarys_trainer():
    text = "".join(file.read_text("utf-8") for file in sorted((ROOT / "tokviz" / "engine").glob("*.py")))
    assert assert_as_the_library(text[:100_000], 500) == 500


@examples(40)
@given(TEXTS.map("".join))
def test_each_round_describes_the_text_as_the_library_splits_it_then(text):
    training = train(text, 12)
    for step, round_ in enumerate(training.rounds):
        encoding = trained_by_the_library(text, step).encode(text)
        neighbours = pairwise(zip(encoding.ids, encoding.word_ids, strict=True))
        counts = Counter((left, right) for (left, one), (right, other) in neighbours if one == other)
        assert list(round_.leaders) == sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:6]
        assert round_.tokens == len(encoding)
        replayed = "".join(
            letter if 0 <= join < step else f" {letter}"
            for word in training.words
            for letter, join in zip(word, training.joins(word), strict=True)
        )
        assert replayed.split() == encoding.tokens


def test_the_result_loads_in_the_library_and_encodes_any_text():
    file = train("low lower lowest 東京 東京", 50).tokenizer().to_json()
    library, text = tokenizers.Tokenizer.from_str(file), " slowest 京都 🤗\r\n"
    ids = library.encode(text).ids
    assert tokviz.load(file.encode()).encode(text).ids == ids
    assert library.decode(ids) == text


def test_progress_is_reported_after_each_merge():
    done = []
    train("aaabdaaabac", 10, progress=done.append)
    assert done == [1, 2, 3]


def test_too_much_text_or_too_many_merges_are_refused():
    with pytest.raises(LimitError, match="limit for training is 2,000,000"):
        train("東" * (limits.MAX_TRAINING_BYTES // 3 + 1), 10)
    with pytest.raises(LimitError, match="0 to 2,000"):
        train("ab", limits.MAX_TRAINING_MERGES + 1)
