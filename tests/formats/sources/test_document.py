import gzip
import json
import pickle

import pytest
import tokenizers

from tests.support import DATA
from tokviz import limits
from tokviz.errors import LimitError, TokvizError
from tokviz.formats.sources.bundle import Bundle
from tokviz.formats.sources.resolve import read_source
from tokviz.formats.sources.samples import read_sample, samples
from tokviz.runtimes.load import read_document

STORIES = read_sample("wordlevel-stories").data
LOOKALIKES = [
    (
        b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 1355256\n",
        "Git LFS pointer.*git lfs pull",
    ),
    (b'\n<!DOCTYPE html>\n<html><script>\n{"model": {}}\n</script>', "HTML page"),
    ("<!DOCTYPE html>\r\n<html>".encode("utf-16"), "HTML page"),
    ({"tokenizer_class": "GPT2Tokenizer", "unk_token": "x"}, "tokenizer_config.json"),
    ({"model_max_length": 1024}, "tokenizer_config.json"),  # the whole of gpt2's
    ({"do_lower_case": True}, "tokenizer_config.json"),
    ({"architectures": ["BertModel"], "model_type": "bert"}, "a model's config.json"),
    ({"model_type": "vision-encoder-decoder", "decoder": {}}, "a model's config.json"),
    ({"unk_token": "[UNK]"}, "special_tokens_map.json"),
    ({"model": 0, "decoder": 1, "version": 2}, "vocab.json"),
    ({"class_name": "Tokenizer", "config": {"word_index": "{}"}}, "Keras"),
    (json.dumps(json.dumps({"class_name": "Tokenizer", "config": {}})).encode(), "Keras"),
    ({"config": {"pattern": "x"}, "vocab": []}, "tekken"),
    ({"cases": []}, "golden file"),
    ([1, 2], "JSON list"),
    (b"<unk>\t0\n<s>\t0\n", "SentencePiece .vocab"),
    (b"#version: 0.2\nh e\n", "merges.txt"),
    (b"[PAD]\r\n[unused0]\r\n", "vocab.txt"),
    (gzip.compress(STORIES), "compressed file"),
    (pickle.dumps({}), "pickle"),
    (b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", "a PNG image"),
    (b"\xff\xd8\xff\xe0\x00\x10JFIF", "a JPEG image"),
    (b"%PDF-1.7\n%\xe2\xe3", "a PDF file"),
    (b"\x08\x07\x12\x07pytorch\x1a\x031.9:\xb2\xc1\x01", "a binary file"),
    (b"\x7fELF\x02\x01" + bytes(30), "not a text file"),
    (b"Entry not found", "error message"),
    (STORIES[:2000], "cut off"),
]


@pytest.mark.parametrize(("content", "called"), LOOKALIKES, ids=[called for _, called in LOOKALIKES])
def test_a_lookalike_is_called_what_it_is(content, called):
    with pytest.raises(TokvizError, match=f"^mine.json is .*{called}"):
        read_document(
            Bundle.of("mine.json", content if isinstance(content, bytes) else json.dumps(content).encode())
        )


def test_errors_inside_a_tokenizer_are_left_to_the_engine():
    assert read_document(DATA / "starter/bpe-broken.txt").config["pre_tokenizer"]["behavior"] == "removed"
    assert read_document(Bundle.of("t", b'{"added_tokens": []}')).config == {"added_tokens": []}


def test_every_kind_of_source_gives_the_same_bytes(tmp_path):
    (tmp_path / "mine").mkdir()
    file = tmp_path / "mine/tokenizer.json"
    file.write_bytes(STORIES)
    files = [read_source(source) for source in (file, str(file), file.parent, STORIES, "wordlevel-stories")]
    assert {each.data for each in files} == {STORIES}
    assert [each.name for each in files[1:]] == [
        "mine/tokenizer.json",
        "mine",
        "tokenizer.json",
        "wordlevel-stories",
    ]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("tokeniser.json", 'no file "tokeniser.json". Did you mean "tokenizer.json"'),
        ("./nowhere/else", 'folder "nowhere" does not exist'),
        ("model", "has no tokenizer. It has.*weights.bin"),
        ("tokenizer.json/x.json", "Not a directory"),
        ("a\0b", "Cannot read"),
        ("x" * 5000, "Cannot read"),
        ('{"model": {}}', "as bytes"),
        ("", "not a source"),
        (None, "not a source"),
    ],
    ids=range(9),
)
def test_a_wrong_path_is_explained(source, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model").mkdir()
    (tmp_path / "model/weights.bin").touch()
    (tmp_path / "tokenizer.json").touch()
    with pytest.raises(TokvizError, match=message):
        read_source(source)


def test_a_file_over_the_limit_is_refused(tmp_path):
    with (tmp_path / "big.json").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    with pytest.raises(LimitError, match="100 MB"):
        read_source(tmp_path / "big.json")


def test_a_digest_depends_on_the_files_alone():
    files = {"a": b"1", "b": b"23"}
    assert Bundle("mine", files).digest == Bundle("theirs", dict(reversed(files.items()))).digest
    others = [{"a": b"12", "b": b"3"}, {"a": b"1", "c": b"23"}, {"a": b"1"}]
    assert Bundle("mine", files).digest not in {Bundle("mine", other).digest for other in others}


def test_a_bundle_cannot_be_changed():
    files = {"a": b"1"}
    bundle = Bundle("mine", files)
    files["a"] = b"2"
    assert bundle.files == {"a": b"1"}
    with pytest.raises(TypeError):
        bundle.files["a"] = b"2"


def test_a_sample_name_is_never_a_path():
    with pytest.raises(TokvizError, match="no sample"):
        read_sample("golden/modernbert-cases")


def test_every_bundled_tokenizer_is_listed():
    others = {path.name for path in samples()[0].path.parent.iterdir()} - {s.path.name for s in samples()}
    assert others == {"README.md", "chat", "golden", "languages.txt"}


@pytest.mark.parametrize("name", ["wordpiece", "byte-bpe", "sentencepiece-bpe", "unigram"])
def test_a_trained_sample_gives_english_subwords(name):
    library = tokenizers.Tokenizer.from_buffer(read_sample(name).data)
    text = "the children were playing in the garden after school, unbelievably loud!"
    encoding = library.encode(text, add_special_tokens=False)
    assert library.decode(encoding.ids) == text
    assert 13 < len(encoding) < 22


@pytest.mark.parametrize("name", ["byte-bpe", "sentencepiece-bpe"])
def test_a_byte_sample_loses_nothing(name):
    library = tokenizers.Tokenizer.from_buffer(read_sample(name).data)
    text = "Héllo,\t東京 🤗\nمرحبا"
    assert library.decode(library.encode(text).ids) == text
