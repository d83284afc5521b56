"""The runtime mistral-common, compared with its `Tekkenizer`."""

import contextlib
import json
import random

import pytest

import tokviz
from tests.support import ROOT, mistral_common, package_file, rank_files
from tests.support.environments import MISTRAL_COMMON
from tokviz.errors import TokvizError
from tokviz.formats.json.patch import with_value
from tokviz.formats.json.paths import parse_path

SAMPLE = ROOT / "sample_configs" / "tekken.json"
INVALID = [
    ("config.default_vocab_size", 4_000_000_000, "vocab has 1,050"),
    ("config.default_num_special_tokens", 3, "there are 6"),
    ("config.pattern", 5, "config.pattern"),
    ("special_tokens[3].token_str", "<s>", "twice"),
    ("vocab[300].rank", 7, r"vocab\[300\].rank"),
    ("vocab[300].token_bytes", "YQ==", r"repeats the token of vocab\[97\]"),
    ("vocab[300].token_bytes", "Y", "base64"),
    ("vocab[5].token_bytes", "enp6", "single byte 5"),
]


def changed(path, value):
    return json.dumps(with_value(json.loads(SAMPLE.read_bytes()), parse_path(path), value)).encode()


def test_the_sample_is_tiktoken_with_shifted_ids_after_bos():
    file, tok = json.loads(SAMPLE.read_bytes()), tokviz.load("tekken")
    lines = "".join(f"{entry['token_bytes']} {entry['rank']}\n" for entry in file["vocab"][:1000])
    real = rank_files.encoding(lines.encode(), file["config"]["pattern"])
    assert (tok.runtime, tok.vocab_size, tok.info.roles["eos_token"]) == ("mistral-common", 1020, "</s>")
    for text in rank_files.texts(["<s>", "[INST]", "<SPECIAL_9>"], 100) + rank_files.sweep(1999):
        ids = [rank + 20 for rank in real.encode(text)]
        assert tok.encode(text).ids == [1, *ids]
        assert tok.encode(text, add_special_tokens=False).ids == ids
        assert tok.decode([1, *ids]) == text


def test_the_explanation_shows_ranks_and_not_ids():
    merge = tokviz.load("tekken").explain("Ġthex").decisions[0]
    assert merge.id == merge.rank + 20


@pytest.mark.parametrize(
    ("path", "value", "problem"), [*INVALID, ("config.default_num_special_tokens", 10**9, "limit")]
)
def test_an_invalid_file_is_refused_with_the_place(path, value, problem):
    with pytest.raises(TokvizError, match=problem):
        tokviz.load(changed(path, value))


def test_damaged_files_raise_only_our_error():
    for data in rank_files.damaged(SAMPLE.read_bytes(), 100):
        with contextlib.suppress(TokvizError):
            tokviz.load(data).encode("Hello 2024")


@pytest.mark.reference_env
def test_mistral_common_refuses_the_same_files(tmp_path):
    for number, (path, value, _) in enumerate(INVALID):
        (file := tmp_path / f"{number}.json").write_bytes(changed(path, value))
        assert MISTRAL_COMMON.call(mistral_common.size, str(file)) is None, path


@pytest.mark.reference_env
@pytest.mark.outside_data
@pytest.mark.parametrize("name", [None, "tekken_240718.json", "tekken_240911.json"])
def test_ids_and_text_equal_mistral_common(name):
    path = str(package_file(f"wheels/mistral_common/data/{name}") if name else SAMPLE)
    tok = tokviz.load(path)
    assert tok.vocab_size == MISTRAL_COMMON.call(mistral_common.size, path)
    texts = rank_files.texts(["<s>", "</s>", "[INST]", "<SPECIAL_25>"], 1000) + rank_files.sweep(97)
    for text, ids in zip(texts, MISTRAL_COMMON.call(mistral_common.encode, path, texts), strict=True):
        assert tok.encode(text).ids == ids, ascii(text[:200])

    # Special tokens are put between the bytes of characters.
    chance, mixed = random.Random(0), [*range(8), *tok.encode("\U000e0101\u0f3a").ids * 3]
    id_lists = [list(range(tok.vocab_size)), *(chance.choices(mixed, k=8) for _ in range(500))]
    for policy in ("IGNORE", "KEEP"):
        ours = [tok.decode(ids, skip_special_tokens=policy == "IGNORE") for ids in id_lists]
        assert ours == MISTRAL_COMMON.call(mistral_common.decode, path, id_lists, policy)


@pytest.mark.reference_env
def test_a_second_opinion_asks_mistral_common():
    opinion = tokviz.second_opinion("tekken", "[INST] Hello", python=MISTRAL_COMMON.python())
    assert opinion.summary == "The ids are confirmed by mistral-common 1.13.1."
