"""The transformers runtime against the real AutoTokenizer, in transformers 5 and 4."""

import json
import lzma
import shutil

import pytest

import tokviz
from tests.support import ROOT, outside_file
from tests.support.auto_tokenizer import (
    auto_tokenizer,
    generated_cases,
    our_results,
    real_results,
    results_of,
    sweep_cases,
)
from tests.support.environments import TRANSFORMERS_4
from tests.support.tiers import marked
from tokviz.errors import TokvizError
from tokviz.formats.json.patch import apply_patch

pytestmark = pytest.mark.slow

SAMPLE = str(ROOT / "sample_configs/model-folder")
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CTC = "facebook/wav2vec2-base-960h"


def source_of(name, tmp_path):
    """Return a Hub id or a sample's path as it is. Unpack an outside folder."""
    if "/" in name:
        return name
    for path in outside_file(f"models/folders/{name}").iterdir():
        data = path.read_bytes()
        (tmp_path / path.name.removesuffix(".xz")).write_bytes(
            lzma.decompress(data) if path.suffix == ".xz" else data
        )
    return str(tmp_path)


def cases_for(tok, count=150):
    special = sorted(tok.added.ids, key=tok.added.ids.get)
    return generated_cases(special[:6] + special[-6:], count) + sweep_cases(211)


@pytest.mark.parametrize(
    "name",
    [
        SAMPLE,
        *marked("hub", SMOL, CTC, "dslim/bert-base-NER", "google/flan-t5-small", "openai/whisper-tiny"),
        *marked("hub", "sentence-transformers/all-MiniLM-L6-v2"),
        *marked("outside_data", "assembled-llama2-spm", "clip", "phi-3-mini"),
    ],
)
def test_ids_and_decoding_equal_those_of_transformers_and_every_step_is_traced(name, tmp_path):
    source = source_of(name, tmp_path)
    for split in (False, True):
        tok = tokviz.load(source, runtime="transformers", split_special_tokens=split)
        cases = cases_for(tok)
        assert our_results(tok, cases) == real_results(source, cases, split)
        assert tok.notices == ()
    roles = auto_tokenizer(source).special_tokens_map
    assert tok.info.roles == {role: token for role, token in roles.items() if isinstance(token, str)}
    assert tokviz.check(tok, slow=False).of("error") == ()


@pytest.mark.reference_env
@pytest.mark.parametrize("name", [SAMPLE, *marked("hub", CTC), *marked("outside_data", "phi-3-mini")])
def test_ids_and_decoding_equal_those_of_transformers_4(name, tmp_path):
    source = source_of(name, tmp_path)
    tok = tokviz.load(source, env=TRANSFORMERS_4.python())
    cases = cases_for(tok)
    assert tok.dialect.label == "transformers 4.57.6"
    assert tok.model.type != "Untraced"
    assert our_results(tok, cases) == TRANSFORMERS_4.call(real_results, source, cases)


@pytest.mark.hub
@pytest.mark.reference_env
def test_transformers_5_drops_the_digits_step_of_smollm2_and_transformers_4_does_not():
    file, new = tokviz.load(SMOL), tokviz.load(SMOL, runtime="transformers")
    old = tokviz.load(SMOL, env=TRANSFORMERS_4.python())
    assert old.encode("a\n\n1.").ids == file.encode("a\n\n1.").ids != new.encode("a\n\n1.").ids
    assert old.info.changes == ()
    assert "tokenizers 0.22" in old.notices[0]
    (change,) = new.info.changes
    assert "drops the Digits step" in change.sentence and "GPT2Tokenizer" in change.cause
    patched = file.with_config(apply_patch(file.config, change.patch))
    assert patched.encode("a\n\n1.").ids == new.encode("a\n\n1.").ids


@pytest.mark.hub
def test_whisper_decodes_without_its_prompt_and_its_timestamps():
    name = "openai/whisper-tiny"
    tok, real = tokviz.load(name, runtime="transformers"), auto_tokenizer(name)
    for text in ("<|startofprev|> a<|startoftranscript|><|0.00|> b<|1.20|>", "<|startofprev|> a"):
        ids = real(text, add_special_tokens=False).input_ids
        for skip in (True, False):
            assert tok.decode(ids, skip_special_tokens=skip) == real.decode(ids, skip_special_tokens=skip)


def write_folder(path, files):
    for name, content in files.items():
        (path / name).write_text(
            content if isinstance(content, str) else json.dumps(content), encoding="utf-8"
        )
    return str(path)


