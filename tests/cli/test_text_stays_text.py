"""No command lets a text, a token or a file name act on the terminal, or in a spreadsheet."""

import json
import re

import pytest
from click.testing import CliRunner

from tests.support import hostile
from tests.support.hostile import ESCAPES, NAME, TEXT
from tokviz.cli import COMMANDS, main

IDS = " ".join(map(str, hostile.ids(TEXT)))
#: Colours, and what a progress bar needs to redraw its line. No payload has these.
OURS = r"\x1b\[[0-9;]*m|\x1b\[\?25[lh]|\r?\x1b\[(?:2K|1A)"
#: A word in capitals is replaced by the path of that file.
RUNS = [
    ["encode", "A", TEXT],
    ["encode", "B", TEXT, "--readable", "--pair", TEXT],
    ["encode", "BROKEN", TEXT],
    ["encode", f"{NAME}.absent.json", TEXT],
    ["encode", "A", "a", "--set", f"{ESCAPES}={ESCAPES}"],
    ["encode", "A", "a", f"--{ESCAPES}"],
    ["encode", "A", "a", ESCAPES],
    ["decode", "A", IDS, "99999", "--special-tokens"],
    ["decode", "A", ESCAPES],
    ["trace", "A", TEXT],
    ["trace", "B", ESCAPES, "--explain"],
    ["diagnose", "A", TEXT, "--ids", " ".join(map(str, hostile.ids(TEXT.lower())))],
    ["diagnose", "A", TEXT, "--ids", "1 7 8 9"],
    ["diagnose", "B", TEXT, "--ids", IDS, "--other", "A"],
    ["chat", "A", "MESSAGES", "--template", "chatml", "--origins", "--response-marker", ESCAPES],
    ["chat", "A", "MESSAGES", "--template", "chatml", "--other", "B", "--other-template", "plain"],
    ["check", "FAULTY"],
    ["check", "BROKEN"],
    ["check", "BROKEN", "--fix", "OUT"],
    ["diff", "A", "B"],
    ["diff", "A", "B", TEXT],
    ["verify", "A", "GOLDEN", "--model", NAME, "--all"],
    ["verify", "A", "GOLDEN"],
    ["verify", "A", "CORPUS"],
    ["golden", "A"],
    ["add-tokens", "A", ESCAPES, "--corpus", "CORPUS", "--column", NAME],
    ["encode", "A", ESCAPES, "--labels", ESCAPES],
    ["parity", "A", "B", "--corpus", "CORPUS", "--column", NAME],
    ["vocab", "A", "--limit", "500"],
    ["vocab", "A", "--search", ESCAPES],
    ["vocab", "A", "--regex", f"({ESCAPES}"],
    ["vocab", "A", "--card", "1"],
    ["vocab", "A", "--compare", "B"],
    ["stats", "A", "B", "--corpus", "CORPUS", "--column", NAME, "--engine", "tokviz"],
    ["stats", "A", "--corpus", "CORPUS", "--column", ESCAPES],
    ["stats", "A", "--corpus", "CORPUS", "--format", ESCAPES],
]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    contents = {
        "A": hostile.tokenizer(),
        "B": hostile.tokenizer(other=True),
        "FAULTY": hostile.invalid_tokenizer(loads=True),
        "BROKEN": hostile.invalid_tokenizer(loads=False),
        "GOLDEN": hostile.golden(),
        "CORPUS": hostile.corpus(),
        "MESSAGES": json.dumps([{"role": role, "content": TEXT} for role in ("user", "assistant")]).encode(),
    }
    paths = {key: folder / f"{NAME}{key}.json{'l' * (key == 'CORPUS')}" for key in [*contents, "OUT"]}
    for key, data in contents.items():
        paths[key].write_bytes(data)
    return paths


def run(args, files):
    env = {"NO_COLOR": None, "FORCE_COLOR": "1", "TERM": "xterm-256color", "COLUMNS": "200"}
    args = [str(files.get(arg, arg)) for arg in args]
    return CliRunner().invoke(main, args, env=env, color=True, catch_exceptions=False)


def test_every_command_is_tried():
    assert {args[0] for args in RUNS} == set(COMMANDS) - {"app"}


@pytest.mark.parametrize("style", [[], ["--json"]], ids=["text", "json"])
@pytest.mark.parametrize("args", RUNS, ids=lambda args: args[0])
def test_only_our_own_colours_reach_the_terminal(args, style, files):
    printed = re.sub(OURS, "", run([*args, *style], files).output)
    assert printed.strip()
    assert not re.search(r".{0,60}[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e]", printed)


def test_markup_is_printed_as_it_is(files):
    printed = run(["encode", "A", TEXT], files).output
    assert hostile.RICH in printed
    assert hostile.MARKDOWN in printed


@pytest.mark.parametrize(
    "args",
    [
        ["vocab", "A"],
        ["vocab", "A", "--compare", "B"],
        ["stats", "A", "--corpus", "CORPUS", "--column", NAME, "--engine", "tokviz"],
    ],
)
def test_no_cell_of_a_csv_is_a_formula(args, files, tmp_path):
    run([*args, "--csv", tmp_path / "out.csv"], files)
    data = (tmp_path / "out.csv").read_bytes()
    assert b"'=1+1" in data
    hostile.assert_harmless_csv(data)
