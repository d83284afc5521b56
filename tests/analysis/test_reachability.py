import itertools
import json
import math
import random
from dataclasses import replace

import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.support import generated, hub_file
from tests.support.reference import attempt
from tests.support.sweeps import charsmap
from tests.support.tiers import examples
from tokviz.analysis.reachability.proofs import Prover
from tokviz.analysis.reachability.search import reach, unreachable_tokens
from tokviz.analysis.reachability.split_scores import may_lose_to_parts
from tokviz.engine.token_forms import TokenMeaning

LOWERCASE = {"type": "Lowercase"}
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False}
METASPACE = {"type": "Metaspace", "replacement": "▁"}


def bpe(tokens, merges=(), **options):
    vocab = {token: id for id, token in enumerate(["<unk>", *tokens])}
    return {
        "type": "BPE",
        "vocab": vocab,
        "merges": [list(m) for m in merges],
        "unk_token": "<unk>",
        **options,
    }


def words(*tokens):
    return {
        "type": "WordLevel",
        "vocab": {t: id for id, t in enumerate(["<unk>", *tokens])},
        "unk_token": "<unk>",
    }


def unigram(*pieces):
    return {"type": "Unigram", "unk_id": 0, "vocab": [["<unk>", 0], *map(list, pieces)]}


def library_of(tok):
    return tokenizers.Tokenizer.from_str(tok.to_json())


@pytest.mark.parametrize(
    ("config", "token", "stage"),
    [
        ({"normalizer": LOWERCASE, "model": words("a", "A")}, "A", "normalizer"),
        ({"pre_tokenizer": {"type": "Whitespace"}, "model": words("a", "a-b")}, "a-b", "pre_tokenizer"),
        ({"pre_tokenizer": BYTE_LEVEL, "model": words("Ġa", "aĠ")}, "aĠ", "pre_tokenizer"),
        ({"pre_tokenizer": BYTE_LEVEL, "model": bpe(["a", "ÿ"])}, "ÿ", "input"),
        ({"pre_tokenizer": METASPACE, "model": words("▁a", "▁a▁b")}, "▁a▁b", "pre_tokenizer"),
        ({"model": bpe(["a", "b", "ab"])}, "ab", "model"),
        ({"model": bpe([*"abc", "ab", "bc", "abc"], ["ab", "bc", ("a", "bc")])}, "abc", "model"),
        ({"model": unigram(("a", -1), ("b", -1), ("ab", -3))}, "ab", "model"),
    ],
)
def test_an_unreachable_token_names_the_responsible_stage(config, token, stage):
    found = unreachable_tokens(tokviz.Tokenizer(config))
    assert [(each.token, each.stage) for each in found] == [(token, stage)]


@pytest.mark.parametrize(
    ("config", "token"),
    [
        ({"model": bpe(["a", "b", "ab"], ignore_merges=True)}, "ab"),
        ({"pre_tokenizer": METASPACE, "model": bpe(["▁", "a", "x", "▁a"], ["▁a"])}, "a"),
        ({"pre_tokenizer": BYTE_LEVEL, "model": bpe(["ä", "¸", "ä¸"], ["ä¸"])}, "ä¸"),
        ({"model": bpe(["<0xC3>", "<0x80>"], byte_fallback=True)}, "<0xC3>"),
        ({"model": bpe(["a", "a</w>"], end_of_word_suffix="</w>")}, "a"),
    ],
)
def test_a_token_that_needs_a_context_gets_a_text_that_the_library_confirms(config, token):
    tok = tokviz.Tokenizer(config)
    found = reach(tok, tok.token_to_id(token))
    assert found.verdict == "reached"
    assert token in library_of(tok).encode(found.text).tokens


def test_a_capital_that_a_later_step_can_make_is_not_called_unreachable():
    steps = {"type": "Sequence", "normalizers": [LOWERCASE, {"type": "NFKC"}]}
    tok = tokviz.Tokenizer({"normalizer": steps, "model": words("H")})
    assert library_of(tok).encode("ℌ").tokens == ["H"]
    assert reach(tok, 1).verdict == "none found"
    assert unreachable_tokens(tok) == ()


@pytest.mark.hub
def test_berts_unused_tokens_are_split_by_its_pre_tokenizer():
    tok = tokviz.load(hub_file("bert-base-uncased"))
    assert reach(tok, tok.token_to_id("[unused0]")).stage == "pre_tokenizer"
    assert reach(tok, tok.token_to_id("##!")).stage == "pre_tokenizer"
    assert reach(tok, tok.token_to_id("##中")).stage == "normalizer"
    assert "##ing" in library_of(tok).encode(reach(tok, tok.token_to_id("##ing")).text).tokens


def test_progress_counts_up_to_the_size_of_the_vocabulary():
    tok, calls = tokviz.load("unigram"), []
    unreachable_tokens(tok, progress=lambda done, total: calls.append((done, total)))
    assert calls[-1] == (tok.vocab_size, tok.vocab_size)


