"""The `tokviz decode` command."""

import sys

import click

from tokviz.cli import options, output
from tokviz.errors import TokvizError, quote
from tokviz.views.core.terminal import literal
from tokviz.views.decode.json import decode_trace_fields
from tokviz.views.decode.terminal import decode_trace_text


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
@click.option(
    "--trace",
    "show_trace",
    is_flag=True,
    help="Show each decoder's result, and what a stream emits for each id.",
)
@click.option("--all", "show_all", is_flag=True, help="With --trace, show every id, not only the first ones.")
@options.as_json
def command(
    source: str,
    ids: tuple[str, ...],
    file: str | None,
    special_tokens: bool,
    list_number: int | None,
    edits: tuple[str, ...],
    raw: bool,
    show_trace: bool,
    show_all: bool,
    as_json: bool,
) -> None:
    """Turn ids back into text.

    IDS can be bare numbers, a list, or a printed tensor, array or dict.
    """
    if unknown_option := next((item for item in ids if item.startswith("--")), None):
        raise click.UsageError(f"No such option {quote(unknown_option)}.")
    if raw and show_trace:
        raise TokvizError("--raw writes only the text, so it cannot be combined with --trace.")
    tokenizer = options.load(source, edits)
    numbers = options.read_ids(" ".join(ids) if ids else None, file, list_number, what="IDS")
    trace = tokenizer.trace_decode(numbers, skip_special_tokens=not special_tokens)
    if (error := trace.steps[-1].error) and not show_trace:
        raise TokvizError(error)
    if trace.notice:
        output.note(trace.notice)
    if as_json:
        fields = {"text": trace.text, "ids": numbers, "unknown_ids": trace.unknown_ids}
        output.print_json(fields | (decode_trace_fields(trace) if show_trace else {}))
    elif show_trace:
        console = output.console()
        console.print(decode_trace_text(trace, width=console.width, whole=show_all), crop=False)
    elif raw:
        sys.stdout.buffer.write(trace.text.encode())
    else:
        print(literal(trace.text))
    if error:
        raise SystemExit(1)
