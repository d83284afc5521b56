"""The llama.cpp runtime gives the ids and the text of llama.cpp build 9222."""

import base64
import itertools
import json
import random
import subprocess

import numpy as np
import pytest

import tokviz
from tests.support import DATA, ROOT, package_file
from tests.support.llama_cpp import SMALL_VOCABULARIES, LlamaCpp, byte_bpe, write_gguf
from tests.support.sweeps import charsmap
from tokviz.engine.dialects.llama_cpp.unicode import char_map, members
from tokviz.runtimes.readers.llama_cpp.pre_tokenizers import PRE_TOKENIZERS

pytestmark = pytest.mark.outside_data

WITH_CASES = [
    *("bert-bge", "command-r", "deepseek-coder", "deepseek-llm", "falcon", "gemma-4", "gpt-2", "llama-bpe"),
    *("llama-spm", "mpt", "phi-3", "qwen2", "qwen35", "refact", "starcoder"),
]
WITHOUT_CASES = ["aquila", "baichuan", "gpt-neox", "nomic-bert-moe"]
SEPARATOR = "\n__ggml_vocab_test__\n"
CHARSMAP = base64.b64decode(charsmap({"e\u0301".encode(): "é", b"x": " a", "…".encode(): "", b"t": "s"}))
CHARS = (
    "aestdlmrvBSTZ019 \t\n\r\v\x00\x1c\x7f'.,!?~`$+^|/(<_-\x85\xa0\u3000\u2028éÉǅʰ\u0301\u093e²٣Ⅷ"
    "…。，€😀\u200d"
    "\ufffd\ue000\u0378東\ufaff\U0002ebf0あ한ก▁İﬁ\U00040000"
)
FRAGMENTS = [
    *CHARS,
    *(
        "'s",
        "'LL",
        "'re",
        " 've",
        " ' ",
        "  ",
        "    ",
        " " * 9,
        "\n\n",
        "\r\n",
        " \n ",
        "1234567",
        "12",
        " ?",
    ),
    *("Hello", " world", "HTTPServer", " the", "naïve", "Привет", "<sentinel:12>", "IMGIMGABZ", "<|", "🇸🇪"),
    *[" "] * 8,
]


def generated_texts(count, extra=()):
    rng = random.Random(0)
    choices = [FRAGMENTS] * 5 + [extra] * bool(extra)
    return ["".join(rng.choice(rng.choice(choices)) for _ in range(rng.randrange(16))) for _ in range(count)]


def assert_same(path, count, reference=None):
    """Compare ids and decoding on generated texts with added tokens, and decoding on random ids."""
    ours, theirs, rng = tokviz.load(path), reference or LlamaCpp(path), random.Random(0)
    splitting = ours.edit("tokviz.split_special_tokens", True)
    added = list(ours.added.ids)
    for number, text in enumerate(generated_texts(count, added[:30] + added[-10:])):
        ids = ours.encode(text).ids
        assert ids == theirs.encode(text), text
        if number % 4 == 0:
            assert splitting.encode(text, add_special_tokens=False).ids == theirs.encode(
                text, bos=False, parse_special=False
            ), text
            for some in (ids, ids[1:], [rng.randrange(theirs.size) for _ in range(20)]):
                for skip in (True, False):
                    assert ours.decode(some, skip_special_tokens=skip) == theirs.decode(
                        some, skip_special=skip
                    )
    return ours, theirs


@pytest.mark.parametrize("name", WITH_CASES + WITHOUT_CASES)
def test_a_real_vocabulary(name):
    path = package_file(f"llama.cpp-models/ggml-vocab-{name}.gguf")
    ours, theirs = assert_same(path, 120)
    assert ours.info.stop_ids == theirs.stop_ids()
    rare = [*range(1500), *range(theirs.size - 3000, theirs.size), *ours.added.by_id]
    assert ours.decode(rare, skip_special_tokens=False) == theirs.decode(rare, skip_special=False)
    joined = "".join(random.Random(0).choices(list(ours.added.ids), k=300))
    assert ours.encode(joined).ids == theirs.encode(joined)
    if name in WITH_CASES:
        texts = path.with_suffix(".gguf.inp").read_bytes().decode().removesuffix(SEPARATOR).split(SEPARATOR)
        published = [
            list(map(int, line.split())) for line in path.with_suffix(".gguf.out").read_text().splitlines()
        ]
        assert len(texts) > 40
        assert [ours.encode(text, add_special_tokens=False).ids for text in texts] == published


