"""The page that lists the options of each command, from the texts that `--help` shows."""

import inspect
from collections.abc import Iterator

import click

from scripts.write_docs.markdown import document, table
from tokviz.cli import main

_INTRODUCTION = """\
`tokviz COMMAND --help` shows the same texts. [The command line](cli.md) has examples, JSON keys and exit
statuses."""


def _section(name: str, parent: click.Context) -> Iterator[str]:
    command = main.get_command(parent, name)
    assert command is not None
    context = click.Context(command, parent, name)
    options = [parameter for parameter in command.params if isinstance(parameter, click.Option)]
    records = [record for option in options if (record := option.get_help_record(context))]
    yield f"## {name}"
    yield f"`tokviz {name} {' '.join(command.collect_usage_pieces(context))}`"
    yield inspect.cleandoc(command.help or "").replace("\b\n", "")
    if records:
        yield table(["option", "effect"], [(f"`{flag}`", " ".join(text.split())) for flag, text in records])


def page() -> str:
    context = click.Context(main)
    sections = [block for name in main.list_commands(context) for block in _section(name, context)]
    return document("Command options", "the help texts in tokviz/cli/", [_INTRODUCTION, *sections])
