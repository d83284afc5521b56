"""Generated pipelines, crossed with generated text, give exactly what the library gives."""

import json

import pytest
import tokenizers
from hypothesis import assume, given
from hypothesis import strategies as st

import tokviz
from tests.support import generated
from tests.support.generated import load_both
from tests.support.reference import (
    ask_tokenizers_1,
    assert_same_as_tokenizers_1,
    assert_same_decoding,
    assert_same_encoding,
    assert_same_steps,
    attempt,
)
from tests.support.tiers import examples

texts = generated.texts
inputs = st.tuples(texts, st.none() | texts, st.booleans())
split_inputs = st.tuples(st.lists(texts, max_size=3), st.none() | st.lists(texts, max_size=2), st.booleans())


@examples(500)
@given(
    generated.configs, st.lists(inputs | split_inputs, min_size=4, max_size=4), st.lists(st.integers(0, 400))
)
def test_every_field_and_decode(config, cases, ids):
    tok, library = load_both(config)
    for case in cases:
        assert_same_encoding(tok, library, *case)
    assert_same_decoding(tok, library, ids)


@examples(166)
@given(generated.models, st.lists(texts | st.sampled_from(["a" * 31, "ab" * 15]), min_size=8, max_size=12))
def test_one_long_word(model, parts):
    assert_same_encoding(*load_both({"model": model}), "".join(parts) * 2)


@pytest.mark.parametrize("merges", [[], [["a", "<0x0A>"]], [["<0x0A>", "b"]], [["<0x0A>", "<0x0A>"]]])
@pytest.mark.parametrize("byte_count", [128, 256])
def test_a_long_word_with_byte_fallback(merges, byte_count):
    merges = [*merges, ["a", "b"]]
    tokens = ["?", "a", "b", *(f"<0x{byte:02X}>" for byte in range(byte_count)), *map("".join, merges)]
    vocab = {token: id for id, token in enumerate(tokens)}
    model = {"type": "BPE", "vocab": vocab, "merges": merges, "byte_fallback": True, "unk_token": "?"}
    data = json.dumps({"model": model}).encode()
    assert_same_encoding(tokviz.load(data), tokenizers.Tokenizer.from_buffer(data), "aba\nbé\n\néab" * 10)


@examples(250)
@given(generated.configs, texts)
def test_each_step(config, text):
    tok, library = load_both(config)
    assume(attempt(lambda: library.encode(text)) is not None)
    assert_same_steps(tok, text)


@pytest.mark.reference_env
def test_format_2():
    jobs = []

    @examples(1000)
    @given(generated.configs, st.lists(inputs, min_size=4, max_size=4))
    def collect(config, cases):
        jobs.append((json.dumps(config), cases))

    collect()
    accepted = [
        (answer, cases) for answer, (_, cases) in zip(ask_tokenizers_1(jobs), jobs, strict=True) if answer
    ]
    assert len(accepted) > len(jobs) // 4
    for answer, cases in accepted:
        tok = tokviz.load(answer["saved"].encode())
        assert_same_as_tokenizers_1(tok, cases, answer["results"])


@pytest.mark.reference_env
def test_format_2_replaces_in_a_text_that_an_earlier_step_emptied():
    strip = {"type": "Strip", "strip_left": True, "strip_right": True}
    steps = [strip, {"type": "Replace", "pattern": {"Regex": "^"}, "content": "a"}]
    model = {"type": "WordLevel", "vocab": {"?": 0, "a": 1}, "unk_token": "?"}
    source = json.dumps({"normalizer": {"type": "Sequence", "normalizers": steps}, "model": model})
    cases = [(" ", None, True), ("", None, True)]
    [answer] = ask_tokenizers_1([(source, cases)])
    assert_same_as_tokenizers_1(tokviz.load(answer["saved"].encode()), cases, answer["results"])