@pytest.fixture(scope="module")
def pair_vocabulary():
    """A vocabulary that merges any two characters, so that the ids show where the words end."""
    pairs = list(itertools.product(dict.fromkeys(CHARS + "HLIMGA234567"), repeat=2))
    random.Random(0).shuffle(pairs)
    return byte_bpe(pairs, whole_words=["Hello", " world"])


@pytest.mark.parametrize("name", [name for name, named in PRE_TOKENIZERS.items() if named.byte_level])
def test_a_named_pre_tokenizer(name, pair_vocabulary, tmp_path):
    is_first_of_its_kind = (
        next(n for n, named in PRE_TOKENIZERS.items() if named == PRE_TOKENIZERS[name]) == name
    )
    path = write_gguf(tmp_path / "m.gguf", pre=name, **pair_vocabulary)
    ours, theirs = assert_same(path, 8)
    text = "<|endoftext|>".join([*generated_texts(400 if is_first_of_its_kind else 60), " " * 700 + "a"])
    assert ours.encode(text).ids == theirs.encode(text)


def edge_characters(every=1):
    """Return the characters on both sides of each place where a Unicode class begins or ends."""
    names = ("letter", "number", "mark", "punctuation", "symbol", "control", "whitespace")
    edges = np.flatnonzero(np.any([np.diff(members(name)) for name in names], axis=0))
    points = {
        *edges.tolist(),
        *(edges + 1).tolist(),
        *range(0, 0x3000, every),
        *range(0, 0x110000, 0x100 * every),
    }
    points |= {point - 1 for point in range(0x3000, 0x30000, 0x10 * every)}
    return [chr(point) for point in sorted(points) if not 0xD800 <= point < 0xE000]


@pytest.mark.parametrize(
    "name", ["llama-bpe", "qwen35", "deepseek-llm", "deepseek-v3", "kimi-k2", "youtu", "afmoe"]
)
def test_a_sweep_of_code_points_through_a_pre_tokenizer(name, tmp_path):
    bytes_ = [bytes([byte]) for byte in range(256)]
    pairs = [
        pair for mark in (b"a", b"1", b"!", b" ") for byte in bytes_ for pair in ((mark, byte), (byte, mark))
    ]
    path = write_gguf(tmp_path / "m.gguf", pre=name, **byte_bpe(pairs))
    text = "".join(
        f"a{char}1{char}!{char} {char}{char}\n"
        for char in edge_characters(every=1 if name == "deepseek-v3" else 8)
    )
    assert tokviz.load(path).encode(text).ids == LlamaCpp(path).encode(text)


def test_a_sweep_of_code_points_through_wpm(tmp_path):
    changed = [
        np.flatnonzero(char_map(name) != np.arange(0x110000)).tolist() for name in ("nfd", "lowercase")
    ]
    chars = sorted({*edge_characters(), *map(chr, itertools.chain(*changed))})
    tokens = ["[UNK]", "[CLS]", "[SEP]", "▁", *(char for char in chars if char not in "\0▁")]
    ids = {"unknown_token_id": 0, "bos_token_id": 1, "seperator_token_id": 2}
    path = write_gguf(tmp_path / "m.gguf", model="bert", tokens=tokens, **ids)
    text = " ".join(f"a{char}b" for char in chars)
    assert tokviz.load(path).encode(text).ids == LlamaCpp(path).encode(text)