def test_each_change_names_its_cause_and_the_patches_give_the_same_results(tmp_path):
    config = {
        "tokenizer_class": "BertTokenizer",
        "do_lower_case": False,
        "pad_token": "<pad>",
        "clean_up_tokenization_spaces": True,
        "added_tokens_decoder": {
            "4": {"content": "[MASK]", "lstrip": True, "normalized": False, "special": True}
        },
    }
    shutil.copy(ROOT / "sample_configs/wordpiece.json", tmp_path / "tokenizer.json")
    source = write_folder(tmp_path, {"tokenizer_config.json": config})
    file, tok = tokviz.load(source), tokviz.load(source, runtime="transformers")
    assert {change.cause for change in tok.info.changes} >= {
        "do_lower_case in tokenizer_config.json",
        "pad_token in tokenizer_config.json",
        "added_tokens_decoder in tokenizer_config.json",
        "the option clean_up_tokenization_spaces",
    }
    patched = file.with_config(apply_patch(file.config, [edit for c in tok.info.changes for edit in c.patch]))
    cases = [case for case in cases_for(tok) if case[1] != ""]
    assert our_results(tok, cases) == our_results(patched, cases) == real_results(source, cases)
    assert our_results(tokviz.load(tok.to_json().encode()), cases) == our_results(tok, cases)


def test_a_vocab_json_with_merges_is_read_with_a_labelled_guess(tmp_path):
    from transformers import GPT2Tokenizer

    model = tokviz.load("byte-bpe").config["model"]
    merges = "\n".join(["#version: 0.2", *(" ".join(merge) for merge in model["merges"])])
    source = write_folder(tmp_path, {"vocab.json": model["vocab"], "merges.txt": merges})
    tok = tokviz.load(source)
    assert "guessed GPT2Tokenizer" in tok.notices[0]
    assert our_results(tok, cases_for(tok)) == results_of(
        GPT2Tokenizer.from_pretrained(source), cases_for(tok)
    )


def test_a_lone_vocab_txt_is_read_as_bert_with_a_labelled_guess(tmp_path):
    sample = tokviz.load("wordpiece")
    vocab = sample.config["model"]["vocab"]
    tok = tokviz.load("\r\n".join(sorted(vocab, key=vocab.get)).encode())
    assert "guessed BertTokenizer, with lower-casing" in tok.notices[0]
    assert tok.encode("Héllo WORLD", "again").ids == sample.encode("Héllo WORLD", "again").ids
    assert not tokviz.check(tok, slow=False).of("error")


def test_a_python_class_gives_its_real_ids_and_says_that_it_is_not_traced(tmp_path):
    source = write_folder(tmp_path, {"tokenizer_config.json": {"tokenizer_class": "ByT5Tokenizer"}})
    tok = tokviz.load(source)
    assert "cannot trace" in tok.notices[0]
    cases = generated_cases(["</s>", "<extra_id_3>"], 60)
    assert our_results(tok, cases) == real_results(source, cases)
    assert tokviz.check(tok) == ()
    assert "tokviz" in tok.trace("Hello, wörld")._repr_html_()
    with pytest.raises(TokvizError, match="open the model's folder"):
        tok.to_json()


def test_a_live_object_is_read_with_its_changes_and_is_left_unchanged():
    from tokenizers import normalizers
    from transformers import AutoTokenizer

    real = AutoTokenizer.from_pretrained(SAMPLE)
    real.add_special_tokens({"sep_token": "<sep>"})
    real.backend_tokenizer.normalizer = normalizers.Lowercase()
    real.backend_tokenizer.enable_truncation(3)
    tok = tokviz.load(real)
    assert real.backend_tokenizer.truncation["max_length"] == 3
    assert (tok.runtime, tok.info.roles["sep_token"]) == ("transformers", "<sep>")
    assert tok.info.chat_templates["default"] == real.chat_template
    assert our_results(tok, cases_for(tok)) == results_of(real, cases_for(tok))


def test_a_folder_without_the_vocabulary_of_its_class_is_refused(tmp_path):
    files = {"tokenizer_config.json": {"tokenizer_class": "BertTokenizer"}, "vocab.json": {"a": 0}}
    with pytest.raises(TokvizError, match="has no vocabulary that BertTokenizer reads"):
        tokviz.load(write_folder(tmp_path, files))


def test_the_code_of_a_repository_is_never_run(tmp_path):
    shutil.copy(ROOT / "sample_configs/wordpiece.json", tmp_path / "tokenizer.json")
    config = {"tokenizer_class": "Own", "auto_map": {"AutoTokenizer": ["own.Own", None]}}
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    with pytest.raises(TokvizError, match="never runs"):
        tokviz.load(
            write_folder(tmp_path, {"tokenizer_config.json": config, "own.py": code}), runtime="transformers"
        )
    assert not (tmp_path / "ran").exists()
