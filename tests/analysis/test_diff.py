"""Two tokenizers: their settings by meaning, the component responsible, and a text that tells them apart."""

import json

import pytest
import tokenizers

import tokviz
from tests.support import hub_file, outside_file
from tests.support.reference import ask_tokenizers_1
from tokviz.formats.json.paths import parse_path, value_at


def library_ids(tok, text):
    return tokenizers.Tokenizer.from_str(tok.to_json()).encode(text).ids


def resaved(path):
    [answer] = ask_tokenizers_1([(path.read_text(), [])])
    return tokviz.load(answer["saved"].encode())


def assert_told_apart(a, b):
    text = tokviz.diff(a, b).counterexample
    assert text and library_ids(a, text) != library_ids(b, text)
    return text


@pytest.mark.hub
@pytest.mark.outside_data
@pytest.mark.parametrize(
    "name",
    ["gpt2", "bert-base-uncased", "roberta-base", "t5-small", "SmolLM2-135M-Instruct", "all-MiniLM-L6-v2"]
    + [f"tokenizers/{name}.json" for name in ("phi3", "falcon", "clip", "bora", "nmt", "split-bytelevel")],
)
def test_a_file_and_its_resave_have_the_same_settings(name):
    path = outside_file(name) if "/" in name else hub_file(name)
    assert tokviz.diff(path, resaved(path)).config == []


@pytest.mark.hub
def test_old_and_new_spellings_have_the_same_settings():
    path = hub_file("t5-small")
    saved = tokenizers.Tokenizer.from_file(str(path)).to_str()
    assert json.loads(saved) != json.loads(path.read_text())
    assert tokviz.diff(path, saved.encode()).config == []


@pytest.mark.hub
def test_other_ids_from_another_library_version_are_called_that():
    path = hub_file("bert-base-uncased")
    found = tokviz.diff(path, resaved(path), "a\u061db")
    assert found.blame.library_version
    assert found.blame.aspect == "ids"
    text = tokviz.diff(found.a, found.b).counterexample
    [answer] = ask_tokenizers_1([(path.read_text(), [(text, None, True)])])
    assert answer["results"][0]["ids"] != library_ids(found.a, text)


@pytest.mark.outside_data
def test_another_decoding_from_another_library_version_is_called_that():
    path = outside_file("tokenizers/latex.json")
    blame = tokviz.diff(path, resaved(path), r"\frac { a } { b }").blame
    assert (blame.aspect, blame.library_version) == ("decoded text", True)


@pytest.mark.parametrize(
    ("sample", "path", "value", "text", "stage"),
    [
        ("wordpiece", "normalizer.handle_chinese_chars", False, "東京", "normalizer"),
        ("byte-bpe", "pre_tokenizer.add_prefix_space", True, "the cat", "pre_tokenizer"),
        ("sentencepiece-bpe", "model.byte_fallback", False, "東", "model"),
        ("wordpiece", "post_processor", None, "cat", "post_processor"),
    ],
)
def test_the_one_setting_that_matters_is_named_among_others(sample, path, value, text, stage):
    a = tokviz.load(sample)
    b = a.edit("decoder", None).edit("added_tokens[0].lstrip", True).edit(path, value)
    blame = tokviz.diff(a, b, text).blame
    assert (blame.stages, blame.setting.path, blame.library_version) == ((stage,), path, False)
    assert blame.swapped.encode(text).ids == library_ids(b, text) != library_ids(a, text)


def test_components_that_only_act_together_are_named_together():
    a, b = tokviz.load("wordpiece"), tokviz.load("byte-bpe")
    blame = tokviz.diff(a, b, "Hello world").blame
    assert blame.stages == ("normalizer", "pre_tokenizer", "model", "post_processor")
    assert blame.swapped.encode("Hello world").ids == library_ids(b, "Hello world")


@pytest.mark.hub
@pytest.mark.parametrize("rank", [0, 7, 100, 130, 3000, 20_000, 49_999])
def test_one_missing_merge_is_found(rank):
    a = tokviz.load(hub_file("gpt2"))
    b = a.edit(f"model.merges[{rank}]", None)
    assert len(assert_told_apart(a, b)) <= 16
    assert [difference.path for difference in tokviz.diff(a, b).config] == ["model.merges"]


