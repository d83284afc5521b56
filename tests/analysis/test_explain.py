"""Why a text is not one token, and the ladder from its characters to its ids."""

import pytest
import tokenizers
from hypothesis import assume, given
from hypothesis import strategies as st

import tokviz
from tests.support import generated, hub_file
from tests.support.builders import bpe, build
from tests.support.generated import load_both
from tests.support.reference import attempt
from tests.support.tiers import examples


@pytest.fixture(scope="module")
def gpt2():
    return tokviz.load(hub_file("gpt2"))


@pytest.fixture(scope="module")
def bert():
    return tokviz.load(hub_file("bert-base-uncased"))


def blocking(tok, text, span=None):
    checks = tokviz.why_not_one_token(tok, text, span=span).checks
    return {check.gate: check.message for check in checks if check.blocks}


@pytest.mark.hub
def test_a_word_that_is_one_token_with_its_space(gpt2):
    answer = tokviz.why_not_one_token(gpt2, "in the end", span=(3, 6))
    assert (answer.is_one_token, answer.causes, answer.tokens) == (True, (), ["Ġthe"])


@pytest.mark.hub
def test_a_missing_entry_names_its_twin_with_a_space(gpt2):
    assert blocking(gpt2, "unbelievable") == {
        "vocabulary": 'It has no entry "unbelievable". It does have "Ġunbelievable".'
    }


@pytest.mark.hub
def test_the_cutting_step_and_place_are_named(gpt2):
    digits = {"type": "Digits", "individual_digits": True}
    steps = {"type": "Sequence", "pretokenizers": [gpt2.config["pre_tokenizer"], digits]}
    answer = tokviz.why_not_one_token(gpt2.edit("pre_tokenizer", steps), "x=100", span=(2, 5))
    [check] = [check for check in answer.checks if check.blocks]
    assert (check.path, check.cuts) == ("pre_tokenizer.pretokenizers[1]", (3, 4))
    assert check.message.startswith('Digits splits it between "1" and "00"')


@pytest.mark.hub
def test_the_normalizer_is_blamed_only_where_it_matters(gpt2, bert):
    assert list(blocking(bert, "Tokenizers")) == ["vocabulary"]
    assert list(blocking(bert, "東京")) == ["normalizer", "pre_tokenizer", "vocabulary"]
    assert "removes" in blocking(bert, "a\u200bb", (1, 2))["normalizer"]
    lowered = gpt2.edit("normalizer", {"type": "Lowercase"})
    assert 'The vocabulary has "ĠNASA"' in blocking(lowered, " NASA")["normalizer"]


@pytest.mark.hub
def test_an_added_token_splits_the_text(bert):
    assert '"[MASK]" is extracted' in blocking(bert, "a[MASK]")["added_tokens"]


@pytest.mark.parametrize(
    ("merges", "text", "span", "said"),
    [
        (["b c", "a b", "ab c"], "abc", None, '"ab" + "c" (rank 2). But "b" + "c" (rank 0) comes first'),
        (["b c", "a b"], "abc", (0, 2), '"a" + "b" (rank 1). But "b" + "c" (rank 0) comes first'),
        (["a b", "ab c"], "abc", (0, 2), 'then "ab" + "c" (rank 1) joins it'),
        (["a b"], "abc", None, "No merge produces"),
        (["ab c"], "abc", None, 'built from "ab", which no merge produces'),
    ],
)
def test_the_merge_that_won_is_named(merges, text, span, said):
    assert said in blocking(bpe([*"abc", "ab", "bc", "abc"], merges), text, span)["model"]


@pytest.mark.hub
def test_the_path_or_match_that_won_is_named(bert):
    unigram = build({"type": "Unigram", "vocab": [["a", -1.0], ["b", -2.0], ["ab", -4.0]]})
    assert blocking(unigram, "aab", (1, 3)) == {
        "model": 'The path "a" + "b" (score -3.00) beats "ab" (score -4.00).'
    }
    assert '"token" is longer' in blocking(bert, "tokenizer", (0, 2))["model"]


@examples(400)
@given(generated.configs | generated.models.map(lambda model: {"model": model}), generated.texts, st.data())
def test_every_span_has_an_answer_and_a_ladder(config, text, data):
    tok, library = load_both({**config, "truncation": None, "padding": None, "post_processor": None})
    expected = attempt(lambda: library.encode(text))
    assume(text and expected is not None)
    start = data.draw(st.integers(0, len(text) - 1))
    span = start, data.draw(st.integers(start + 1, min(start + 4, len(text))))
    answer = tokviz.why_not_one_token(tok, text, span=span)
    assert answer.is_one_token != bool(answer.causes), answer
    assert set(answer.ids) <= set(expected.ids)
    assert answer._repr_html_() and tokviz.ladder(tok, text, span=span)._repr_html_()
    assert tokviz.ladder(tok, text).ids == expected.ids


@pytest.mark.hub
def test_the_ladder_places_tokens_on_their_bytes(gpt2):
    text = "a 東京 👩‍🔬"
    ladder = tokviz.ladder(gpt2, text)
    assert ladder.graphemes == ("a", " ", "東", "京", " ", "👩‍🔬")
    assert ladder.code_points[-2].name == "ZERO WIDTH JOINER"
    letters = "".join(point.letters for point in ladder.code_points)
    expected = tokenizers.Tokenizer.from_file(str(hub_file("gpt2"))).encode(text)
    assert [letters[rung.start : rung.end] for rung in ladder.tokens] == expected.tokens


@pytest.mark.hub
def test_the_ladder_grows_to_whole_graphemes_and_shows_normalization(bert):
    ladder = tokviz.ladder(bert, "a E\u0301 b", span=(3, 4))
    assert [(point.char, point.normalized) for point in ladder.code_points] == [("E", "e"), ("\u0301", "")]


@pytest.mark.hub
@pytest.mark.parametrize("ask", [tokviz.ladder, tokviz.why_not_one_token])
@pytest.mark.parametrize(
    ("text", "span"), [("", None), (5, None), ("ab", (1, 1)), ("ab", (0, 3)), ("ab", "01")]
)
def test_wrong_input(gpt2, ask, text, span):
    with pytest.raises(tokviz.TokvizError):
        ask(gpt2, text, span=span)
