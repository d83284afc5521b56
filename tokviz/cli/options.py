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
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click

import tokviz
from tokviz import limits
from tokviz.cli import output
from tokviz.errors import TokvizError, quote
from tokviz.formats.ids import SeveralListsError, find_id_lists
from tokviz.formats.json.lenient import parse_json
from tokviz.formats.presplit import split_words
from tokviz.formats.sources.bundle import Bundle
from tokviz.formats.sources.files import RawFile, check_size, read_file
from tokviz.formats.text import HEAD_BYTES, decode_text, refuse_binary
from tokviz.runtimes.load import missing_pattern, open_source
from tokviz.runtimes.readers.transformers.overrides import config_overrides

_F = TypeVar("_F", bound=Callable[..., Any])

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
edits = click.option(
    "--set",
    "edits",
    multiple=True,
    metavar="PATH=VALUE",
    help="Change a setting first, such as truncation=null or normalizer.lowercase=false. Can be repeated.",
)
from_runtime = click.option(
    "--from", "from_runtime", metavar="RUNTIME", help="The program that gave the ids, such as transformers."
)
id_list = click.option(
    "--list",
    "list_number",
    type=click.IntRange(1),
    metavar="N",
    help="Which list to take, if the ids have several.",
)
readable = click.option(
    "--readable", is_flag=True, help="Show the text of each token: ␣the, not Ġthe or ▁the."
)


def _reading_option(*names: str, **attributes: Any) -> Callable[[_F], _F]:
    """Return a click option that says how to read a source, such as `--env`.

    `open_files` applies the option, so the command's function does not get it as a parameter.
    """

    def keep(context: click.Context, parameter: click.Parameter, value: object) -> None:
        if value:
            context.meta.setdefault("reading", {})[parameter.name] = value

    return click.option(*names, expose_value=False, callback=keep, **attributes)


def pattern(command: _F) -> _F:
    about = "The pre-tokenizer for a rank file or a GGUF that names no known one: a name, or a regex."
    return _reading_option("--pattern", metavar="PATTERN", help=about)(command)


def source(command: _F) -> _F:
    """Add the argument `source`, and the options on how to read it."""
    env = 'Read SOURCE with the transformers of this interpreter, or of "transformers==4.57.6", for example.'
    split = "Treat special tokens in the text as ordinary text."
    command = _reading_option("--env", metavar="ENV", help=env)(pattern(command))
    command = _reading_option("--split-special-tokens", is_flag=True, help=split)(command)
    return click.argument("source")(command)


def text(command: _F) -> _F:
    """Add the argument TEXT and the option `--file` to a command. Pass their values to `read_text`."""
    about = "Read the text from this UTF-8 file, byte for byte. Default: TEXT, or else standard input."
    command = click.option("--file", "-f", metavar="FILE", help=about)(command)
    return click.argument("text", required=False)(command)


def encoding(command: _F) -> _F:
    """Add the options `--special-tokens`, `--pair` and `--pre-split` to a command."""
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


def open_files(source: str) -> Bundle:
    """Return a source's files as a `Bundle`, with options such as `--env` and `--pattern` applied."""
    with output.download_progress() as progress:
        bundle = open_source(source, progress=progress)
    context = click.get_current_context()
    reading = dict(context.meta.get("reading", {}))
    if context.params.get("source") != source:
        # Among several sources, only `--pattern` applies, and only to the sources that need one.
        return (
            bundle.read_as(pattern=reading["pattern"])
            if "pattern" in reading and missing_pattern(bundle)
            else bundle
        )
    return bundle.read_as(**reading)


def load_bundle(bundle: Bundle) -> tokviz.Tokenizer:
    """Load a source's files, and print the notices."""
    tokenizer = tokviz.load(bundle)
    for notice in tokenizer.notices:
        output.note(f"{tokenizer.name}: {notice}")
    return tokenizer


def load(source: str, edits: Sequence[str] = (), *, warn_of_overrides: bool = False) -> tokviz.Tokenizer:
    """Load a source, print its notices, and apply `--set`."""
    bundle = open_files(source)
    tokenizer = load_bundle(bundle)
    if warn_of_overrides and tokenizer.runtime == "tokenizers" and not bundle.reading.runtime:
        for sentence in (overrides := config_overrides(bundle, tokenizer)):
            output.note(f"{tokenizer.name}: {sentence}")
        if overrides:
            output.note(
                f"These are the ids of tokenizer.json. For those of transformers, use {source}::transformers."
            )
    for edit in edits:
        tokenizer = tokenizer.edit(*parse_edit(edit))
    return tokenizer


