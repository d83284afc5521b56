"""The engine loads a file exactly when the library does."""

import json

import pytest
import tokenizers

import tokviz
from tests.support.damage import VALID, added, damaged, step
from tests.support.environments import TOKENIZERS_1
from tests.support.verdicts import verdicts
from tokviz.engine.pipeline_parts import find_load_errors


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("gpt", {"merges": ["a absent"]}),
        ("gpt", {"end_of_word_suffix": 1}),
        ("bert", {"max_input_chars_per_word": "100"}),
        ("bert", {"merges": None}),
    ],
)
def test_an_invalid_model_without_a_type_is_read_as_the_next_type_that_fits(name, change):
    model = {key: value for key, value in VALID[name]["model"].items() if key != "type"} | change
    text = json.dumps(VALID[name] | {"model": model})
    library, tok = tokenizers.Tokenizer.from_str(text), tokviz.load(text.encode())
    assert tok.model.type == type(library.model).__name__
    assert tok.encode("a ab b").ids == library.encode("a ab b").ids


def _is_object_as_list(fault):
    """Return whether the error is about an object written as a list (["NFC"]), which the library accepts."""
    return fault.problem.startswith("[") and fault.problem.endswith("should be an object")


@pytest.mark.slow
def test_damaged_files_load_exactly_when_the_library_loads_them():
    files = [damaged(seed) for seed in range(600, 1200)]
    for text, verdict in zip(files, verdicts(files), strict=True):
        faults = find_load_errors(json.loads(text))
        if verdict == "refuses":
            assert faults, text
        else:
            assert not [fault for fault in faults if not _is_object_as_list(fault)], text


@pytest.mark.reference_env
def test_format_2_refuses_unknown_keys_and_fills_in_what_its_converter_does():
    model = {"vocab": {"a": 0}, "merges": []}
    changes = [
        {},
        {"added_tokens": [added("<s>", 1)]},
        {"decoder": step("Metaspace", replacement="▁")},
        {"pre_tokenizer": step("Sequence", pretokenizers=[step("Sequence", pretokenizers=[])])},
        {"normaliser": None},
        {"added_tokens": None},
    ]
    configs = [{"version": "2.0", "model": model, **change} for change in changes]
    outcomes = verdicts(map(json.dumps, configs), python=TOKENIZERS_1.python())
    assert [bool(find_load_errors(config)) for config in configs] == [
        verdict == "refuses" for verdict in outcomes
    ]
