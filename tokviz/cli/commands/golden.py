"""The `tokviz golden` command."""

import click

import tokviz
from tokviz.cli import options


@click.command("golden")
@options.source
@options.edits
@click.option("--json", is_flag=True, expose_value=False, help="No effect: a golden file is always JSON.")
def command(source: str, edits: tuple[str, ...]) -> None:
    """Print a golden file of difficult texts, for testing a port."""
    print(tokviz.golden_file(options.load(source, edits)), end="")
