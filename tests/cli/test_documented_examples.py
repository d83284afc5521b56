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

BLOCKS = re.findall(
    r"```console\n(.*?)```", (ROOT / "docs/reference/cli.md").read_text(encoding="utf-8"), re.DOTALL
)


@pytest.mark.parametrize("block", BLOCKS, ids=lambda block: block.partition("\n")[0][2:50])
def test_the_examples_print_what_the_page_shows(block, tmp_path):
    for folder in ("sample_configs", "tests"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    examples = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)
    assert examples
    for command, shown in examples:
        done = subprocess.run(
            ["sh", "-c", f'tokviz() {{ {shlex.quote(sys.executable)} -m tokviz "$@"; }}; {command}'],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": str(ROOT), "COLUMNS": "100", "NO_COLOR": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode in (0, 1) or shown.startswith("Error"), done.stderr
        assert "Traceback" not in done.stderr
        printed = "".join(f"{line.rstrip()}\n" for line in (done.stdout or done.stderr).splitlines())
        lines = [
            r"(?:.*\n)*" if line.strip() == "…" else re.escape(line.rstrip()) + "\n"
            for line in shown.splitlines()
        ]
        assert not shown or re.fullmatch("".join(lines), printed), f"$ {command}\n{printed}"
