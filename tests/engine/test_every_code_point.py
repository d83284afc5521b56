"""Each component that uses a Unicode table, on every code point, against the library of each format."""

import json

import pytest

from tests.support import hub_file, sweeps
from tests.support.environments import TOKENIZERS_1
from tests.support.sweeps import call_for_format, split
from tests.support.tiers import marked

each_format = pytest.mark.parametrize("format", [*marked("slow", "1.0"), *marked("reference_env", "2.0")])

BERT_OPTIONS = ("clean_text", "handle_chinese_chars", "strip_accents", "lowercase")
NORMALIZERS = {
    **{name: {"type": name} for name in ("NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Nmt")},
    **{on: {"type": "BertNormalizer"} | {name: name == on for name in BERT_OPTIONS} for on in BERT_OPTIONS},
    "NFD then NFC": {"type": "Sequence", "normalizers": [{"type": "NFD"}, {"type": "NFC"}]},
}
PRE_TOKENIZERS = {
    **{
        name: {"type": name}
        for name in ("BertPreTokenizer", "Whitespace", "WhitespaceSplit", "UnicodeScripts")
    },
    **{how: {"type": "Punctuation", "behavior": how} for how in ("Isolated", "Removed", "MergedWithNext")},
    "Digits": {"type": "Digits", "individual_digits": True},
}
CLASSES = [
    *(r"\w", r"[\w]", r"\d", r"\s", r"\p{L}", r"\p{N}", r"\p{P}", r"\p{S}", r"\p{M}", r"\p{C}", r"\p{Han}"),
    *(r"\p{Extended_Pictographic}", r"[[:punct:]]", r"(?i)[^\P{Lu}]"),
]
PATTERNS = {"gpt2": sweeps.GPT2, "llama3": sweeps.LLAMA3, "o200k": sweeps.O200K}


def all_stages(format):
    return {
        **{name: {"normalizer": config} for name, config in NORMALIZERS.items()},
        **{name: {"pre_tokenizer": config} for name, config in PRE_TOKENIZERS.items()},
        **{name: {"pre_tokenizer": split(f"{name}+", "Removed", format)} for name in CLASSES},
        **{name: {"pre_tokenizer": split(pattern, "Isolated", format)} for name, pattern in PATTERNS.items()},
    }


@pytest.mark.parametrize("name", all_stages("1.0"))
def test_a_component_treats_a_sample_of_code_points_as_the_library_does(name):
    sample = (
        sweeps.plane(0)[:0x500]
        + sweeps.plane(0)[0x500::17]
        + sweeps.plane(1)[::37]
        + sweeps.plane(14)[:0x200:5]
    )
    assert sweeps.different_ids(all_stages("1.0")[name], [sample]) == []


@each_format
@pytest.mark.parametrize("name", all_stages("1.0"))
def test_a_component_treats_every_code_point_as_the_library_does(name, format):
    assert call_for_format(format, sweeps.different_planes, all_stages(format)[name]) == []


@pytest.mark.hub
@each_format
def test_a_real_charsmap_treats_every_code_point_as_the_library_does(format):
    normalizer = json.loads(hub_file("t5-small").read_bytes())["normalizer"]
    assert normalizer["type"] == "Precompiled"
    assert call_for_format(format, sweeps.different_planes, {"normalizer": normalizer}) == []


@each_format
def test_every_code_point_joins_a_cluster_as_in_the_library(format):
    # A cluster that starts with "a" becomes one "x", so whatever joins it disappears.
    normalizer = {"type": "Precompiled", "precompiled_charsmap": sweeps.charsmap({b"a": "x"})}
    texts = ["a".join(sweeps.plane(number)) for number in range(17)]
    assert call_for_format(format, sweeps.different_ids, {"normalizer": normalizer}, texts) == []


@each_format
def test_every_code_point_ends_a_single_word_as_in_the_library(format):
    assert call_for_format(format, sweeps.different_single_words) == []


@each_format
def test_distant_scripts_are_told_apart_as_in_the_library(format):
    texts = sweeps.random_texts(sweeps.plane(0)[:0x3400] + sweeps.plane(1)[:0x2000] + " " * 500, 1, 100_000)
    assert (
        call_for_format(format, sweeps.different_ids, {"pre_tokenizer": {"type": "UnicodeScripts"}}, texts)
        == []
    )


@pytest.mark.reference_env
@each_format
def test_pieces_are_the_same_on_another_python(format):
    stages = list(all_stages(format).values())
    theirs = TOKENIZERS_1.call(sweeps.fingerprints, stages, format)
    assert sweeps.fingerprints(stages, format) == theirs


@pytest.mark.reference_env
@pytest.mark.hub
@pytest.mark.parametrize("name", ["gpt2", "bert-base-uncased", "t5-small", "ModernBERT-base"])
def test_ids_are_the_same_on_another_python(name):
    path = str(hub_file(name))
    assert sweeps.id_fingerprint(path) == TOKENIZERS_1.call(sweeps.id_fingerprint, path)
