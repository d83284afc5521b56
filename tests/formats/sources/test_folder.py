"""Folders, zips and several uploads give the same files."""

import io
import json
import zipfile

import pytest
import tokenizers

import tokviz
from tokviz import limits
from tokviz.errors import LimitError, TokvizError
from tokviz.formats.sources.files import RawFile
from tokviz.formats.sources.folder import read_uploads
from tokviz.formats.sources.resolve import read_source
from tokviz.formats.sources.samples import read_sample

FILES = {
    "tokenizer.json": read_sample("wordlevel-stories").data,
    "tokenizer_config.json": b'{"eos_token": {"content": "<eos>"}, "chat_template": "{{ messages }}"}',
    "generation_config.json": b'{"eos_token_id": [2, 3]}',
}
OTHERS = {"model.safetensors": b"weights", "tokenization_custom.py": b"raise SystemExit"}


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def test_a_folder_gives_its_tokenizer_files_and_what_they_say(tmp_path):
    assert dict(read_source(write(tmp_path, FILES | OTHERS)).files) == FILES
    info = tokviz.load(tmp_path).info
    assert (info.roles, info.stop_ids) == ({"eos_token": "<eos>"}, (2, 3))
    assert info.chat_templates == {"default": "{{ messages }}"}


@pytest.mark.parametrize("prefix", ["", "model/", "a/b/"])
def test_a_zip_gives_the_files_of_its_model(prefix, tmp_path):
    files = {prefix + name: data for name, data in (FILES | OTHERS).items()}
    data = zipped(files | {f"__MACOSX/{prefix}._tokenizer.json": b"", f"{prefix}onnx/tokenizer.json": b"{}"})
    assert dict(read_source(data).files) == FILES
    assert dict(read_source(write(tmp_path, {"any name": data}) / "any name").files) == FILES


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (zipped({"a/tokenizer.json": b"{}", "b/tokenizer.json": b"{}"}), "several tokenizers"),
        (zipped(OTHERS), "has no tokenizer"),
        (zipped(FILES)[:200], "Cannot read the zip"),
    ],
    ids=["two", "none", "truncated"],
)
def test_a_wrong_zip_is_explained(data, message):
    with pytest.raises(TokvizError, match=message):
        read_source(data)


def test_a_zip_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10_000)
    with pytest.raises(LimitError):
        read_source(zipped({"tokenizer.json": bytes(1_000_000)}))


def test_uploads_keep_their_roles_whatever_the_browser_called_them():
    names = ["my-model.json", "tokenizer_config (1).json", "generation_config.json"]
    bundle = read_uploads([*map(RawFile, names, FILES.values()), RawFile("notes.md", b"")])
    assert dict(bundle.files) == FILES
    assert "notes.md" in bundle.notices[0]
    with pytest.raises(TokvizError, match="one model at a time"):
        read_uploads([RawFile(name, FILES["tokenizer.json"]) for name in ("a.json", "b.json")])


def test_a_vocab_txt_is_read_with_the_settings_beside_it(tmp_path):
    write(tmp_path, FILES | {"vocab.txt": b"[PAD]\n[UNK]\n"})
    assert set(read_source(tmp_path / "vocab.txt").files) == FILES.keys() - {"tokenizer.json"} | {"vocab.txt"}


def test_a_home_made_json_is_called_that_and_not_repaired():
    data = json.dumps({"version": 2, "stoi": {"a": 0}, "itos": ["a"], "merges": []}).encode()
    with pytest.raises(TokvizError, match=r'home-made JSON file, with the keys \["version", "stoi"'):
        tokviz.load(data)
    assert [finding.code for finding in tokviz.check(data)] == ["unreadable"]


def test_a_miditok_file_gives_the_model_inside_it():
    inner = read_sample("unigram").data.decode()
    file = {"config": {}, "tokenization": "REMI", "miditok_version": "3.0.6", "_model": inner}
    tok = tokviz.load(json.dumps(file).encode())
    assert tok.encode("abc").ids == tokenizers.Tokenizer.from_str(inner).encode("abc").ids
    assert "MidiTok" in tok.notices[0]
    with pytest.raises(TokvizError, match="no trained model"):
        tokviz.load(json.dumps(file | {"_model": None}).encode())


def test_a_live_tokenizer_is_a_source():
    library = tokenizers.Tokenizer.from_str(read_sample("wordpiece").data.decode())
    library.add_tokens(["gizmo"])
    assert tokviz.load(library).encode("two gizmos").ids == library.encode("two gizmos").ids


def test_special_tokens_can_be_split_as_in_the_library():
    library = tokenizers.Tokenizer.from_str(read_sample("wordpiece").data.decode())
    library.encode_special_tokens = True
    tok = tokviz.load("wordpiece", split_special_tokens=True)
    with pytest.warns(UserWarning, match="library refuses it"):
        saved = tokviz.load(tok.to_json().encode())
    assert tok.encode("a [MASK]").ids == saved.encode("a [MASK]").ids == library.encode("a [MASK]").ids


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("wordpiece::tokenisers", 'Did you mean "tokenizers"'),
        ("wordpiece::zzz", "The runtimes are tokenizers"),
    ],
)
def test_an_unknown_runtime_is_explained(source, message):
    with pytest.raises(TokvizError, match=message):
        tokviz.load(source)
