"""Arguments and options that commands share, and the functions that turn them into values.

@click.command()
@options.source
@options.text
@options.as_json
def command(source: str, text: str | None, file: str | None, as_json: bool) -> None:
    options.load(source).encode(options.read_text(text, file))
"""

import json
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

import tokviz
from tokviz import limits
from tokviz.cli import output
from tokviz.errors import TokvizError, quote
from tokviz.formats.json.lenient import parse_json
from tokviz.formats.presplit import split_words
from tokviz.formats.sources.files import check_size, read_file

_F = TypeVar("_F", bound=Callable[..., Any])

source = click.argument("source")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
edits = click.option(
    "--set",
    "edits",
    multiple=True,
    metavar="PATH=VALUE",
    help="Change a setting first, such as truncation=null or normalizer.lowercase=false. Can be repeated.",
)
readable = click.option(
    "--readable", is_flag=True, help="Show the text of each token: ␣the, not Ġthe or ▁the."
)


def text(command: _F) -> _F:
    """Add the parameters `text` and `file`, which `read_text` takes."""
    about = "Read the text from this UTF-8 file, byte for byte. Default: TEXT, or else standard input."
    command = click.option("--file", "-f", metavar="FILE", help=about)(command)
    return click.argument("text", required=False)(command)


def encoding(command: _F) -> _F:
    """Add the parameters `special_tokens`, `pair` and `pre_split`. `inputs` takes the last two."""
    for option in (
        click.option(
            "--special-tokens/--no-special-tokens",
            default=True,
            help="Add special tokens such as [CLS] (the default).",
        ),
        click.option(
            "--pre-split",
            is_flag=True,
            help="Treat each text as a list of words: a JSON list, or words separated by whitespace.",
        ),
        click.option("--pair", metavar="TEXT", help="The second text of a pair."),
    ):
        command = option(command)
    return command


def load(source: str, edits: Sequence[str] = ()) -> tokviz.Tokenizer:
    """Load a source, print its notices, and apply `--set`."""
    with output.download_progress() as progress:
        tokenizer = tokviz.load(source, progress=progress)
    for notice in tokenizer.notices:
        output.note(f"{tokenizer.name}: {notice}")
    for edit in edits:
        tokenizer = tokenizer.edit(*_parse_edit(edit))
    return tokenizer


def _parse_edit(edit: str) -> tuple[str, Any]:
    """Return the path and the value of `--set PATH=VALUE`. The value is JSON or a bare word."""
    path, equals, value = edit.partition("=")
    if not equals:
        raise TokvizError(f"--set {quote(edit)} has no value. Write PATH=VALUE, as in truncation=null.")
    value = {"True": "true", "False": "false", "None": "null"}.get(value, value)
    try:
        json.loads(value)
    except (ValueError, RecursionError):
        if not value.startswith(("{", '["', "[{")):
            return path, _argument(value, "--set")  # a bare word such as Left or [UNK]
    return path, parse_json(os.fsencode(value), name=f"--set {path}").value


def read_text(text: str | None, file: str | None, *, what: str = "TEXT") -> str:
    """Return the argument, or else the file, or else standard input. Line endings and a BOM are kept."""
    if text is not None and file is not None:
        raise TokvizError(f"Both {what} and --file were given. Give one of them.")
    if text is not None:
        return _argument(text, what)
    if file not in (None, "-"):
        raw = read_file(str(file))
        return _utf8(raw.data, raw.name)
    if sys.stdin is None or (file is None and sys.stdin.isatty()):
        raise TokvizError(f"{what} is missing. Give it as an argument, with --file, or through a pipe.")
    data = sys.stdin.buffer.read(limits.MAX_FILE_BYTES + 1)
    check_size(len(data), name="Standard input")
    return _utf8(data, "Standard input")


def inputs(text: str, pair: str | None, pre_split: bool) -> tuple[str | list[str], str | list[str] | None]:
    """Return the first two arguments of `encode` and `trace`."""
    pair = None if pair is None else _argument(pair, "--pair")
    return (split_words(text), None if pair is None else split_words(pair)) if pre_split else (text, pair)


def _argument(value: str, name: str) -> str:
    """Return an argument if it is valid UTF-8. Python represents invalid bytes as surrogates."""
    return _utf8(value.encode(errors="surrogateescape"), name)


def _utf8(data: bytes, name: str) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise TokvizError(
            f"{name}, line {line}: byte 0x{data[error.start]:02X} is not valid UTF-8. Convert it to UTF-8."
        ) from None


def note_length_settings(tokenizer: tokviz.Tokenizer, edits: tuple[str, ...]) -> None:
    """Print a note if the file sets truncation or padding, because users often do not expect that."""
    for name in ("truncation", "padding"):
        if getattr(tokenizer, name) and not any(edit.startswith(name) for edit in edits):
            output.note(f"{tokenizer.name}: The file sets {name}. --set {name}=null turns it off.")
