"""`tokviz stats`."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

import click

from tokviz.analysis.stats.figures import DEFAULT_MAX_LENGTH
from tokviz.cli import options, output
from tokviz.errors import TokvizError
from tokviz.formats.corpus import FORMATS, ColumnError

_CORPUS = ("--corpus", "-c")


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`--corpus a b` means `--corpus a --corpus b`, so that a shell pattern can follow it."""
        spelled: list[str] = []
        listing = False
        for argument in args:
            if argument.startswith("-") and argument != "-":
                listing = argument.partition("=")[0] in _CORPUS
            elif listing and spelled[-1] not in _CORPUS:
                spelled.append(_CORPUS[0])
            spelled.append(argument)
        return super().parse_args(ctx, spelled)


@click.command("stats", cls=_Command)
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    *_CORPUS,
    "files",
    multiple=True,
    metavar="FILE...",
    help="Text, CSV, TSV, JSON Lines or Parquet; - for standard input. Default: a sample in 16 languages.",
)
@click.option("--column", metavar="NAME", help="The column that holds the text; a.b for a nested one.")
@click.option(
    "--format",
    type=click.Choice(FORMATS),
    help="Default: by the file's ending. text has a text on each line, and document is one text.",
)
@click.option("--skip-bad-rows", is_flag=True, help="Report rows that cannot be read, and go on.")
@click.option(
    "--max-length",
    type=click.IntRange(1),
    default=DEFAULT_MAX_LENGTH,
    show_default=True,
    help="Say what truncation to this length would cut.",
)
@click.option(
    "--top", type=click.IntRange(0, 1000), default=5, show_default=True, help="Lines that differ most."
)
@click.option(
    "--engine",
    type=click.Choice(["auto", "tokviz"]),
    default="auto",
    help="auto counts with the tokenizers library where it can; tokviz always uses our own engine.",
)
@click.option("--python", metavar="PATH", help="Count with the tokenizers library of this interpreter.")
@click.option("--csv", "csv_path", metavar="FILE", help="Also write the figures to a CSV file.")
@options.as_json
def command(
    sources: tuple[str, ...],
    files: tuple[str, ...],
    max_length: int,
    top: int,
    csv_path: str | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Measure tokenizers on real text."""
    from tokviz.analysis.stats import stats
    from tokviz.views.stats.terminal import stats_lines
    from tokviz.views.stats.view import SAMPLE_CREDIT, stats_csv

    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # its own allocator hoards what it has read
    try:
        with _progress_bar() as progress:
            result = stats(map(options.load, sources), files or None, top=top, progress=progress, **reading)
    except ColumnError as error:
        raise TokvizError(f"{error} The options are --column and --format.") from None
    for notice in (*([] if files else [f"No --corpus was given. {SAMPLE_CREDIT}"]), *result.notices):
        output.note(notice)
    if as_json:
        output.print_json(result.to_dict(max_length=max_length))
    else:
        print(*stats_lines(result, max_length=max_length, top=top), sep="\n")
    if csv_path:
        output.write_file(csv_path, stats_csv(result, max_length=max_length).decode())


@contextlib.contextmanager
def _progress_bar() -> Iterator[Callable[[float, str], None] | None]:
    """On a terminal only. It appears once the tokenizers are loaded, and leaves nothing behind."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress

    from tokviz.views.core.terminal import literal

    name = progress.TextColumn("{task.description}", markup=False)
    columns = (name, progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeRemainingColumn())
    bar = progress.Progress(*columns, console=output.console(stderr=True), transient=True)
    task = bar.add_task("", total=1)

    def report(share: float, tokenizer: str) -> None:
        bar.update(task, completed=share, description=literal(tokenizer))
        bar.start()

    try:
        yield report
    finally:
        bar.stop()
