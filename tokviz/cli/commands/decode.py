"""The `tokviz decode` command."""

import sys

import click

from tokviz.cli import options, output
from tokviz.errors import quote
from tokviz.views.core.terminal import literal


# Unknown options are let through, so that a negative id is reported as an invalid id.
@click.command("decode", context_settings={"ignore_unknown_options": True})
@options.source
@click.argument("ids", nargs=-1)
@click.option(
    "--file", "-f", metavar="FILE", help="Read the ids from this file. Default: IDS, or else standard input."
)
@click.option(
    "--special-tokens/--no-special-tokens", default=False, help="Keep special tokens (default: skip them)."
)
@options.id_list
@options.edits
@click.option(
    "--raw",
    is_flag=True,
    help="Write the exact text, with its control characters and without a final newline.",
)
@options.as_json
def command(
    source: str,
    ids: tuple[str, ...],
    file: str | None,
    special_tokens: bool,
    list_number: int | None,
    edits: tuple[str, ...],
    raw: bool,
    as_json: bool,
) -> None:
    """Turn ids back into text.

    IDS can be bare numbers, a list, or a printed tensor, array or dict.
    """
    if unknown_option := next((item for item in ids if item.startswith("--")), None):
        raise click.UsageError(f"No such option {quote(unknown_option)}.")
    tokenizer = options.load(source, edits)
    numbers = options.read_ids(" ".join(ids) if ids else None, file, list_number, what="IDS")
    text = tokenizer.decode(numbers, skip_special_tokens=not special_tokens)
    if unknown := [id_ for id_ in dict.fromkeys(numbers) if tokenizer.id_to_token(id_) is None]:
        output.note(
            f"Skipped ids that {tokenizer.name} does not have, as the library does: {quote(unknown)}."
        )
    if note := tokenizer.info.spare_rows_note(unknown):
        output.note(note)
    if as_json:
        output.print_json({"text": text, "ids": numbers, "unknown_ids": unknown})
    elif raw:
        sys.stdout.buffer.write(text.encode())
    else:
        print(literal(text))
