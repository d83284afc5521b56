"""The `tokviz encode` command."""

import click

from tokviz.analysis.labels import WordLabels, pre_split_warnings, spread_labels
from tokviz.cli import options, output
from tokviz.engine.encoding import Encoding
from tokviz.errors import LimitError, TokvizError
from tokviz.formats.presplit import split_labels
from tokviz.views.encode.json import encoding_fields
from tokviz.views.encode.labels import label_lines
from tokviz.views.encode.terminal import encoding_text


@click.command("encode")
@options.source
@options.text
@options.encoding
@options.edits
@options.readable
@click.option(
    "--labels",
    metavar="LABELS",
    help="One label for each word, to spread over the tokens. Implies --pre-split.",
)
@click.option("--every-subword", is_flag=True, help="Label every token of a word, not only the first.")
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
    labels: str | None,
    every_subword: bool,
    ids_only: bool,
    as_json: bool,
) -> None:
    """Show the tokens and ids of a text."""
    if every_subword and labels is None:
        raise TokvizError("--every-subword says how to spread labels, so it needs --labels.")
    tokenizer = options.load(source, edits, warn_of_overrides=True)
    texts = options.inputs(options.read_text(text, file), pair, pre_split or labels is not None)
    encoding = tokenizer.encode(*texts, add_special_tokens=special_tokens)
    options.note_length_settings(tokenizer, edits)
    spread = _spread(encoding, texts[0], labels, every_subword)
    if as_json:
        labelled = {"labels": spread.labels, "warnings": spread.warnings} if spread else {}
        output.print_json({**encoding_fields(encoding), **labelled, "overflowing": _overflowing(encoding)})
    elif ids_only:
        print(*encoding.ids)
    else:
        console = output.console()
        console.print(encoding_text(tokenizer, encoding, width=console.width, readable=readable), crop=False)
        output.print_lines(["", *label_lines(spread, warns=False)] if spread else [])


def _spread(
    encoding: Encoding, words: str | list[str], labels: str | None, every_subword: bool
) -> WordLabels | None:
    """Print the warnings for pre-split input, and return the tokens' labels if there are labels."""
    if isinstance(words, str):
        return None
    for warning in pre_split_warnings(encoding, words):
        output.note(warning)
    if labels is None:
        return None
    return spread_labels(encoding, words, split_labels(labels), every_subword=every_subword)


def _overflowing(encoding: Encoding) -> list[dict[str, object]] | None:
    try:
        return [encoding_fields(window) for window in encoding.overflowing]
    except LimitError as error:  # With too many windows, the ids are still printed.
        output.note(f'"overflowing" is null. {error}')
        return None
