"""The `tokviz verify` command."""

import click

import tokviz
from tokviz.cli import options, output
from tokviz.errors import TokvizError, quote
from tokviz.formats.golden.keys import UnusedStringsError
from tokviz.views.verify.terminal import verification_lines


@click.command("verify")
@options.source
@click.argument("golden")
@click.option("--texts", metavar="FILE", help="The texts, for a golden file that has only ids.")
@click.option("--model", metavar="NAME", help="Which model's cases to run, in a file that has several.")
@click.option(
    "--ignore", multiple=True, metavar="KEY", help="Run although the strings under this key are not checked."
)
@click.option("--all", "every_case", is_flag=True, help="List every case, not just a few of each cause.")
@options.from_runtime
@options.edits
@options.as_json
def command(
    source: str,
    golden: str,
    texts: str | None,
    model: str | None,
    ignore: tuple[str, ...],
    every_case: bool,
    from_runtime: str | None,
    edits: tuple[str, ...],
    as_json: bool,
) -> None:
    """Run a golden file, and group its failures by cause."""
    try:
        tokenizer = options.load(source, edits)
        result = tokviz.verify(
            tokenizer, golden, texts, model=model, ignore=ignore, from_runtime=from_runtime
        )
    except UnusedStringsError as error:
        raise TokvizError(f"{error} The option is --ignore {quote(error.keys[0])}.") from None
    if as_json:
        output.print_json(result.to_dict())
    else:
        output.print_lines(verification_lines(result, every_case=every_case))
    if result.failed:
        raise SystemExit(1)
