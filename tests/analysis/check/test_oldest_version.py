"""The oldest `tokenizers` that a file needs, compared with the old releases themselves."""

import itertools
import json

import pytest

import tokviz
from tests.support import old_tokenizers
from tests.support.cli import run
from tests.support.damage import BYTES, VALID, added, numbered, step
from tests.support.environments import OLD_TOKENIZERS
from tokviz.analysis.check.oldest_version import oldest_version

CODE = "needs-newer-tokenizers"
WORDS = step("WordLevel", vocab=numbered("?", "a", "b", "▁a", "▁b", "a▁b", "▁a▁b", "▁"), unk_token="?")
BPE = step("BPE", vocab=numbered("?", "a", "b", "ab", "aa", " ", "a ", *BYTES), merges=["a b"], unk_token="?")
PAIRS = BPE | {"merges": [["a", "b"]]}
UNIGRAM = step("Unigram", unk_id=0, vocab=[[token, -1] for token in ("?", "a", *BYTES)], byte_fallback=True)
MODELS = [
    *(BPE | option for option in ({}, {"ignore_merges": True}, {"dropout": 0.0}, {"byte_fallback": True})),
    *(PAIRS, PAIRS | {"ignore_merges": True}, BPE | {"merges": [["a", " "]]}, UNIGRAM),
]
METASPACES = [
    step("Metaspace", replacement="▁", prepend_scheme=scheme, **old, **split)
    for scheme, old, split in itertools.product(
        ("always", "first", "never"), ({}, {"add_prefix_space": True}), ({}, {"split": False})
    )
]
STAGES = [
    *({"model": model} for model in MODELS),
    *(
        {stage: each, "added_tokens": [added("<s>", 8)]}
        for stage in ("pre_tokenizer", "decoder")
        for each in METASPACES
    ),
    *({"normalizer": each} for each in (step("ByteLevel"), step("Prepend", prepend="a"))),
    *({"decoder": each} for each in VALID["llama"]["decoder"]["decoders"]),
    {"pre_tokenizer": step("FixedLength", length=1)},
    *VALID.values(),
]


def file(**stages):
    return json.dumps({"model": WORDS, **stages})


def numbers(version):
    return tuple(map(int, version.split(".")))


@pytest.mark.reference_env
def test_a_file_and_its_copy_work_from_the_stated_release_on_and_not_before():
    originals = [file(**stages) for stages in STAGES]
    files = originals + [tokviz.repair(each.encode(), only=[CODE], slow=False).json for each in originals]
    results = OLD_TOKENIZERS.call(old_tokenizers.results_by_release, files)
    releases = sorted(results, key=numbers)
    for number, text in enumerate(files):
        expected = results[releases[-1]][number % len(originals)]
        working = [release for release in releases if results[release][number] == expected]
        assert not isinstance(expected, str)
        assert working == releases[releases.index(oldest_version(tokviz.load(text.encode()))) :], text[:600]
    assert "untagged enum ModelWrapper" in results["0.19.1"][originals.index(file(model=PAIRS))]


def test_a_copy_is_offered_only_if_it_loses_nothing():
    def finding(model):
        return next(
            each for each in tokviz.check(file(model=model).encode(), slow=False) if each.code == CODE
        )

    assert "0.20.0" in finding(PAIRS).message
    assert finding(PAIRS).fix.caveats == ()
    assert "0.19.1" in finding(PAIRS | {"ignore_merges": True}).fix.description
    assert finding(BPE | {"merges": [["a", " "]]}).fix is None


def test_the_command_states_the_release_and_writes_the_copy(tmp_path):
    out = str(tmp_path / "old.json")
    assert (
        "needs tokenizers 0.20.0 or later"
        in run("check", "byte-bpe", "--quick", "--fix", out, "--only", CODE).stdout
    )
    assert json.loads(run("check", out, "--quick", "--json").stdout)["oldest_tokenizers"] == "0.13.2"
