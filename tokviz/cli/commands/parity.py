"""The `tokviz parity` command."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click

from tokviz.analysis.parity import parity
from tokviz.cli import options, output
from tokviz.errors import TokvizError
from tokviz.formats.corpus import Corpus, CorpusPass
from tokviz.formats.corpus.file import lasting_path
from tokviz.views.parity.terminal import parity_lines


@click.command("parity")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option(
    "--corpus",
    "-c",
    "files",
    multiple=True,
    metavar="FILE",
    help="Compare on these texts. Default: built-in hard texts.",
)
@click.option("--column", metavar="NAME", help="The column of the corpus that contains the text.")
@click.option(
    "--env",
    "envs",
    multiple=True,
    metavar="ENV",
    help="Also ask the transformers of this interpreter, or of a new environment such as "
    '"transformers==4.57.6". Can be repeated.',
)
@options.pattern
@options.as_json
def command(
    sources: tuple[str, ...], files: tuple[str, ...], column: str | None, envs: tuple[str, ...], as_json: bool
) -> None:
    """Check that every program that can read a model gives the same ids.

    Each runtime that can read the first SOURCE gets a row. Add other files of the same model, such as its
    GGUF, as more sources. The exit status is 1 if any ids differ, or else 2 if a runtime failed to load.
    """
    if column and not files:
        raise TokvizError("--column chooses a column of a corpus, so it needs --corpus FILE.")
    bundles = [options.open_files(source) for source in sources]
    result = parity(*bundles, texts=_texts(files, column) if files else None, envs=envs)
    if as_json:
        output.print_json(result.to_dict())
    else:
        output.print_lines(parity_lines(result))
    if not result.same:
        raise SystemExit(1)
    if any(row.error for row in result.rows):
        raise SystemExit(2)


def _texts(files: tuple[str, ...], column: str | None) -> Iterator[str]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for index, file in enumerate(files):
            path = lasting_path(file, Path(folder, str(index)))
            rows = CorpusPass(Corpus(os.path.basename(file), path, column))
            yield from (text for _, text in rows)
            for notice in rows.log.notices():
                output.note(notice)
