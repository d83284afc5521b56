"""BPE that ranks a pair by the token that it makes."""

import random

import pytest

import tokviz
from tokviz.analysis.what_if import MERGES, apply_edits, merge_count
from tokviz.engine.models import MODELS, PriorityBPE

TOKENS = ["a", "b", "c", "bc", "ab", "aa", "abc", "cab", "aaa", "aaaa"]


class ByIds(PriorityBPE):
    """Merges the pair that makes the token with the lowest id."""

    def token_priorities(self):
        return self.vocab


@pytest.fixture
def tok():
    MODELS.add(ByIds)
    yield tokviz.Tokenizer({"model": {"type": "ByIds", "vocab": {t: id for id, t in enumerate(TOKENS)}}})
    MODELS.classes.remove(ByIds)


def slow_merge(word):
    symbols = list(word)
    while pairs := [
        (TOKENS.index(pair), i)
        for i in range(len(symbols) - 1)
        if (pair := "".join(symbols[i : i + 2])) in TOKENS
    ]:
        i = min(pairs)[1]
        symbols[i : i + 2] = ["".join(symbols[i : i + 2])]
    return symbols


def test_short_and_long_words_merge_as_the_obvious_loop_does(tok):
    rng = random.Random(0)
    for _ in range(200):
        word = "".join(rng.choices("aaabc", k=rng.choice([3, 9, 120])))
        assert tok.encode(word).tokens == slow_merge(word)
        assert len(tok.explain(word).decisions) == len(word) - len(slow_merge(word))


def test_pairs_with_the_same_result_share_a_rank(tok):
    merges = tok.explain("abccab").decisions
    assert [(m.left, m.right, m.rank) for m in merges] == [
        ("b", "c", 3),
        ("a", "b", 4),
        ("a", "bc", 6),
        ("c", "ab", 7),
    ]
    assert tok.model.table.pairs_of("abc") == [("a", "bc"), ("ab", "c")]
    assert tokviz.vocabulary(tok).card("abc").parts == ("a", "bc")


def test_what_if_keeps_the_first_merges(tok):
    assert merge_count(tok) == 7
    assert apply_edits(tok, {MERGES: 2}).encode("abccab").tokens == ["a", "bc", "c", "ab"]