def parse_edit(edit: str) -> tuple[str, Any]:
    """Return the path and the value of `--set PATH=VALUE`."""
    path, equals, value = edit.partition("=")
    if not equals:
        raise TokvizError(f"--set {quote(edit)} has no value. Write PATH=VALUE, as in truncation=null.")
    return path, parse_value(value, "--set", path)


def parse_value(value: str, option: str, name: str) -> Any:
    """Return the value in `OPTION NAME=VALUE`, which is JSON or a bare word."""
    value = {"True": "true", "False": "false", "None": "null"}.get(value, value)
    try:
        json.loads(value)
    except (ValueError, RecursionError):
        if not value.startswith(("{", '["', "[{")):
            return _argument(value, option)  # a bare word such as Left or [UNK]
    return parse_json(os.fsencode(value), name=f"{option} {name}").value


def read_text(text: str | None, file: str | None, *, what: str = "TEXT") -> str:
    """Return the argument, or else the file, or else standard input. Line endings and a BOM are kept."""
    given = _read(text, file, what)
    return _utf8(given.data, given.name)


def read_ids(text: str | None, file: str | None, list_number: int | None, *, what: str) -> list[int]:
    """Return the ids in the argument, the file or standard input.

    If the input has more than bare numbers, print a note that says which list was read.
    """
    given = _read(text, file, what)
    printed = decode_text(given.data, given.name)[0] if given.data.strip() else ""
    lists = find_id_lists(printed)
    if (list_number is None and len(lists) > 1) or (list_number or 1) > len(lists) > 1:
        raise SeveralListsError(lists, "Choose one with --list N, or give only the list for your text.")
    if (list_number or 1) > len(lists):
        raise TokvizError(f"There is only one list, {lists[0]}. Leave out --list.")
    chosen = lists[(list_number or 1) - 1]
    if re.findall(r"\w+", printed) != list(map(str, chosen.ids)):
        output.note(f"Read {chosen}.")
    return chosen.ids


def _read(text: str | None, file: str | None, what: str) -> RawFile:
    if text is not None and file is not None:
        raise TokvizError(f"Both {what} and --file were given. Give one of them.")
    if text is not None:
        return RawFile(what, text.encode(errors="surrogateescape"))
    if file not in (None, "-"):
        return read_file(str(file))
    if sys.stdin is None or (file is None and sys.stdin.isatty()):
        raise TokvizError(f"{what} is missing. Give it as an argument, with --file, or through a pipe.")
    data = sys.stdin.buffer.read(limits.MAX_FILE_BYTES + 1)
    check_size(len(data), name="Standard input")
    return RawFile("Standard input", data)


def inputs(text: str, pair: str | None, pre_split: bool) -> tuple[str | list[str], str | list[str] | None]:
    """Return (text, pair) as `encode` takes them. With `pre_split`, each is a list of words."""
    pair = None if pair is None else _argument(pair, "--pair")
    return (split_words(text), None if pair is None else split_words(pair)) if pre_split else (text, pair)


def _argument(value: str, name: str) -> str:
    """Return an argument if it is valid UTF-8. Python represents invalid bytes as surrogates."""
    return _utf8(value.encode(errors="surrogateescape"), name)


def _utf8(data: bytes, name: str) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        refuse_binary(data[:HEAD_BYTES], name, json.detect_encoding(data))
        line = data.count(b"\n", 0, error.start) + 1
        raise TokvizError(
            f"{name}, line {line}: byte 0x{data[error.start]:02X} is not valid UTF-8. Convert it to UTF-8."
        ) from None


def note_length_settings(tokenizer: tokviz.Tokenizer, edits: tuple[str, ...]) -> None:
    """Print a note if the file sets truncation or padding, because users often do not expect that."""
    for name in ("truncation", "padding"):
        if getattr(tokenizer, name) and not any(edit.startswith(name) for edit in edits):
            output.note(f"{tokenizer.name}: The file sets {name}. --set {name}=null turns it off.")