def test_two_rival_merges_in_another_order_are_found():
    vocab = {token: id for id, token in enumerate(["x", "y", "z", "xy", "yz"])}
    a = tokviz.load(json.dumps({"model": {"vocab": vocab, "merges": ["x y", "y z"]}}).encode())
    assert assert_told_apart(a, a.edit("model.merges", ["y z", "x y"])) == "xyz"


@pytest.mark.hub
@pytest.mark.parametrize(
    ("name", "path"),
    [
        *(("roberta-base", f"added_tokens[4].{flag}") for flag in ("lstrip", "rstrip", "single_word")),
        ("bert-base-uncased", "added_tokens[4].normalized"),
        *(
            ("bert-base-uncased", f"normalizer.{name}")
            for name in ("clean_text", "handle_chinese_chars", "lowercase")
        ),
        ("bert-base-multilingual-cased", "normalizer.strip_accents"),
    ],
)
def test_one_flipped_flag_is_found(name, path):
    a = tokviz.load(hub_file(name))
    b = a.edit(path, not value_at(a.config, parse_path(path)))
    assert len(assert_told_apart(a, b)) <= 8


@pytest.mark.hub
def test_a_flag_that_only_acts_in_decoding_is_found():
    a = tokviz.load(hub_file("gpt2"))
    found = tokviz.diff(a, a.edit("added_tokens[0].special", False))
    assert (found.counterexample, found.blame.aspect) == ("<|endoftext|>", "decoded text")


def test_a_flag_that_only_moves_offsets_is_found():
    a = tokviz.load("wordpiece")
    found = tokviz.diff(a, a.edit("added_tokens[4].lstrip", True))
    libraries = (tokenizers.Tokenizer.from_str(tok.to_json()) for tok in (found.a, found.b))
    ours, theirs = (library.encode(found.counterexample) for library in libraries)
    assert (ours.ids == theirs.ids, ours.offsets == theirs.offsets, found.blame.aspect) == (
        True,
        False,
        "offsets",
    )


@pytest.mark.hub
def test_stored_truncation_is_found():
    a = tokviz.load(hub_file("all-MiniLM-L6-v2"))
    assert_told_apart(a, a.edit("truncation", None))


def test_finding_nothing_is_not_called_equality():
    a = tokviz.load("wordpiece")
    found = tokviz.diff(a, a.edit("post_processor.pair[1].Sequence.type_id", 1))
    assert [difference.subject for difference in found.config] == ["template for a pair"]
    assert found.counterexample is None
    assert "does not prove" in found.search.message


@pytest.mark.hub
def test_the_same_tokens_under_other_ids_are_called_that():
    a, b = (tokviz.load(hub_file(name)) for name in ("bert-base-uncased", "bert-base-cased"))
    blame = tokviz.diff(a, b, "a").blame
    assert blame.message.startswith("Both give the same tokens, but with different ids.")
    assert (blame.setting.subject, blame.setting.tokens) == ("tokens with other ids", ("a",))
    assert (blame.setting.a, blame.setting.b) == tuple(f'"a" ({library_ids(t, "a")[1]})' for t in (a, b))


def bpe(tokens, merges):
    vocab = {token: id for id, token in enumerate(tokens.split())}
    return tokviz.Tokenizer({"model": {"type": "BPE", "vocab": vocab, "merges": merges}})


def unigram(**scores):
    return tokviz.Tokenizer({"model": {"type": "Unigram", "vocab": list(map(list, scores.items()))}})


@pytest.mark.parametrize(
    ("a", "b", "tokens"),
    [
        (bpe("x y a b", []), bpe("z y b a", []), ("a", "b")),
        (bpe("x y a b xy ab", ["x y", "a b"]), bpe("x y a b xy ab", []), ("ab",)),
        (unigram(x=-1.0, a=-1.0, b=-1.0, ab=-1.0), unigram(x=-2.0, a=-1.0, b=-1.0, ab=-9.0), ("ab",)),
    ],
    ids=["ids", "merges", "scores"],
)
def test_only_the_entries_that_concern_the_text_are_blamed(a, b, tokens):
    assert library_ids(a, "ab") != library_ids(b, "ab")
    assert tokviz.diff(a, b, "ab").blame.setting.tokens == tokens


def test_the_added_token_in_the_text_is_blamed_not_the_first_that_differs():
    a = tokviz.load("wordpiece")
    b = a.edit("added_tokens", [token | {"single_word": True} for token in a.config["added_tokens"]])
    setting = tokviz.diff(a, b, "a[MASK]").blame.setting
    assert "[MASK]" in setting.tokens and "[PAD]" not in setting.tokens
