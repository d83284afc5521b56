"""Run each `console` block of docs/reference/cli.md.

In the expected output, a line of `…` matches any lines.
"""

import os
import re
import shlex
import subprocess
import sys

import pytest

from tests.support import ROOT
from tests.support.cli import run

TERMINAL = {"COLUMNS": "100", "NO_COLOR": "1"}
BLOCKS = re.findall(
    r"```console\n(.*?)```", (ROOT / "docs/reference/cli.md").read_text(encoding="utf-8"), re.DOTALL
)


def examples_in(block):
    """Return each command of a block with the output that the page shows."""
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)


def needs_shell(command):
    return not command.startswith("tokviz ") or not set("|<>;&$").isdisjoint(re.sub("'.*?'", "", command))


def run_in_shell(command):
    done = subprocess.run(
        ["sh", "-c", f'tokviz() {{ {shlex.quote(sys.executable)} -m tokviz "$@"; }}; {command}'],
        env={**os.environ, "PYTHONPATH": str(ROOT), **TERMINAL},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    return done.returncode, done.stdout, done.stderr


def run_in_process(command):
    result = run(*shlex.split(command)[1:], **TERMINAL)
    return result.exit_code, result.stdout, result.stderr


def case(block):
    is_slow = any(needs_shell(command) for command, _ in examples_in(block))
    return pytest.param(block, id=block.partition("\n")[0][2:50], marks=[pytest.mark.slow] * is_slow)


@pytest.mark.parametrize("block", list(map(case, BLOCKS)))
def test_the_examples_print_what_the_page_shows(block, tmp_path, monkeypatch):
    for folder in ("sample_configs", "tests"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)
    assert examples_in(block)
    for command, shown in examples_in(block):
        status, output, errors = (run_in_shell if needs_shell(command) else run_in_process)(command)
        assert status in (0, 1) or shown.startswith("Error"), errors
        assert "Traceback" not in errors
        printed = "".join(f"{line.rstrip()}\n" for line in (output or errors).splitlines())
        lines = [
            r"(?:.*\n)*" if line.strip() == "…" else re.escape(line.rstrip()) + "\n"
            for line in shown.splitlines()
        ]
        assert re.fullmatch("".join(lines), printed), f"$ {command}\n{printed}"
