import csv
import json

import tokenizers
from click.testing import CliRunner

from tests.support import ROOT
from tokviz.cli import main

LIBRARY = tokenizers.Tokenizer.from_file(str(ROOT / "sample_configs" / "byte-bpe.json"))


def stats(*arguments, input=None):
    return CliRunner().invoke(main, ["stats", *map(str, arguments)], input=input, catch_exceptions=False)


def test_several_files_follow_one_option(tmp_path):
    a, b, out = tmp_path / "a.txt", tmp_path / "=b.csv", tmp_path / "out.csv"
    a.write_text("Hello world\n")
    b.write_text("id;text\n1;Good, day\n")
    done = stats("byte-bpe", "unigram", "--corpus", a, b, "--json", "--csv", out, "--max-length", 1)
    rows = json.loads(done.stdout)["rows"]
    assert done.exit_code == 0
    assert [(row["corpus"], row["tokens"], row["texts_cut"]) for row in rows[::2]] == [
        ("a.txt", len(LIBRARY.encode("Hello world")), 1),
        ("=b.csv", len(LIBRARY.encode("Good, day")), 1),
    ]
    saved = list(csv.DictReader(out.read_text(encoding="utf-8-sig").splitlines()))
    assert (saved[2]["corpus"], saved[2]["tokens"]) == ("'=b.csv", str(rows[2]["tokens"]))


def test_standard_input_serves_every_tokenizer_and_cannot_act_on_the_terminal():
    printed = stats("byte-bpe", "wordpiece", "-c", "-", input="\x1b[2J 東京\n").stdout
    assert "standard input: 1 text, 2 words, 11 bytes" in printed
    assert "⟨ESC⟩[2J 東京" in printed and "\x1b" not in printed
    assert "Special tokens, padding and truncation are left out" in printed


def test_a_bad_row_stops_it_unless_skipped(tmp_path):
    file = tmp_path / "a.jsonl"
    file.write_text('{"text": "a"}\n' * 30 + "oops\n")
    stopped = stats("byte-bpe", "-c", file)
    assert stopped.exit_code == 2 and "a.jsonl, line 31" in stopped.stderr
    skipped = stats("byte-bpe", "-c", file, "--skip-bad-rows", "--json")
    assert json.loads(skipped.stdout)["rows"][0]["texts"] == 30
    assert "line 31 was skipped" in skipped.stderr


def test_without_a_corpus_the_sample_is_used_and_credited():
    done = stats("byte-bpe")
    assert "model-written" in done.stderr and "Swahili" in done.stdout
