"""`tokviz encode`."""

import click

from tokviz.cli import options, output
from tokviz.engine.encoding import FIELDS, Encoding
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import LimitError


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
    tokenizer = options.load(source, edits)
    texts = options.inputs(options.read_text(text, file), pair, pre_split)
    encoding = tokenizer.encode(*texts, add_special_tokens=special_tokens)
    note_length_settings(tokenizer, edits)
    if as_json:
        output.print_json({**fields(encoding), "overflowing": _overflowing(encoding)})
    elif ids_only:
        print(*encoding.ids)
    else:
        from tokviz.views.core.terminal import encoding_view

        console = output.console()
        console.print(encoding_view(tokenizer, encoding, width=console.width, readable=readable), crop=False)


def fields(encoding: Encoding) -> dict[str, object]:
    return {name: getattr(encoding, name) for name in FIELDS}


def note_length_settings(tokenizer: Tokenizer, edits: tuple[str, ...]) -> None:
    """Truncation and padding that a file brings along are a common surprise."""
    for name in ("truncation", "padding"):
        if getattr(tokenizer, name) and not any(edit.startswith(name) for edit in edits):
            output.note(f"{tokenizer.name}: The file sets {name}. --set {name}=null turns it off.")


def _overflowing(encoding: Encoding) -> list[dict[str, object]] | None:
    try:
        return [fields(window) for window in encoding.overflowing]
    except LimitError as error:  # too many windows must not cost the user the ids
        output.note(f'"overflowing" is null. {error}')
        return None
