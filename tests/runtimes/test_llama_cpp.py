"""Opening GGUF files. test_llama_cpp_reference.py compares the results with llama.cpp itself."""

import contextlib
import json
import random
import tracemalloc

import pytest

import tokviz
from tests.support import DATA, ROOT
from tests.support.llama_cpp import SMALL_VOCABULARIES, byte_bpe, write_gguf
from tokviz.analysis.reachability.proofs import Prover
from tokviz.errors import PatternNeededError, TokvizError
from tokviz.views.vocabulary.terminal import card_lines

SAMPLE = ROOT / "sample_configs" / "gguf.gguf"
RECORDED = json.loads((DATA / "llama-cpp-9222.json").read_bytes())
TEXT = "It's a tést 1234 東 <s>"


@pytest.fixture
def load(tmp_path):
    def write_and_load(vocabulary=SMALL_VOCABULARIES["gpt2"], metadata=None, pattern=None, **changes):
        return tokviz.load(write_gguf(tmp_path / "m.gguf", metadata, **vocabulary | changes), pattern=pattern)

    return write_and_load


@pytest.mark.parametrize("name", ["sample", *SMALL_VOCABULARIES])
def test_ids_and_decoding_are_those_recorded_from_llama_cpp(name, load):
    tok = tokviz.load("gguf") if name == "sample" else load(SMALL_VOCABULARIES[name])
    assert tok.runtime == "llama.cpp"
    for text, (ids, decoded) in zip(RECORDED["texts"], RECORDED[name], strict=True):
        assert (tok.encode(text).ids, tok.decode(ids)) == (ids, decoded)


def test_offsets_and_word_ids_point_at_the_text(load):
    encoding = load(SMALL_VOCABULARIES["bert"]).encode("A  Tésts!")
    assert encoding.tokens == ["<s>", "▁a", "▁test", "s", "▁!", "</s>"]
    assert encoding.offsets[1:-1] == [(0, 1), (3, 7), (7, 8), (8, 9)]
    assert encoding.word_ids == [None, 0, 1, 1, 2, None]
    for name in ("gemma4", "llama"):
        encoding = load(SMALL_VOCABULARIES[name]).encode(" a test")
        assert (encoding.offsets[-1], encoding.word_ids[-1]) == ((2, 7), 1)


@pytest.mark.parametrize("name", SMALL_VOCABULARIES)
def test_every_analysis_and_view_works(name, load):
    tok = load(SMALL_VOCABULARIES[name])
    trace, ids = tok.trace(TEXT), tok.encode(TEXT).ids
    results = [
        trace,
        *map(tok.explain, trace.words),
        tokviz.why_not_one_token(tok, "test"),
        tokviz.compare(tok, "wordpiece", TEXT),
        tokviz.diagnose(tok, TEXT, ids[1:]),
        tokviz.diff(tok, tok.edit("post_processor", None)),
        tokviz.vocabulary(tok).card(tok.token_to_id("st")),
    ]
    assert all("tokviz" in result._repr_html_() for result in results)
    assert any(line.startswith("stored") for line in card_lines(results[-1]))
    with pytest.warns(UserWarning, match="llama.cpp"):
        saved = tokviz.load(tok.to_json().encode())
    assert (saved.encode(TEXT).ids, saved.decode(ids)) == (ids, tok.decode(ids))


@pytest.mark.parametrize(("name", "token"), [("gemma4", "\n\n"), ("gemma4", "▁test"), ("llama", "▁test")])
def test_a_token_that_a_text_gives_is_not_called_unreachable(name, token, load):
    tok = load(SMALL_VOCABULARIES[name])
    assert token in tok.encode("a test\n\n").tokens
    assert Prover(tok).find_all([tok.token_to_id(token)]) == {}


def test_a_dropped_character_is_explained_and_keeps_its_neighbours_apart(load):
    tok = load(pre="gpt-2", tokens=["a", "b", "ab"], token_type=None, merges=["a b"])
    explanation = tok.explain("axb")
    assert explanation.tokens == ["a", "b"]
    assert explanation.summary == "3 starting symbols and 0 merges give 2 tokens."
    assert explanation.notes == [
        'Not in the vocabulary: "x"; after merging, each byte with no token is dropped.'
    ]
    assert "2147483" not in explanation._repr_html_()


