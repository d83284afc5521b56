"""The `tokviz add-tokens` command."""

import warnings
from dataclasses import asdict

import click

from tokviz.analysis.savings import savings
from tokviz.cli import options, output
from tokviz.cli.destination import destination
from tokviz.engine.new_tokens import token_entries
from tokviz.errors import TokvizError
from tokviz.formats.sources.files import read_file
from tokviz.formats.text import decode_text
from tokviz.formats.token_list import read_token_list
from tokviz.views.savings.terminal import savings_lines


@click.command("add-tokens")
@options.source
@click.argument("tokens", metavar="[TOKEN]...", nargs=-1)
@click.option("--file", "-f", metavar="FILE", help="Read more tokens: one on each line, or a JSON list.")
@click.option("--single-word", is_flag=True, help="Match the tokens only as whole words.")
@click.option("--lstrip", is_flag=True, help="Let each token take the whitespace before it.")
@click.option("--rstrip", is_flag=True, help="Let each token take the whitespace after it.")
@click.option("--special", is_flag=True, help="Add special tokens, which decoding can skip.")
@click.option(
    "--normalized/--no-normalized",
    default=None,
    help="Search the normalized text (the default, except for special tokens).",
)
@click.option(
    "--corpus", "-c", "corpora", multiple=True, metavar="FILE", help="Count hits and savings in this file."
)
@click.option("--column", metavar="NAME", help="The column of the corpus that contains the text.")
@click.option("--out", "-o", metavar="OUT", help="Write the new tokenizer.json. SOURCE is never changed.")
@options.as_json
def command(
    source: str,
    tokens: tuple[str, ...],
    file: str | None,
    corpora: tuple[str, ...],
    column: str | None,
    out: str | None,
    as_json: bool,
    **flags: bool | None,
) -> None:
    """Add tokens, and show their ids, problems and savings."""
    copy = destination("--out", out, sources=[source], files=[file, *corpora], as_json=as_json)
    listed = "" if file is None else decode_text(read_file(file).data, file)[0]
    chosen = {name: value for name, value in flags.items() if value is not None}
    given = [*({"content": token, **chosen} for token in tokens), *read_token_list(listed, chosen)]
    if not (entries := token_entries(given)):
        raise TokvizError("There are no tokens to add. Give them as arguments, or with --file.")
    result = savings(options.load(source), entries, corpora, column=column)
    for notice in result.notices:
        output.note(notice)
    if copy:
        with warnings.catch_warnings(action="ignore"):
            copy.write(result.tokenizer.to_json().encode())
        output.note(f"Wrote {out}. {result.tokenizer.parts.export_note}".strip())
    if as_json:
        rows = list(map(asdict, result.rows))
        output.print_json({"tokens": rows, "before": result.before, "after": result.after})
    elif out != "-":
        output.print_lines(savings_lines(result))
