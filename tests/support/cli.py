"""Helpers that run the command line in this process."""

import tokenizers
from click.testing import CliRunner

from tokviz.cli import main
from tokviz.formats.sources.samples import read_sample

HOSTILE = "a\x1b[31m\x1b]0;title\x07\x9b\u202e\rb [bold]:smile:"


def run(*args, input=None, **env):
    env = {"NO_COLOR": None, "FORCE_COLOR": None, "TERM": "xterm-256color", "COLUMNS": "80", **env}
    return CliRunner().invoke(main, list(map(str, args)), input=input, env=env, catch_exceptions=False)


def reference(name):
    return tokenizers.Tokenizer.from_buffer(read_sample(name).data)
