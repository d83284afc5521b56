"""Run each `console` block of the manual, and the commands in the README.

In the expected output, a line of `…` matches any lines.
"""

import re
import shlex

import pytest

from tests.support import ROOT
from tests.support.cli import run, run_in_shell
from tokviz.cli import COMMANDS

TERMINAL = {"COLUMNS": "100", "NO_COLOR": "1"}
BLOCKS = [
    block
    for page in sorted((ROOT / "docs").rglob("*.md"))
    for block in re.findall(r"```console\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
]
README_COMMANDS = re.findall(
    rf"^tokviz (?:{'|'.join(COMMANDS)}) .*", (ROOT / "README.md").read_text(encoding="utf-8"), re.MULTILINE
)


def examples_in(block):
    """Return each command of a block with the output that the page shows."""
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)


def needs_shell(command):
    return not command.startswith("tokviz ") or not set("|<>;&$").isdisjoint(re.sub("'.*?'", "", command))


def run_in_process(command, **env):
    result = run(*shlex.split(command)[1:], **env)
    return result.exit_code, result.stdout, result.stderr


def case(block):
    is_slow = any(needs_shell(command) for command, _ in examples_in(block))
    return pytest.param(block, id=block.partition("\n")[0][2:50], marks=[pytest.mark.slow] * is_slow)


@pytest.fixture(autouse=True)
def _in_a_scratch_checkout(tmp_path, monkeypatch):
    for folder in ("sample_configs", "tests"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)


@pytest.mark.hub
@pytest.mark.parametrize("command", README_COMMANDS, ids=lambda command: command.split()[1])
def test_the_commands_of_the_readme_run(command):
    result = run(*shlex.split(command, comments=True)[1:])
    assert result.exit_code in (0, 1) and result.stdout, result.stderr
    assert all(cause in result.stdout for cause in re.findall(r"# (Cause: .*)", command))


@pytest.mark.parametrize("block", list(map(case, BLOCKS)))
def test_the_examples_print_what_the_page_shows(block):
    assert examples_in(block)
    for command, shown in examples_in(block):
        runner = run_in_shell if needs_shell(command) else run_in_process
        status, output, errors = runner(command, **TERMINAL)
        assert status in (0, 1) or shown.startswith("Error"), errors
        assert "Traceback" not in errors
        printed = "".join(f"{line.rstrip()}\n" for line in (output or errors).splitlines())
        lines = [
            r"(?:.*\n)*" if line.strip() == "…" else re.escape(line.rstrip()) + "\n"
            for line in shown.splitlines()
        ]
        assert re.fullmatch("".join(lines), printed), f"$ {command}\n{printed}"
