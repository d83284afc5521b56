"""The `tokviz` command.

To add a subcommand, write a module in `commands/` with a click command named `command`, and list it in
`COMMANDS`. `options` has the arguments that commands share, and `output` prints. A `TokvizError` becomes a
message and exit status 2. For exit status 1, raise `SystemExit(1)`.
"""

import click

from tokviz.cli.group import Commands, Subcommand
from tokviz.formats.sources.samples import SAMPLES

COMMANDS = {
    "encode": Subcommand("encode", "Show the tokens and ids of a text."),
    "decode": Subcommand("decode", "Turn ids back into text."),
    "trace": Subcommand("trace", "Show every step from a text to its ids, and back."),
    "chat": Subcommand("chat", "Show the text, ids and labels of a conversation, and what is wrong."),
    "diagnose": Subcommand("diagnose", "Find why ids from another program differ."),
    "check": Subcommand("check", "List the problems in a tokenizer.json, with their fixes."),
    "diff": Subcommand("diff", "Show how two tokenizers differ, and why."),
    "parity": Subcommand("parity", "Check that every program that can read a model gives the same ids."),
    "verify": Subcommand("verify", "Run a golden file, and group its failures by cause."),
    "golden": Subcommand("golden", "Print a golden file of difficult texts, for testing a port."),
    "vocab": Subcommand("vocabulary", "List, search or compare a vocabulary."),
    "add-tokens": Subcommand("add_tokens", "Add tokens, and show their ids, problems and savings."),
    "stats": Subcommand("stats", "Measure tokenizers on a corpus."),
}

_HELP = f"""A debugger for tokenizers. Without a command, opens the app with each SOURCE in its picker.

A SOURCE is a tokenizer's file, a model's folder, a zip, a Hub id, a tiktoken name, or a bundled sample:
{", ".join(SAMPLES)}. SOURCE::RUNTIME chooses the program to follow, as in gpt2::transformers.

Exit status: 0 success, 1 differences or problems found, 2 could not run.
"""


@click.group(
    cls=Commands, subcommands=COMMANDS, help=_HELP, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(package_name="tokviz", message="tokviz %(version)s")
def main() -> None:
    """Run the command line."""