@examples(60)
@given(generated.configs)
def test_proofs_made_together_equal_those_made_one_by_one(config):
    if tok := attempt(lambda: tokviz.Tokenizer(config)):
        ids, alone = sorted(tok.model.vocabulary.tokens), Prover(tok)
        assert Prover(tok).find_all(ids) == {
            id: proof for each in ids for id, proof in alone.find_all([each]).items()
        }


def test_a_token_that_makes_a_step_fail_does_not_hide_the_proofs_of_the_others():
    table = {"type": "Precompiled", "precompiled_charsmap": charsmap({b"A": "a", b"b": "x" * 100_000})}
    tok = tokviz.Tokenizer({"normalizer": table, "model": words("a", "A", "b")})
    with pytest.raises(tokviz.TokvizError, match="replaces one character"):
        tok.encode("b")
    assert [each.token for each in unreachable_tokens(tok)] == ["A"]


def test_a_text_that_the_model_fails_on_does_not_hide_the_other_texts():
    model = {"type": "Unigram", "unk_id": None, "vocab": [["▁", -1], ["▁a", -1], ["a", -1], ["x", -1]]}
    tok = tokviz.Tokenizer({"pre_tokenizer": METASPACE, "model": model})
    assert attempt(lambda: library_of(tok).encode("qa")) is None
    assert "a" in library_of(tok).encode(reach(tok, 2).text).tokens


def best_split(text, scores):
    """Return the best score of two or more tokens that make up the text, by trying every split."""
    rests = (
        scores[text[:n]] + max(scores.get(text[n:], -math.inf), best_split(text[n:], scores))
        for n in range(1, len(text))
        if text[:n] in scores
    )
    return max(rests, default=-math.inf)


@examples(300)
@given(st.dictionaries(st.text("ab\0😀", max_size=5), st.integers(-9, 3), max_size=30))
def test_the_tokens_that_may_lose_to_their_parts_are_those_that_trying_every_split_finds(scores):
    expected = [not token or best_split(token, scores) >= score for token, score in scores.items()]
    assert may_lose_to_parts(list(scores.items())).tolist() == expected


def test_a_large_unigram_vocabulary_gets_the_proofs_that_each_token_gets_alone():
    generator = random.Random(0)
    tokens = ["".join(generator.choices("abcde", k=generator.randint(1, 6))) for _ in range(2_500)]
    entries = [(token, generator.uniform(-12, -2)) for token in tokens]  # some tokens are listed twice
    extreme = [("", -1), ("a" * 40, -900), ("x", 1e308), ("xx", 1e308), ("y", -1e308), ("yy", -1e308)]
    prover = Prover(tokviz.Tokenizer({"model": unigram(*entries, *extreme)}))
    ids = range(len(prover.model.vocab))
    alone = {id: proof for each in ids for id, proof in prover.find_all([each]).items()}
    assert prover.find_all(ids) == alone
    assert sum("score higher" in proof.reason for proof in alone.values()) > 100


@pytest.mark.parametrize("name", ["wordpiece", "byte-bpe", "sentencepiece-bpe", "unigram", "gguf", "tekken"])
def test_tokens_read_together_equal_those_read_one_by_one(name):
    tok = tokviz.load(name)
    tokens = [*tok.model.vocabulary.ids, *tok.added.ids]
    for spelling in (tok.spelling, replace(tok.spelling, prefix="t", suffix="e")):
        texts, meanings = spelling.read_all(tokens)
        plain = [TokenMeaning(text.encode(errors="surrogateescape")) for text in texts]
        expected = list(map(spelling.read, tokens))
        assert [meanings.get(n, each) for n, each in enumerate(plain)] == expected
        assert [each.data for each in plain] == [each.data for each in expected]


def test_an_id_without_a_token_is_refused():
    with pytest.raises(tokviz.TokvizError, match="No token has the id 9"):
        reach(tokviz.Tokenizer({"model": words("a")}), 9)


@examples(60)
@given(generated.configs)
def test_the_library_never_gives_a_token_that_is_called_unreachable(config):
    config = {**config, "truncation": None, "padding": None, "post_processor": None}
    library = attempt(lambda: tokenizers.Tokenizer.from_str(json.dumps(config)))
    if library is None:
        return
    tok = tokviz.Tokenizer(config)
    barred = {each.id: each for each in unreachable_tokens(tok)}
    own = [tok.spelling.read(each.token).data.decode(errors="ignore") for each in barred.values()]
    pairs = map("".join, itertools.product(sorted(set(generated.FRAGMENTS))[::2], repeat=2))
    for text in [*generated.FRAGMENTS, *pairs, *(f"{c}{text}{c}" for text in own for c in ("", "a", " "))]:
        ids = attempt(lambda text=text: library.encode(text).ids) or []
        assert not [barred[id] for id in ids if id in barred], text
