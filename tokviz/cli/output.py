"""Prints results to standard output, and notes, errors and progress to standard error."""

import contextlib
import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence

import click
from rich.console import Console
from rich.text import Text

from tokviz.formats.sources.hub_requests import Progress
from tokviz.views.core.terminal import literal

JSON_VERSION = 1

_TERMINAL_CONTROL = re.compile(r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with status 1, which here means "differences found".


def console(*, stderr: bool = False) -> Console:
    """Return a rich console that does not interpret markup. Pass text from users through `literal` too."""
    made = _Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    # Under NO_COLOR rich would still send bold and dim.
    return _Console(stderr=stderr, markup=False, emoji=False, color_system=None) if made.no_color else made


def print_lines(lines: Iterable[str], *, style: str | None = None) -> None:
    """Print lines without wrapping them, and with control characters replaced by marks."""
    out = console()
    for line in lines:
        out.print(literal(line), style=style, soft_wrap=True)


def print_sections(sections: Iterable[Sequence[str]], *, indent: int) -> None:
    """Print the first line of each section as a heading, and indent the other lines."""
    for heading, *lines in sections:
        print_lines([f"\n{heading}"], style="bold")
        print_lines((" " * indent + line).rstrip() for line in lines)


def print_json(fields: Mapping[str, object]) -> None:
    """Print `fields` as one JSON object on one line, with the version of the output format."""
    utf8 = (sys.stdout.encoding or "").lower() == "utf-8"
    text = json.dumps({"version": JSON_VERSION, **fields}, ensure_ascii=not utf8)
    print(_TERMINAL_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def note(message: str) -> None:
    _to_stderr("Note:", "yellow", message)


def error(message: str) -> None:
    _to_stderr("Error:", "bold red", message)


def _to_stderr(label: str, style: str, message: str) -> None:
    console(stderr=True).print(Text.assemble((label, style), " ", literal(message)), soft_wrap=True)


@contextlib.contextmanager
def download_progress() -> Iterator[Progress]:
    """Yield a `progress` callback that shows the megabytes on a terminal. The line is erased at the end."""
    shown = False

    def report(done: int, total: int | None) -> None:
        nonlocal shown
        if sys.stderr.isatty():
            shown = True
            size = f" of {total / 1e6:.1f}" if total else ""
            click.echo(f"\rDownloading tokenizer.json: {done / 1e6:.1f}{size} MB", err=True, nl=False)

    try:
        yield report
    finally:
        if shown:
            click.echo("\r" + " " * 60 + "\r", err=True, nl=False)
