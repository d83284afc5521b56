"""Results go to standard output, everything else to standard error."""

import contextlib
import json
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from tokviz.errors import TokvizError, quote

if TYPE_CHECKING:
    from rich.console import Console

    from tokviz.formats.sources.hub import Progress

JSON_VERSION = 1

_ACTS_ON_A_TERMINAL = re.compile(r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def console(*, stderr: bool = False) -> "Console":
    """A rich console that takes strings literally. Pass text from users through `terminal.literal` too."""
    from rich.console import Console

    class Literal(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # rich would exit with 1, which here means "differences found"

    made = Literal(stderr=stderr, markup=False, emoji=False, highlight=False)
    # Under NO_COLOR rich would still send bold and dim.
    return Literal(stderr=stderr, markup=False, emoji=False, color_system=None) if made.no_color else made


def print_json(fields: Mapping[str, object]) -> None:
    """One object on one line, with the version of the output format."""
    utf8 = (sys.stdout.encoding or "").lower() == "utf-8"
    text = json.dumps({"version": JSON_VERSION, **fields}, ensure_ascii=not utf8)
    print(_ACTS_ON_A_TERMINAL.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def write_file(path: str | Path, text: str) -> None:
    try:
        Path(path).write_text(text, encoding="utf-8", newline="")
    except OSError as error:
        raise TokvizError(
            f"Cannot write {quote(str(path), width=200)}: {error.strerror}. Choose another path."
        ) from None


def note(message: str) -> None:
    _to_stderr("Note:", "yellow", message)


def complain(message: str) -> None:
    _to_stderr("Error:", "bold red", message)


def _to_stderr(label: str, style: str, message: str) -> None:
    from rich.text import Text

    from tokviz.views.core.terminal import literal

    console(stderr=True).print(Text.assemble((label, style), " ", literal(message)), soft_wrap=True)


@contextlib.contextmanager
def download_progress() -> Iterator["Progress"]:
    """A `progress` callback that counts megabytes on a terminal, and leaves nothing behind."""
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
