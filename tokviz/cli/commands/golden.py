"""`tokviz golden`."""

import click

import tokviz
from tokviz.cli import options


@click.command("golden")
@options.source
@options.edits
@click.option("--json", is_flag=True, expose_value=False, help="Changes nothing: a golden file is JSON.")
def command(source: str, edits: tuple[str, ...]) -> None:
    """Print a golden file of tricky texts, to test a port with."""
    print(tokviz.golden_file(options.load(source, edits)), end="")