def test_the_model_info_has_roles_templates_stop_ids_and_rows(load):
    vocabulary = byte_bpe([("a", "b")])
    templates = {"tokenizer.chat_template": "plain", "tokenizer.chat_template.tool_use": "with tools"}
    info = load(vocabulary, templates, eos_token_id=5, padding_token_id=257).info
    assert info.roles == {"eos_token": vocabulary["tokens"][5], "pad_token": "<|endoftext|>"}
    assert info.chat_templates == {"default": "plain", "tool_use": "with tools"}
    assert (info.stop_ids, info.embedding_rows) == ((5, 257), 258)


def test_a_missing_pre_tokenizer_gets_the_default_and_a_notice(load):
    tok = load(pre=None)
    assert 'llama.cpp uses its "default" one' in tok.notices[0]
    assert [word.text for word in tok.trace("It's").words] == ["It", "'", "s"]


def test_an_unknown_pre_tokenizer_needs_a_name_or_a_regex(load):
    with pytest.raises(PatternNeededError, match='names the pre-tokenizer "next-year"') as raised:
        load(pre="next-year")
    assert "llama-bpe" in raised.value.choices
    with pytest.raises(PatternNeededError, match='Did you mean "qwen2"'):
        load(pre="next-year", pattern="qwen-2")
    for pattern, words in (("llama-bpe", ["123", "4"]), (r"\d\d", ["12", "34"])):
        tok = load(pre="next-year", pattern=pattern)
        assert [word.text for word in tok.trace("1234").words] == words
        assert 'The file names "next-year"' in tok.notices[0]


def test_an_eos_that_llama_tokenize_leaves_out_gets_a_notice(load):
    assert "llama-tokenize then adds neither" in load(SMALL_VOCABULARIES["t5"]).notices[0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model": "rwkv"}, 'the type "rwkv", which tokviz cannot run'),
        ({"model": None}, "without a tokenizer. Adapters"),
        ({"model": None, "metadata": {"split.no": 1}}, "later part of a split model"),
        ({"model": "bert", "pattern": "qwen2"}, "no choice of pre-tokenizer"),
        ({"tokens": None}, "tokens is missing"),
        ({"tokens": [1, 2]}, "each item is a text"),
        ({"tokens": ["a", "a"]}, '"a" is listed twice'),
        ({"tokens": [b"a", b"\xff"]}, "Item 1 of tokenizer.ggml.tokens in m.gguf is not UTF-8"),
        ({"token_type": [1]}, "token_type has 1 items"),
        ({"merges": None}, "merges is missing"),
        ({"add_bos_token": "yes"}, "should be one true or false value"),
        ({"pre": "glm4", "add_bos_token": True}, "needs its BOS token"),
        ({"metadata": {"general.name": "phi3"}}, 'needs the token "<unk>"'),
    ],
)
def test_a_file_that_cannot_run_is_refused_with_the_cause(changes, message, load):
    with pytest.raises(TokvizError, match=message):
        load(**changes)


@pytest.mark.parametrize("name", SMALL_VOCABULARIES)
def test_a_changed_byte_never_gives_another_exception(name, tmp_path):
    original = write_gguf(tmp_path / "m.gguf", **SMALL_VOCABULARIES[name]).read_bytes()
    rng, opened = random.Random(0), 0
    for _ in range(60):
        data = bytearray(original)
        data[rng.randrange(8, len(data))] = rng.choice([0, 1, 32, 127, 255, rng.randrange(256)])
        with contextlib.suppress(TokvizError):
            tokviz.load(bytes(data)).trace(TEXT)
            opened += 1
    assert 0 < opened < 60


def test_a_second_opinion_needs_llama_tokenize_and_the_unedited_file(load, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    opinion = tokviz.second_opinion(load(), "a")
    assert opinion.summary == "llama.cpp is not installed."
    assert "pip" not in opinion.message
    with pytest.raises(TokvizError, match="reads only GGUF files"):
        tokviz.second_opinion(load().edit("decoder", None), "a")


def test_the_weights_of_a_huge_model_are_never_read(tmp_path):
    path = tmp_path / "huge.gguf"
    with path.open("wb") as file:
        file.write(SAMPLE.read_bytes())
        file.truncate(40 * 10**9)
    tracemalloc.start()
    tok = tokviz.load(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert tok.vocab_size == 5005
    assert peak < 50 * 10**6
