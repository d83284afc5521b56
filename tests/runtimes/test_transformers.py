"""The transformers runtime: its cache, its refusals, and what the commands show."""

import json
import os
from dataclasses import replace

import pytest
from click.testing import CliRunner

import tokviz
from tokviz import limits
from tokviz.cli import main
from tokviz.engine.dialects.transformers.untraced import estimated_sizes
from tokviz.errors import TokvizError
from tokviz.formats.sources.bundle import Bundle
from tokviz.formats.sources.samples import read_sample
from tokviz.runtimes import disk_cache, environments
from tokviz.runtimes.child import Child
from tokviz.runtimes.readers.transformers import ask, describe, files, pipeline
from tokviz.runtimes.table import readable_files

SAMPLE = read_sample("model-folder")


@pytest.fixture(scope="module")
def tok():
    return tokviz.load("model-folder::transformers")


@pytest.fixture
def no_child(monkeypatch):
    monkeypatch.setattr(Child, "__enter__", lambda self: pytest.fail("A child process was started."))


def with_files(**contents):
    return replace(
        SAMPLE, files={**SAMPLE.files, **{f"{name}.json": data for name, data in contents.items()}}
    )


def test_the_config_of_the_sample_adds_a_space(tok):
    assert tok.encode("Hello").ids == tokviz.load("model-folder").encode(" Hello").ids
    assert [change.cause for change in tok.info.changes] == ["add_prefix_space in tokenizer_config.json"]


def test_a_cached_answer_starts_no_child(tok, no_child):
    again = tokviz.load("model-folder", runtime="transformers", split_special_tokens=True)
    assert len(again.encode("<|im_end|>")) > len(tok.encode("<|im_end|>")) == 1


def test_the_cache_key_depends_on_the_content_and_on_the_version(monkeypatch):
    def key(bundle):
        return ask._cache_key(files.folder_of(bundle, "tokenizer.json"))

    keys = [key(SAMPLE), key(with_files(config=b"{}"))]
    monkeypatch.setattr(environments, "installed_versions", lambda *_: {"transformers": "4.0.0"})
    assert len({*keys, key(SAMPLE)}) == 3
    monkeypatch.setattr(environments, "installed_versions", lambda *_: {"transformers": "6.0.0.dev0"})
    assert key(SAMPLE) is None


def test_the_disk_cache_removes_the_oldest_entries(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKVIZ_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(limits, "MAX_DISK_CACHE_BYTES", 10)
    for age, key in enumerate("abc"):
        disk_cache.write("kind", key, b"12345")
        os.utime(disk_cache.folder("kind") / key, (age, age))
    assert [disk_cache.read("kind", key) for key in "abc"] == [None, b"12345", b"12345"]


def test_a_pipeline_that_gives_other_ids_than_its_class_is_not_used(tok, monkeypatch):
    folder = files.folder_of(SAMPLE, "tokenizer.json")
    answer = ask.answer_for(folder)
    answer.encodings[3].ids.reverse()
    monkeypatch.setattr(ask.ClassInChild, "encode_texts", lambda self, texts, **_: [[7]] * len(texts))
    document = pipeline.document_of(answer, folder)
    assert "cannot trace" in document.notices[0]
    assert tokviz.Tokenizer(document.config).encode("Hello").ids == [7]


def test_estimated_sizes_follow_the_text():
    assert estimated_sizes("Hi all, é", ["hi", "▁all", "##,", "<unk>"]) == [2, 4, 1, 1]


@pytest.mark.parametrize(
    ("bundle", "message"),
    [
        (
            Bundle(
                "m", {"tokenizer_config.json": b'{"tokenizer_class": "BertTokenizer"}', "config.json": b"{}"}
            ),
            "has no tokenizer",
        ),
        (Bundle("m", {"vocab.json": b'{"ab": 0}', "config.json": b"{}"}), "no merges.txt"),
        (with_files(tokenizer_config=b'{"a": 1,}'), "cannot read tokenizer_config.json"),
        (with_files(config=b"[]"), "config.json .* not a JSON object"),
    ],
)
def test_an_incomplete_or_damaged_folder_is_refused_at_once(bundle, message, no_child):
    with pytest.raises(TokvizError, match=message):
        tokviz.load(bundle, runtime="transformers")


def test_a_lone_tokenizer_json_is_read_as_transformers_only_on_request():
    lone = read_sample("wordpiece")
    assert list(readable_files(lone)) == ["tokenizers"]
    assert "transformers" in readable_files(lone.read_as(runtime="transformers"))


def test_a_config_cannot_name_a_file_outside_its_folder(tmp_path):
    (outside := tmp_path / "words.txt").write_text("a")
    config = {"vocab_file": str(outside), "init_inputs": [str(outside)], "sep_token": "/", "unk_token": ".."}
    assert describe._without_outside_files(config) == {"init_inputs": [], "sep_token": "/", "unk_token": ".."}


def test_trace_lists_the_changes_and_encode_warns_of_them(tok):
    def run(*arguments):
        return CliRunner().invoke(main, [*arguments, "Hello"])

    assert (
        "Cause: add_prefix_space in tokenizer_config.json."
        in run("trace", "model-folder::transformers").stdout
    )
    (change,) = json.loads(run("trace", "--json", "model-folder::transformers").stdout)["changes"]
    assert change["stage"] == "pre_tokenizer"
    assert "sets add_prefix_space to true" in run("encode", "model-folder").stderr
    assert run("encode", "model-folder::transformers").stderr == ""
