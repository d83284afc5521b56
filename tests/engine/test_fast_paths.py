"""Each fast path of the engine gives the same result as a slower and more obvious way to compute it."""

import itertools
import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.support.builders import bpe, build
from tests.support.tiers import examples
from tokviz.engine.patterns import search
from tokviz.engine.patterns.search import LinearSearch, TimedSearch

ALPHABET = "abcé"


def reference_bpe(word, merges):
    """Return the tokens of a word and the ranks used. Each step merges the leftmost pair of lowest rank."""
    ranks = {tuple(pair): rank for rank, pair in enumerate(merges)}
    symbols, used = list(word), []
    while found := [(ranks[pair], i) for i, pair in enumerate(itertools.pairwise(symbols)) if pair in ranks]:
        rank, i = min(found)
        symbols[i : i + 2] = [symbols[i] + symbols[i + 1]]
        used.append(rank)
    return symbols, used


@st.composite
def merge_lists(draw):
    """Draw merges in any order, so that a merge may come before the merges that make its two sides."""
    tokens, merges = list(ALPHABET), []
    for _ in range(draw(st.integers(2, 12))):
        merges.append([draw(st.sampled_from(tokens)), draw(st.sampled_from(tokens))])
        tokens.append("".join(merges[-1]))
    return draw(st.permutations(merges))


@st.composite
def merges_and_word(draw):
    """Draw merges, and a word made of their results so that many of the merges apply."""
    merges = draw(merge_lists())
    parts = st.lists(st.sampled_from(tokens_of(merges)), min_size=1, max_size=30)
    return merges, "".join(draw(parts))[:150]


def tokens_of(merges):
    return list(dict.fromkeys([*ALPHABET, *map("".join, merges)]))


@pytest.mark.parametrize("method", ["merge_by_scanning", "merge_by_heap"])
@examples(300)
@given(case=merges_and_word())
@example(case=([["aa", "a"], ["a", "a"]], "a" * 7))
def test_bpe_makes_the_same_merges_as_the_reference(method, case):
    merges, word = case
    tokens = tokens_of(merges)
    model, log = bpe(tokens, merges).model, []
    ids, sizes = getattr(model.table, method)(*model.symbols(word), log)
    expected, ranks = reference_bpe(word, merges)
    assert [tokens[id] for id in ids] == expected
    assert sizes == [len(token.encode()) for token in expected]
    assert [rank for rank, _, _ in log] == ranks


@examples(300)
@given(merges_and_word())
def test_bpe_gives_the_same_tokens_for_a_word_and_for_its_independent_parts(case):
    merges, word = case
    model = bpe(tokens_of(merges), merges).model
    parts = model.table.independent_parts(word, all_bytes=False)
    assert [t for part in parts for t in reference_bpe(part, merges)[0]] == reference_bpe(word, merges)[0]
    long_word = word * (1 + 60 // len(word))  # The model splits only a long word into parts.
    assert list(model.tokenize(long_word)[2]) == reference_bpe(long_word, merges)[0]


def test_bpe_splits_a_word_wherever_no_merge_can_cross():
    table = bpe(["a", "b", "c", "ab"], [["a", "b"]]).model.table
    assert table.independent_parts("abcaba?c", all_bytes=False) == ["ab", "c", "ab", "a?c"]


@examples(300)
@given(
    scores=st.dictionaries(st.text("abé", min_size=1, max_size=4), st.sampled_from([-1.0, -2.0, -3.5])),
    start=st.text("abé", max_size=40),
    endings=st.lists(st.text("abéz", min_size=1, max_size=8), min_size=2, max_size=8),
    byte_fallback=st.booleans(),
)
def test_unigram_gives_the_same_tokens_in_a_batch_and_word_by_word(scores, start, endings, byte_fallback):
    vocab = [["<unk>", 0.0], ["<0x7A>", -9.0], *map(list, scores.items())]
    model = build({"type": "Unigram", "vocab": vocab, "unk_id": 0, "byte_fallback": byte_fallback}).model
    words = list(dict.fromkeys([*endings, *(start + ending for ending in endings)]))
    assert model._tokenize_new(words) == {word: model.tokenize(word) for word in words}


def reference_spans(expression, text):
    """Return the matches, searching once from each position. An empty match at a match's end is skipped."""
    pattern, spans, position = re.compile(expression), [], 0
    while position <= len(text) and (match := pattern.search(text, position)):
        if match[0] or not spans or spans[-1][1] != match.end():
            spans.append(match.span())
        position = match.end() + (not match[0])
    return spans


def listed(spans):
    return list(zip(*(side.tolist() for side in spans), strict=True))


ATOMS = st.sampled_from(["a", "b", " ", "[ab]", "[^a]", "(?:ab|a)"])
REPEATS = st.sampled_from(["", "", "?", "*", "+", "*?", "{1,2}"])
TERMS = st.builds(str.__add__, ATOMS, REPEATS) | st.sampled_from(["(?=a)", "(?!b)", "(?<=a)", "^"])
EXPRESSIONS = st.lists(st.lists(TERMS, max_size=3).map("".join), min_size=1, max_size=3).map("|".join)


@examples(500)
@given(EXPRESSIONS, st.text("ab c", max_size=20))
@example("|a", "aba")
@example("a*", "baab")
def test_the_linear_and_the_timed_search_find_the_same_matches(expression, text):
    expected = reference_spans(expression, text)
    assert listed(TimedSearch(expression).spans(text)) == expected
    assert listed(LinearSearch(expression, can_be_empty=True).spans(text)) == expected


@pytest.mark.parametrize(("expression", "can_be_empty"), [("a+| ?b", False), ("a*", True), ("|a", True)])
def test_a_timed_search_that_takes_many_turns_finds_the_same_matches(expression, can_be_empty, monkeypatch):
    monkeypatch.setattr(search, "_TURN_SECONDS", 0.0002)
    text = "aab b ca" * 1000
    linear = LinearSearch(expression, can_be_empty=can_be_empty)
    assert listed(TimedSearch(expression).spans(text)) == listed(linear.spans(text))
    assert listed(linear.spans(text)) == reference_spans(expression, text)
