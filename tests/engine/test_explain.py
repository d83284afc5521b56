"""An explanation ends in the library's tokens, and its decisions are the ones that lead there."""

import itertools
import json
import math
import re

import pytest
import tokenizers
from hypothesis import assume, given

import tokviz
from tests.support import ROOT, generated, hub_file
from tests.support.builders import bpe, build
from tests.support.generated import load_both
from tests.support.reference import ask_tokenizers_1, attempt
from tests.support.tiers import examples
from tokviz.engine.explain import Explanation

TEXT = "Héllo, unbelievable tokenizers! 東京 🤗 مرحبا ½ aaaaa"


def replay_merges(explanation):
    """Apply each decision as a textbook does, checking that it was the best pair and naming the others."""
    model = explanation.tokenizer.config["model"]
    ranks = {tuple(m.split(" ") if isinstance(m, str) else m): i for i, m in enumerate(model["merges"])}
    symbols, cut = explanation.symbols, len(model.get("continuing_subword_prefix") or "")
    for merge in explanation.decisions:
        pairs = sorted((ranks[p], i, *p) for i, p in enumerate(itertools.pairwise(symbols)) if p in ranks)
        named = [(c.rank, c.left, c.right) for c in (merge, *merge.rivals)]
        assert named == [(rank, left, right) for rank, _, left, right in pairs]
        symbols[pairs[0][1] : pairs[0][1] + 2] = [merge.left + merge.right[cut:]]
    assert not any(pair in ranks for pair in itertools.pairwise(symbols))
    return symbols


def assert_decisions_lead_to_tokens(explanation):
    model, word, decisions = explanation.tokenizer.model, explanation.word, explanation.decisions
    if model.type == "BPE":
        assert replay_merges(explanation) == explanation.tokens
    elif model.type == "Unigram":
        assert "".join(edge.token for edge in decisions) == word
        if all(edge.id not in (None, model.unk_id) for edge in decisions):
            assert [edge.id for edge in decisions] == explanation.ids
        assert all(path.score <= explanation.best.score + 1e-9 for path in explanation.runners_up())
    else:
        assert all(attempt.id == model.vocab.get(attempt.token) for attempt in decisions)
        complete = decisions and decisions[-1].id is not None
        found = [attempt.id for attempt in decisions if attempt.id is not None]
        assert explanation.ids == (found if complete else [model.unknown_id])
    assert_summary_has_the_counts(explanation)


def assert_summary_has_the_counts(explanation):
    """Check the numbers in the summary. Only a word that is taken whole or is unknown needs none."""
    model, count = explanation.tokenizer.model, len(explanation.ids)
    stated = {noun: int(n) for n, noun in re.findall(r"(\d+) (merge|token)", explanation.summary)}
    if stated or count != 1:
        merges = {"merge": len(explanation.decisions)} if model.type == "BPE" else {}
        assert stated == {"token": count, **merges}
    else:
        assert re.search("vocabulary|unknown", explanation.summary)
    assert all(note.endswith(".") for note in explanation.notes)


def assert_html_has_the_explanation(explanation):
    [data] = re.findall(r'JSON\.parse\((".*")\)\);$', explanation._repr_html_(), re.MULTILINE)
    payload = json.loads(json.loads(data))
    assert (payload["summary"], payload["notes"]) == (explanation.summary, explanation.notes)
    assert payload["model"] == explanation.tokenizer.model.type and payload["parts"]


@pytest.mark.slow
@examples(400)
@given(generated.models, generated.texts, generated.texts)
def test_a_word_ends_in_the_tokens_of_the_librarys_model(model, text, more):
    tok, library = load_both({"model": model})
    for word in filter(None, (text, (text + more) * 3)):
        expected = attempt(lambda word=word: library.model.tokenize(word))
        if expected is None:
            with pytest.raises(tokviz.TokvizError):
                tok.explain(word)
            continue
        explanation = tok.explain(word)
        assert list(zip(explanation.tokens, explanation.ids, strict=True)) == [
            (t.value, t.id) for t in expected
        ]
        assert_decisions_lead_to_tokens(explanation)
        assert_html_has_the_explanation(explanation)


@examples(200)
@given(generated.configs, generated.texts)
def test_the_words_of_a_trace_end_in_the_librarys_ids(config, text):
    config = {**config, "truncation": None, "padding": None, "post_processor": None}
    tok, library = load_both(config)
    expected = attempt(lambda: library.encode(text))
    assume(expected is not None)
    trace = tok.trace(text)
    assert [id for word in trace.words for id in tok.explain(word).ids] == expected.ids
    for token in next(step for step in trace.steps if step.stage == "model").pieces:
        of_word = [
            id for id, word in zip(expected.ids, expected.word_ids, strict=True) if word == token.word_id
        ]
        assert tok.explain(token).ids == of_word


@pytest.mark.hub
@pytest.mark.parametrize("name", ["gpt2", "bert-base-uncased", "t5-small"])
def test_real_tokenizers(name):
    tok, library = tokviz.load(hub_file(name)), tokenizers.Tokenizer.from_file(str(hub_file(name)))
    explanations = [tok.explain(word) for word in tok.trace(TEXT).words]
    expected = library.encode(TEXT, add_special_tokens=False)
    assert [token for explanation in explanations for token in explanation.tokens] == expected.tokens
    for explanation in explanations:
        assert_decisions_lead_to_tokens(explanation)


