import json

import pytest
from click.testing import CliRunner

from tests.support import DATA, hub_file
from tokviz.cli import main


def vocab(*arguments):
    return CliRunner().invoke(main, ["vocab", *map(str, arguments)], catch_exceptions=False)


def test_json_lists_every_token_unless_limited():
    assert len(json.loads(vocab("wordlevel-stories", "--json").stdout)["rows"]) == 88
    limited = json.loads(vocab("wordlevel-stories", "--json", "-n", 3).stdout)
    assert (len(limited["rows"]), limited["matched"]) == (3, 88)


@pytest.mark.hub
def test_search_by_text():
    row = json.loads(vocab(hub_file("gpt2"), "--search", " the", "--json").stdout)["rows"][0]
    assert (row["id"], row["token"], row["text"], row["bytes"]) == (262, "Ġthe", " the", "20 74 68 65")


def test_the_table_and_the_card_as_text():
    file = DATA / "faulty" / "id-2e9.json"
    assert vocab(file, "--ids", "1-").stdout.splitlines()[1].split()[:2] == ["2000000000", "a"]
    assert "U+0061  61  latin small letter a" in vocab(file, "--card", 2_000_000_000).stdout


def test_a_token_cannot_act_on_the_terminal(tmp_path):
    config = json.loads((DATA / "faulty" / "id-2e9.json").read_text())
    config["model"]["vocab"]["\x1b[2J \u202e"] = 1
    (tmp_path / "tokenizer.json").write_text(json.dumps(config))
    for options in ([], ["--card", 1], ["--list", "unreachable"], ["--csv", "-"], ["--json"]):
        printed = vocab(tmp_path, *options).stdout
        assert "[2J" in printed and "\x1b" not in printed


def test_compare_exits_with_1_on_a_difference_and_writes_the_id_map(tmp_path):
    assert vocab("unigram", "--compare", "unigram").exit_code == 0
    result = vocab("unigram", "--compare", "wordpiece", "--csv", tmp_path / "map.csv")
    assert result.exit_code == 1 and "Can B reuse A's embeddings?" in result.stdout
    assert (tmp_path / "map.csv").read_bytes().startswith(b'\xef\xbb\xbf"id_a","id_b"')


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--regex", "["], "not a valid regex"),
        (["--length", "long"], "not a number or a range"),
        (["--script", "Latn"], 'Did you mean "Latin"'),
        (["--card", 99], "no id 99"),
        (["--card", 1, "--search", "a"], "cannot be combined"),
    ],
)
def test_bad_options_are_explained(options, message):
    result = vocab("wordlevel-stories", *options)
    assert result.exit_code == 2 and message in result.stderr