def test_overlapping_added_tokens_of_equal_length(tmp_path):
    rng = random.Random(0)
    added = list({"".join(rng.choices("abc ", k=rng.randrange(2, 6))): None for _ in range(200)})
    vocabulary = byte_bpe([("a", "é")])
    vocabulary["tokens"] += [*added, "<unk>", "<s>", "</s>"]
    vocabulary["token_type"] += [rng.choice([2, 3, 4]) for _ in range(len(added) + 3)]
    for name in ("plain", "Phi-3"):
        path = write_gguf(tmp_path / f"{name}.gguf", {"general.name": name}, pre="gpt-2", **vocabulary)
        ours, theirs = assert_same(path, 100)
        text = "".join(rng.choices("abc \n", k=3000))
        assert ours.encode(text).ids == theirs.encode(text)


@pytest.mark.parametrize("pre", ["gpt-2", "llama-bpe", "gemma4", "sarvam-moe"])
@pytest.mark.parametrize("seed", range(4))
def test_merges_that_repeat_or_leave_the_vocabulary(pre, seed, tmp_path):
    rng, symbols, merges = random.Random(seed), list("aestĠ▁é東"), []
    for _ in range(120):
        left, right = rng.choice(symbols[:20]), rng.choice(symbols[:20])
        symbols.append(left + right)
        merges.append(f"{left} {right}")
    normal = [token for token in dict.fromkeys(symbols) if seed == 0 or rng.random() < 0.8] + ["\n", "\n\n"]
    byte_tokens = [f"<0x{byte:02X}>" for byte in range(256) if seed < 2 or rng.random() < 0.8]
    path = write_gguf(
        tmp_path / "m.gguf",
        model="gpt2",
        pre=pre,
        tokens=normal + byte_tokens,
        token_type=[1] * len(normal) + [6] * len(byte_tokens),
        merges=merges + ["nospace", " a b", "#version a"] * (seed == 3),
    )
    ours, theirs = assert_same(path, 20)
    for length in [*range(40), 300]:
        text = "".join(rng.choices("aaeesstt é東\n", k=length))
        assert ours.encode(text).ids == theirs.encode(text), text
        assert ours.explain(text).summary


@pytest.mark.parametrize(
    "texts",
    [
        "<|eot_id|> <|im_end|> <end_of_turn> <EOT> _<EOT> [EOT] [EOS] </s> <|eom_id|> <|end|> <eos> <turn|>",
        "<|return|> <|call|> <|end|> <|start|> <|channel|> <|message|> <|constrain|> <|end_of_text|>",
        "<|flush|> <|calls|> <|end|> <|tool_response> </s> <end_of_utterance> <｜end▁of▁sentence｜>",
        "<|flush|> <|call|> <|end|> <PRE> <SUF> <MID> [PAD] <reponame> <|file_sep|> <mask> [MASK]",
    ],
)
@pytest.mark.parametrize("type", [1, 3, 5])
def test_tokens_that_are_recognised_by_their_text(texts, type, tmp_path):
    vocabulary = byte_bpe([("a", "b")])
    vocabulary["tokens"] += texts.split()
    vocabulary["token_type"] += [type] * len(texts.split())
    pre = "jina-v2-code" if type == 1 else "gpt-2"
    path = write_gguf(tmp_path / "m.gguf", {"general.name": "Modern-BERT"}, pre=pre, **vocabulary)
    ours, theirs = assert_same(path, 20)
    assert ours.info.stop_ids == theirs.stop_ids()
    assert ours.encode(texts).ids == theirs.encode(texts)
    every_id = list(range(theirs.size))
    assert ours.decode(every_id) == theirs.decode(every_id, skip_special=True)


@pytest.mark.parametrize(("add_bos", "add_eos"), list(itertools.product([True, False], repeat=2)))
def test_bos_and_eos_are_those_of_llama_tokenize(add_bos, add_eos, tmp_path):
    flags = {"add_bos_token": add_bos, "add_eos_token": add_eos, "bos_token_id": 5, "eos_token_id": 6}
    path = write_gguf(tmp_path / "m.gguf", pre="gpt-2", **byte_bpe([("a", "b")]), **flags)
    command = [package_file("llama.cpp/bin/llama-tokenize"), "-m", path, "--stdin", "--ids", "--no-escape"]
    for option in ([], ["--no-bos"]):
        printed = subprocess.run([*command, *option], input=b"ab c", capture_output=True, check=True).stdout
        ids = tokviz.load(path).encode("ab c", add_special_tokens=not option).ids
        assert printed.decode().strip() == str(ids)


