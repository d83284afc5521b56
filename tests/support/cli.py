"""Helpers that run the command line, in this process or in a shell."""

import os
import shlex
import subprocess
import sys

import tokenizers
from click.testing import CliRunner

from tests.support import ROOT
from tokviz.cli import main
from tokviz.formats.sources.samples import read_sample

HOSTILE = "a\x1b[31m\x1b]0;title\x07\x9b\u202e\rb [bold]:smile:"


def run(*args, input=None, **env):
    env = {"NO_COLOR": None, "FORCE_COLOR": None, "TERM": "xterm-256color", "COLUMNS": "80", **env}
    return CliRunner().invoke(main, list(map(str, args)), input=input, env=env, catch_exceptions=False)


def run_in_shell(script, **env):
    """Run a shell script in which `tokviz` is this checkout's, and return its status, output and errors."""
    done = subprocess.run(
        ["sh", "-c", f'tokviz() {{ {shlex.quote(sys.executable)} -m tokviz "$@"; }}\n{script}'],
        env={**os.environ, "PYTHONPATH": str(ROOT), **env},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )
    return done.returncode, done.stdout, done.stderr


def reference(name):
    return tokenizers.Tokenizer.from_buffer(read_sample(name).data)
