"""The `tokviz` command.

To add a subcommand, write `tokviz/cli/NAME.py` with a click command called `command`, and list it below.
`options` has the arguments that commands share, and `output` prints. Import analyses and views inside
the function, so that `--help` stays quick. A `TokvizError` becomes a message and exit status 2; for status 1,
raise `SystemExit(1)`.
"""

import click

from tokviz.cli.group import Commands

COMMANDS = [
    "encode",
    "decode",
    "trace",
    "diagnose",
    "check",
    "diff",
    "verify",
    "golden",
    "vocab",
    "stats",
]


@click.group(cls=Commands, names=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="tokviz", message="tokviz %(version)s")
def main() -> None:
    """A debugger for tokenizers. With no command, opens the app with each SOURCE in its picker.

    A SOURCE is a file, a folder with a tokenizer.json, a Hub id (name or name@revision), or a bundled sample:
    wordpiece, byte-bpe, sentencepiece-bpe, unigram, wordlevel-stories, wordpiece-opcodes or bpe-broken.

    Exit status: 0 fine, 1 differences or faults found, 2 could not run.
    """