@pytest.mark.parametrize("kind", ["llama", "t5"])
@pytest.mark.parametrize("seed", range(8))
def test_scored_vocabularies_with_ties_and_every_type(kind, seed, tmp_path):
    rng = random.Random(seed)
    texts = list({"".join(rng.choices("aest▁é東\ufffd", k=rng.randrange(1, 5))): None for _ in range(200)})
    types = rng.choices([1, 3, 4, 5], [60, 2, seed % 3, 5], k=len(texts))
    tokens = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256)), *texts]
    path = write_gguf(
        tmp_path / "m.gguf",
        model=kind,
        tokens=tokens,
        token_type=[2, 3, 3, *[6] * 256, *types],
        scores=[rng.choice([0.0, -0.0, -1.0, -2.0, -3.0, -9 * rng.random()]) for _ in tokens],
        unknown_token_id=0,
        add_space_prefix=seed % 2 == 0,
        remove_extra_whitespaces=seed % 4 < 2,
        precompiled_charsmap=CHARSMAP if seed < 5 else None,
    )
    ours, theirs = assert_same(path, 60)
    for _ in range(150):
        text = "".join(rng.choices("aaeesstt  é東…è\u0301x", k=rng.randrange(30)))
        for tok, parses in ((ours, True), (ours.edit("tokviz.split_special_tokens", True), False)):
            assert tok.encode(text).ids == theirs.encode(text, parse_special=parses), text


@pytest.mark.parametrize("name", ["llama-spm", "nomic-bert-moe"])
def test_a_sweep_of_code_points_through_a_scored_vocabulary(name):
    path = package_file(f"llama.cpp-models/ggml-vocab-{name}.gguf")
    text = "".join(f"a{char} {char}\u0301" for char in edge_characters())
    assert tokviz.load(path).encode(text).ids == LlamaCpp(path).encode(text)


def test_a_second_opinion_asks_llama_tokenize(tmp_path, monkeypatch):
    first_part = write_gguf(tmp_path / "m.gguf", {"split.count": 3}, **SMALL_VOCABULARIES["llama"])
    data = first_part.read_bytes()
    with_tensors = data[:8] + (300).to_bytes(8, "little") + data[16:]
    monkeypatch.setenv("PATH", str(package_file("llama.cpp/bin")))
    for splits in (False, True):
        tok = tokviz.load(with_tensors, split_special_tokens=splits)
        opinion = tokviz.second_opinion(tok, "a\\n</s> tést\n", add_special_tokens=splits)
        assert opinion.summary.startswith("The ids are confirmed by llama.cpp build")
    unknown = write_gguf(tmp_path / "m.gguf", **SMALL_VOCABULARIES["gpt2"] | {"pre": "next-year"})
    opinion = tokviz.second_opinion(tokviz.load(unknown, pattern="qwen2"), "a")
    assert opinion.outcome == "refused"
    assert "unknown pre-tokenizer type: 'next-year'" in opinion.message


def record(folder):
    """Return what tests/data/llama-cpp-9222.json must contain, so that the fast tier needs no llama.cpp."""
    sweep = "".join(f"a{char}1 " for char in edge_characters()[::400])
    texts = [
        "It's a tést 1234 東 <s> test\n\n",
        sweep,
        *generated_texts(12, ["<s>", "</s>", "<think>", "<|im_end|>"]),
    ]
    paths = {name: write_gguf(folder / f"{name}.gguf", **keys) for name, keys in SMALL_VOCABULARIES.items()}
    recorded = {"texts": texts}
    for name, path in {"sample": ROOT / "sample_configs" / "gguf.gguf", **paths}.items():
        reference = LlamaCpp(path)
        recorded[name] = [
            [ids, reference.decode(ids, skip_special=True)] for ids in map(reference.encode, texts)
        ]
    return recorded


def test_the_recorded_results_are_those_of_llama_cpp(tmp_path):
    assert json.loads((DATA / "llama-cpp-9222.json").read_bytes()) == record(tmp_path)
