"""Rules for all commands: how input is read, and where output goes."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from tests.support import DATA, ROOT
from tests.support.cli import reference, run
from tokviz.cli import main
from tokviz.formats.sources.samples import read_sample

STATS = ["stats", "tok.json", "--engine", "tokviz", "--corpus", "mine.csv"]


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "sample_configs/wordlevel-stories.json", "tok.json")
    Path("mine.csv").write_text("id,text\n1,the cat\n")
    Path("model").mkdir()
    shutil.copy("tok.json", "model/tokenizer.json")
    Path("link.csv").symlink_to("mine.csv")


@pytest.mark.parametrize(
    "args",
    [
        [*STATS, "--csv", "mine.csv"],
        [*STATS, "--csv", "link.csv"],
        [*STATS, "--csv", "./tok.json"],
        ["trace", "tok.json", "hi", "--html", "tok.json"],
        ["trace", "model", "hi", "--html", "model/tokenizer.json"],
        ["trace", "tok.json", "--file", "mine.csv", "--html", "mine.csv"],
        ["vocab", "tok.json", "--csv", "tok.json"],
        ["vocab", "unigram", "--compare", "tok.json", "--csv", "model/../tok.json"],
    ],
    ids=" ".join,
)
def test_an_output_never_overwrites_an_input(args):
    before = Path(args[-1]).read_bytes()
    result = run(*args)
    assert (result.exit_code, Path(args[-1]).read_bytes()) == (2, before)
    assert "is an input of this command" in result.stderr


@pytest.mark.parametrize(
    "args",
    [
        [*STATS, "--csv"],
        ["trace", "tok.json", "hi", "--html"],
        ["vocab", "tok.json", "--csv"],
        ["check", "bpe-broken", "--quick", "--fix"],
    ],
    ids=lambda args: args[0],
)
def test_a_dash_is_standard_output_and_gets_only_the_file(args):
    run(*args, "out")
    random_id = re.compile(rb"[0-9a-f]{8,}")  # an HTML page has one
    assert random_id.sub(b"", run(*args, "-").stdout_bytes) == random_id.sub(b"", Path("out").read_bytes())
    assert not Path("-").exists()
    assert "would both write" in run(*args, "-", "--json").stderr


def test_a_failed_write_leaves_the_old_file_and_nothing_else(monkeypatch):
    def disk_full(path, data):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    Path("out.csv").write_text("old")
    names = sorted(os.listdir())
    monkeypatch.setattr(Path, "write_bytes", disk_full)
    assert "No space left" in run("vocab", "tok.json", "--csv", "out.csv").stderr
    assert (Path("out.csv").read_text(), sorted(os.listdir())) == ("old", names)


def test_a_replaced_file_keeps_its_links_and_permissions():
    Path("mine.csv").chmod(0o600)
    run("vocab", "tok.json", "--csv", "link.csv")
    assert (Path("link.csv").is_symlink(), Path("mine.csv").stat().st_mode & 0o777) == (True, 0o600)
    assert "<bos>" in Path("mine.csv").read_text(encoding="utf-8")


def test_redirected_output_is_utf8_in_any_locale():
    ids = reference("byte-bpe").encode("東é").ids
    result = CliRunner(charset="cp1252").invoke(main, ["decode", "byte-bpe", *map(str, ids)])
    assert result.stdout_bytes.decode().strip() == "東é"


def test_click_does_not_expand_a_text_on_windows(monkeypatch, capsys):
    class Windows:
        name = "nt"

        def __getattr__(self, name):
            return getattr(os, name)

    monkeypatch.setattr(click.core, "os", Windows())
    monkeypatch.setattr(sys, "argv", ["tokviz", "encode", "byte-bpe", "*.csv", "--json"])
    main(standalone_mode=False)
    assert json.loads(capsys.readouterr().out)["ids"] == reference("byte-bpe").encode("*.csv").ids


def test_ids_that_had_to_be_found_are_shown_and_can_be_chosen():
    assert run("decode", "wordpiece-opcodes", "[75, 72]").stderr == ""
    found = run("decode", "wordpiece-opcodes", input='{"count": 2, "tokens": [75, 72]}'.encode("utf-16"))
    assert (found.stdout, found.stderr) == ("push mov\n", "Note: Read 2 ids from tokens: [75, 72].\n")
    batch = "[[75], [72]]"
    assert "--list N" in run("decode", "wordpiece-opcodes", batch).stderr
    assert run("decode", "wordpiece-opcodes", batch, "--list", 2).stdout == "mov\n"
    assert run("decode", "wordpiece-opcodes", batch, "--list", 3).exit_code == 2
    assert (
        run(
            "diagnose", "wordpiece-opcodes", "mov", "--no-special-tokens", "--ids", batch, "--list", 2
        ).exit_code
        == 0
    )


def test_a_table_is_read_with_the_chosen_encoding_and_header():
    args = [*STATS[:-1], DATA / "inputs/tables/cp1252.csv", "--json"]
    assert "cp1252" in run(*args).stderr
    assert json.loads(run(*args, "--encoding", "cp1252").stdout)["rows"][0]["texts"] == 2
    chosen = ["--encoding", "cp1252", "--header-row", 0, "--column", 3]
    assert json.loads(run(*args, *chosen).stdout)["rows"][0]["texts"] == 3


def test_verify_fails_on_unchecked_strings_until_they_are_ignored():
    Path("golden.json").write_text('[{"utterance": "The boat", "ids": [5, 6, 7]}]')
    refused = run("verify", "tok.json", "golden.json")
    assert (refused.exit_code, '--ignore "utterance"' in refused.stderr) == (2, True)
    assert run("verify", "tok.json", "golden.json", "--ignore", "utterance").exit_code == 0


@pytest.mark.parametrize("name", ["tokenizer.json", "tokenizer_config.json"])
def test_no_file_of_a_models_folder_is_overwritten(name, tmp_path):
    files = {"tokenizer.json": read_sample("wordpiece").data, "tokenizer_config.json": b"{}"}
    for file, data in files.items():
        (tmp_path / file).write_bytes(data)
    result = CliRunner().invoke(
        main, ["trace", f"{tmp_path}::tokenizers", "a", "--html", str(tmp_path / name)]
    )
    assert (result.exit_code, (tmp_path / name).read_bytes()) == (2, files[name])
