"""The `tokviz stats` command."""

import contextlib
import glob
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

import click
from rich import progress

from tokviz.analysis.stats.figures import DEFAULT_MAX_LENGTH
from tokviz.analysis.stats.run import Engine, measure, opened_corpora
from tokviz.cli import chat_options, options, output
from tokviz.cli.destination import destination
from tokviz.errors import TokvizError
from tokviz.formats.chat.rows import has_conversations
from tokviz.formats.corpus import FORMATS, ColumnError
from tokviz.views.core.spreadsheet import CSV_NOTE
from tokviz.views.core.terminal import literal
from tokviz.views.stats.terminal import stats_lines
from tokviz.views.stats.view import SAMPLE_CREDIT, stats_csv

_CORPUS = ("--corpus", "-c")


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Expand `--corpus a b` to `--corpus a --corpus b`, so that a shell pattern can follow the option."""
        expanded: list[str] = []
        in_file_list = False
        for argument in args:
            if argument.startswith("-") and argument != "-":
                in_file_list = argument.partition("=")[0] in _CORPUS
            elif in_file_list and expanded[-1] not in _CORPUS:
                expanded.append(_CORPUS[0])
            expanded.append(argument)
        return super().parse_args(ctx, expanded)


@click.command("stats", cls=_Command)
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    *_CORPUS,
    "files",
    multiple=True,
    metavar="FILE...",
    help="Text, CSV, TSV, JSON or Parquet; - for standard input. Default: a sample in 16 languages.",
)
@click.option(
    "--column", metavar="NAME", help="The column that contains the text. Write a.b for a nested column."
)
@click.option(
    "--format",
    type=click.Choice(FORMATS),
    help="Default: from the file extension. text is one text per line; document is one text per file.",
)
@click.option(
    "--header-row",
    type=click.IntRange(0),
    metavar="LINE",
    help="The line of a table's header; 0 if it has none. Default: the first full row.",
)
@click.option("--encoding", metavar="NAME", help="The files' encoding, such as cp1252. Default: Unicode.")
@click.option("--skip-bad-rows", is_flag=True, help="Report rows that cannot be read, and continue.")
@click.option(
    "--max-length",
    type=click.IntRange(1),
    default=DEFAULT_MAX_LENGTH,
    show_default=True,
    help="Report what truncation to this length would remove.",
)
@click.option(
    "--top",
    type=click.IntRange(0, 1000),
    default=5,
    show_default=True,
    help="Show this many of the lines whose token counts differ most.",
)
@click.option(
    "--engine",
    type=click.Choice(["auto", "tokviz"]),
    default="auto",
    help="auto counts with the tokenizers library where it can; tokviz always uses its own engine.",
)
@click.option("--python", metavar="PATH", help="Count with the tokenizers library of this interpreter.")
@chat_options.template
@options.pattern
@click.option("--csv", "csv_path", metavar="FILE", help=f"Also write the figures to a CSV file. {CSV_NOTE}")
@options.as_json
def command(
    sources: tuple[str, ...],
    files: tuple[str, ...],
    max_length: int,
    top: int,
    csv_path: str | None,
    as_json: bool,
    engine: Engine,
    python: str | None,
    template: str | None,
    assignments: tuple[str, ...],
    **reading: Any,
) -> None:
    """Measure tokenizers on a corpus."""
    files = tuple(match for file in files for match in _expanded(file))
    csv = destination("--csv", csv_path, sources=sources, files=files, as_json=as_json)
    # Arrow's default allocator does not give memory back after settings.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    try:
        with opened_corpora(files or None, None, **reading) as corpora, _progress_bar() as progress:
            is_chat = any(map(has_conversations, corpora))
            result = measure(
                (
                    chat_options.load(source, template) if is_chat else options.load(source)
                    for source in sources
                ),
                corpora,
                top=top,
                engine=engine,
                python=python,
                progress=progress,
                template=chat_options.read_template(template),
                variables=chat_options.read_variables(assignments),
            )
    except ColumnError as error:
        raise TokvizError(f"{error} The options are --column, --header-row and --format.") from None
    for notice in (*([] if files else [f"No --corpus was given. {SAMPLE_CREDIT}"]), *result.notices):
        output.note(notice)
    if as_json:
        output.print_json(result.to_dict(max_length=max_length))
    elif csv_path != "-":
        print(*stats_lines(result, max_length=max_length, top=top), sep="\n")
    if csv:
        csv.write(stats_csv(result, max_length=max_length))


def _expanded(file: str) -> list[str]:
    """Return the files that a pattern such as `*.txt` matches, because Windows shells do not expand it."""
    return [file] if os.path.exists(file) else sorted(glob.glob(file)) or [file]


@contextlib.contextmanager
def _progress_bar() -> Iterator[Callable[[float, str], None] | None]:
    """Yield a callback that draws a progress bar, or None if standard error is not a terminal.

    The bar appears after the tokenizers are loaded, and is erased at the end.
    """
    if not sys.stderr.isatty():
        yield None
        return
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