@pytest.mark.reference_env
def test_format_2_writes_a_word_in_bytes_first():
    [answer] = ask_tokenizers_1(
        [((ROOT / "sample_configs/byte-bpe.json").read_text(), [(TEXT, None, False)])]
    )
    tok = tokviz.load(answer["saved"].encode())
    words = tok.trace(TEXT).words
    assert [id for word in words for id in tok.explain(word).ids] == answer["results"][0]["ids"]
    assert tok.explain(" café").ids == tok.explain("ĠcafÃ©").ids


def test_a_token_of_a_pair_or_of_pre_split_words_finds_its_word():
    tok = tokviz.load("wordpiece")
    trace = tok.trace(["a", "don't unbelievable"], ["tokenizers"])
    tokens = next(step for step in trace.steps if step.stage == "post_processor").pieces
    words = [word for word, _ in itertools.groupby(tok.explain(token).word for token in tokens)]
    assert words == ["[CLS]", "a", "don", "'", "t", "unbelievable", "[SEP]", "tokenizers", "[SEP]"]
    assert "post-processor" in tok.explain(tokens[0]).summary


def test_merges_of_a_long_word_come_in_rank_order_and_not_word_by_word():
    tok = bpe([*"abcd ", "ab", "cd"], [["c", "d"], ["a", "b"]])
    explanation = tok.explain("ab cd " * 2000)
    assert [merge.token for merge in explanation.decisions] == ["cd"] * 2000 + ["ab"] * 2000
    assert [(merge.token, merge.place) for merge in explanation.excerpt(4, 7).merges] == [
        ("cd", 3),
        ("ab", 0),
    ]


@pytest.mark.parametrize(
    ("options", "word", "said"),
    [
        ({"byte_fallback": True}, "az", '"z"; byte fallback'),
        ({"unk_token": "?", "fuse_unk": True}, "ayy", "fuse_unk joins"),
        ({}, "ayb", '"y"; with no unknown token, each is dropped'),
        ({"ignore_merges": True}, "ba", "Merges alone would give b + a"),
        ({"ignore_merges": True}, "bab", "the merges run"),
    ],
)
def test_bpe_says_where_an_option_acted(options, word, said):
    tok = bpe(["a", "b", "ab", "ba", "?", "<0x7A>"], [["a", "b"]], **options)
    assert said in " ".join(tok.explain(word).notes)
    assert not tok.explain("a").notes


def test_wordpiece_lists_failed_prefixes_and_says_why_a_word_is_unknown():
    model = {"type": "WordPiece", "vocab": {"?": 0, "un": 1, "##do": 2}, "unk_token": "?"}
    tok = build(model | {"continuing_subword_prefix": "##", "max_input_chars_per_word": 5})
    assert [(a.token, a.id) for a in tok.explain("undo").decisions] == [
        *[("undo", None), ("und", None), ("un", 1), ("##do", 2)]
    ]
    assert 'Not even "##x"' in tok.explain("undox").summary
    assert "max_input_chars_per_word is 5" in tok.explain("undodo").summary


def test_unigram_probabilities_are_shares_of_all_paths():
    scores = {"a": -1.0, "b": -2.5, "ab": -3.0, "ba": -2.0, "aba": -5.25, "bab": -4.125}
    tok, word = build({"type": "Unigram", "vocab": [list(entry) for entry in scores.items()]}), "ababab"

    def cuts(rest):
        heads = [head for head in scores if rest.startswith(head)]
        return [(head, *tail) for head in heads for tail in cuts(rest[len(head) :])] if rest else [()]

    weights = {path: math.exp(sum(map(scores.get, path))) for path in cuts(word)}
    explanation = tok.explain(word)
    paths = [explanation.best, *explanation.runners_up(100)]
    total = sum(weights.values())
    assert {tuple(p.tokens): p.probability for p in paths} == pytest.approx(
        {p: w / total for p, w in weights.items()}
    )
    assert [p.score for p in paths] == sorted((p.score for p in paths), reverse=True)
    assert explanation.lattice.path_count == len(weights) == len(paths)


def test_wordlevel_offers_the_nearest_entries_on_a_miss():
    tok = build({"type": "WordLevel", "vocab": {"?": 0, "CAT": 1, "cart": 2, "dog": 3}, "unk_token": "?"})
    assert [(entry.token, entry.distance) for entry in tok.explain("cat").nearest] == [
        ("CAT", 3),
        ("cart", 1),
    ]
    assert not tok.explain("dog").nearest


@pytest.mark.parametrize("name", ["byte-bpe", "wordpiece", "unigram", "wordlevel-stories"])
def test_empty_and_wrong_input(name):
    tok = tokviz.load(name)
    assert (tok.explain("").tokens, list(tok.explain("").decisions)) == ([], [])
    assert_html_has_the_explanation(tok.explain(""))
    for wrong in (7, None, "\ud800", tok.trace("the").steps[-1].pieces[0]):
        with pytest.raises(tokviz.TokvizError):
            tok.explain(wrong)


@pytest.mark.parametrize(
    "name", ["byte-bpe", "sentencepiece-bpe", "wordpiece", "unigram", "wordlevel-stories"]
)
def test_a_huge_word_has_a_bounded_view(name):
    tok = tokviz.load(name)
    if name == "wordpiece":
        tok = tok.edit("model.max_input_chars_per_word", 10**6)
    assert len(Explanation.of(tok, "unbelievable" * 900)._repr_html_()) < 250_000
