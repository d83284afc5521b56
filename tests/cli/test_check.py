import json

import pytest
import tokenizers
from click.testing import CliRunner

from tests.support import DATA
from tests.support.damage import VALID
from tokviz.cli import main


def run(*args):
    return CliRunner().invoke(main, ["check", *map(str, args)], catch_exceptions=False)


@pytest.mark.parametrize(
    ("source", "status"),
    [("wordpiece", 0), ("wordlevel-stories", 0), (DATA / "faulty/unk-null-bpe.json", 1), ("absent.json", 2)],
)
def test_the_exit_status_is_1_for_errors_and_warnings_but_never_for_notes(source, status):
    assert run(source).exit_code == status


def test_json_has_each_finding_with_its_fix():
    findings = json.loads(run("bpe-broken", "--json", "--quick").stdout)["findings"]
    finding = next(finding for finding in findings if finding["path"] == "pre_tokenizer.behavior")
    assert (finding["code"], finding["severity"]) == ("unknown-name", "error")
    assert finding["fix"]["description"] == 'Set it to "Removed".'


def test_fix_writes_a_copy_and_lists_every_change(tmp_path):
    result = run(DATA / "starter/bpe-broken.txt", "--fix", tmp_path / "out.json")
    assert tokenizers.Tokenizer.from_file(str(tmp_path / "out.json")).encode("ö").ids == [0xC3, 0xB6]
    assert result.stdout.count("\nfixed ") == 8
    assert "This changes ids and drops data." in result.stdout


def test_only_limits_the_fixes_and_the_remaining_findings_are_shown(tmp_path):
    result = run("bpe-broken", "--fix", tmp_path / "out.json", "--only", "unknown-name")
    assert "with 1 fix. It still has 4 errors, 2 warnings" in result.stdout


@pytest.mark.parametrize("out", ["tokenizer.json", "link.json"])
def test_fix_never_writes_over_the_original(tmp_path, out):
    data = (DATA / "faulty/id-str.json").read_bytes()
    (tmp_path / "tokenizer.json").write_bytes(data)
    (tmp_path / "link.json").symlink_to(tmp_path / "tokenizer.json")
    result = run(tmp_path, "--fix", tmp_path / out)
    assert (result.exit_code, (tmp_path / "tokenizer.json").read_bytes()) == (2, data)
    assert "is an input" in result.stderr


def test_nothing_in_the_file_acts_on_the_terminal(tmp_path):
    (tmp_path / "t.json").write_text(json.dumps(VALID["words"] | {"\x1b[31m\u202e[bold]": 1}))
    printed = run(tmp_path / "t.json", "--fix", tmp_path / "out.json").stdout
    assert "[bold]" in printed and not {"\x1b", "\u202e"} & set(printed)
