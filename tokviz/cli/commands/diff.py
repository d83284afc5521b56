"""The `tokviz diff` command."""

import click

import tokviz
from tokviz.cli import options, output
from tokviz.views.diff.json import diff_fields
from tokviz.views.diff.terminal import diff_sections


@click.command("diff")
@click.argument("a")
@click.argument("b")
@click.argument("text", required=False)
@click.option("--file", "-f", metavar="FILE", help="Read the text from this UTF-8 file; - is standard input.")
@options.encoding
@options.pattern
@options.as_json
def command(
    a: str,
    b: str,
    text: str | None,
    file: str | None,
    pair: str | None,
    pre_split: bool,
    special_tokens: bool,
    as_json: bool,
) -> None:
    """Show how two tokenizers differ, and why.

    With a text, names the component that causes the difference on that text. Also searches for a short text
    on which the two tokenizers disagree.
    """
    given = None if text is None and file is None else options.read_text(text, file)
    texts = (None, None) if given is None else options.inputs(given, pair, pre_split)
    diff = tokviz.diff(options.load(a), options.load(b), *texts, add_special_tokens=special_tokens)
    if as_json:
        output.print_json(diff_fields(diff))
    else:
        output.print_lines([f"A: {diff.a.name}", f"B: {diff.b.name}"])
        output.print_sections(diff_sections(diff), indent=2)
    if diff.config or diff.blame or diff.counterexample is not None:
        raise SystemExit(1)
