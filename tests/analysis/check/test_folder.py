"""The rules on a model's other files."""

import json
from dataclasses import replace

import pytest

import tokviz
from tests.support.tiers import marked
from tokviz.analysis.check import RULES
from tokviz.formats.sources.samples import read_sample
from tokviz.runtimes.readers.transformers.overrides import config_overrides
from tokviz.views.check.json import finding_fields
from tokviz.views.check.terminal import finding_text
from tokviz.views.check.view import group_html

CONFIG, MODEL, GENERATION = "tokenizer_config.json", "config.json", "generation_config.json"
BERT = {"tokenizer_class": "BertTokenizer", "pad_token": "[PAD]", "eos_token": "[SEP]"}


def folder(sample, files):
    bundle = read_sample(sample)
    data = {name: v if isinstance(v, bytes) else json.dumps(v).encode() for name, v in files.items()}
    return replace(bundle, files={**bundle.files, **data})


def folder_findings(source):
    return [f for f in tokviz.check(source, slow=False) if RULES[f.code].phase == "folder"]


def test_a_folder_whose_files_agree_has_no_findings():
    listed = {"2": {"content": "[CLS]", "special": True, "lstrip": False}}
    config = BERT | {"do_lower_case": True, "strip_accents": None, "added_tokens_decoder": listed}
    files = {CONFIG: config, MODEL: {"vocab_size": 5000}, GENERATION: {"eos_token_id": [3, 0]}}
    assert folder_findings(folder("wordpiece", files)) == []


@pytest.mark.parametrize(
    ("files", "code", "place"),
    [
        ({CONFIG: BERT | {"do_lower_case": False}}, "config-overrides-file", f"{CONFIG}: do_lower_case"),
        ({CONFIG: {"add_bos_token": False}}, "config-overrides-file", f"{CONFIG}: add_bos_token"),
        (
            {CONFIG: {"split_special_tokens": True}},
            "config-overrides-file",
            f"{CONFIG}: split_special_tokens",
        ),
        (
            {"special_tokens_map.json": {"pad_token": {"content": "<pad>"}}},
            "missing-special-token",
            "special_tokens_map.json: pad_token",
        ),
        ({CONFIG: BERT | {"pad_token": "[SEP]"}}, "pad-is-eos", f"{CONFIG}: pad_token"),
        ({CONFIG: BERT, GENERATION: {"eos_token_id": 2}}, "stop-ids-disagree", f"{GENERATION}: eos_token_id"),
        ({GENERATION: {"eos_token_id": [5000]}}, "stop-ids-disagree", f"{GENERATION}: eos_token_id"),
        ({MODEL: {"vocab_size": 4999}}, "ids-past-embeddings", f"{MODEL}: vocab_size"),
        (
            {MODEL: {"text_config": {"vocab_size": 5001}}},
            "spare-embeddings",
            f"{MODEL}: text_config.vocab_size",
        ),
        ({MODEL: b'{"vocab_size": 5'}, "damaged-config", MODEL),
        ({CONFIG: b"\xef\xbb\xbf{}"}, "damaged-config", CONFIG),
        ({GENERATION: []}, "damaged-config", GENERATION),
    ],
)
def test_a_finding_names_its_file_in_every_view(files, code, place):
    (finding,) = folder_findings(folder("wordpiece", files))
    assert (finding.code, finding.place) == (code, place)
    assert finding_fields(finding)["file"] == place.partition(":")[0]
    assert place in finding_text(finding)[0].plain and place in group_html([finding])


def test_a_finding_in_the_tokenizer_file_names_that_file_only_in_a_folder():
    assert {finding.file for finding in tokviz.check("bpe-broken")} == {""}
    assert {finding.file for finding in tokviz.check(folder("bpe-broken", {MODEL: {}}))} == {"tokenizer.json"}


def test_a_notice_on_the_source_is_not_a_problem_in_the_file():
    assert not tokviz.check(replace(read_sample("wordpiece"), notices=("A cached copy.",))).of("error")


@pytest.mark.parametrize(
    "value", [None, 1, "a", [[]], {"0": 1, "x": {"content": []}, "y": {"content": "[SEP]"}}]
)
def test_values_of_the_wrong_type_raise_no_error(value):
    keys = ("added_tokens_decoder", "do_lower_case", "eos_token", "vocab_size", "eos_token_id", "text_config")
    config = dict.fromkeys((*keys, "extra_special_tokens", "tokenizer_class"), value)
    findings = folder_findings(folder("wordpiece", dict.fromkeys((CONFIG, MODEL, GENERATION), config)))
    assert "damaged-config" not in [finding.code for finding in findings]


def test_a_class_that_keeps_the_file_is_not_overridden_by_its_options():
    config = {"tokenizer_class": "PreTrainedTokenizerFast", "do_lower_case": False}
    assert config_overrides(folder("wordpiece", {CONFIG: config})) == []
    (sentence,) = config_overrides(read_sample("model-folder"))
    assert "sets add_prefix_space to true" in sentence


def test_special_tokens_show_their_roles():
    tok = tokviz.load("model-folder")
    card = tokviz.vocabulary(tok).card("<|im_end|>")
    assert card.row.roles == ("eos",)
    assert tok.info.spare_rows_note([tok.vocab_size]) and not tok.info.spare_rows_note([10**6])


@pytest.mark.parametrize(
    "name",
    marked(
        "hub",
        "openai-community/gpt2",
        "google-bert/bert-base-uncased",
        "FacebookAI/roberta-base",
        "google-t5/t5-small",
        "openai/whisper-tiny",
        "HuggingFaceTB/SmolLM2-135M-Instruct",
    ),
)
def test_a_published_model_gets_only_notes(name):
    assert [finding for finding in folder_findings(name) if finding.severity != "note"] == []
