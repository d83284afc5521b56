"""The `tokviz encode` command."""

import click

from tokviz.cli import options, output
from tokviz.engine.encoding import Encoding
from tokviz.errors import LimitError
from tokviz.views.encode.json import encoding_fields
from tokviz.views.encode.terminal import encoding_text


@click.command("encode")
@options.source
@options.text
@options.encoding
@options.edits
@options.readable
@click.option("--ids", "ids_only", is_flag=True, help="Print only the ids, on one line.")
@options.as_json
def command(
    source: str,
    text: str | None,
    file: str | None,
    pair: str | None,
    pre_split: bool,
    special_tokens: bool,
    edits: tuple[str, ...],
    readable: bool,
    ids_only: bool,
    as_json: bool,
) -> None:
    """Show the tokens and ids of a text."""
    tokenizer = options.load(source, edits, warn_of_overrides=True)
    texts = options.inputs(options.read_text(text, file), pair, pre_split)
    encoding = tokenizer.encode(*texts, add_special_tokens=special_tokens)
    options.note_length_settings(tokenizer, edits)
    if as_json:
        output.print_json({**encoding_fields(encoding), "overflowing": _overflowing(encoding)})
    elif ids_only:
        print(*encoding.ids)
    else:
        console = output.console()
        console.print(encoding_text(tokenizer, encoding, width=console.width, readable=readable), crop=False)


def _overflowing(encoding: Encoding) -> list[dict[str, object]] | None:
    try:
        return [encoding_fields(window) for window in encoding.overflowing]
    except LimitError as error:  # With too many windows, the ids are still printed.
        output.note(f'"overflowing" is null. {error}')
        return None
