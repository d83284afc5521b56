"""Measures tokenizers one after another, so that memory grows with neither their number nor the text."""

import contextlib
import ctypes
import gc
import itertools
import os
import tempfile
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

from tokviz.analysis.stats.count import Pass, run_pass
from tokviz.analysis.stats.figures import Line, Stats
from tokviz.analysis.stats.outliers import outlier_lines
from tokviz.analysis.stats.prepared_tokenizer import PreparedTokenizer
from tokviz.engine.tokenizer import Tokenizer, as_tokenizer
from tokviz.errors import TokvizError, quote
from tokviz.formats.corpus import Corpus, CorpusPass
from tokviz.formats.corpus.file import lasting_path
from tokviz.formats.corpus.languages import language_sample
from tokviz.formats.sources.resolve import Source

Engine = Literal["auto", "tokviz"]
File = str | os.PathLike[str]
#: Told the share of all the work that is done, and the name of the tokenizer at hand.
Progress = Callable[[float, str], None]


def stats(
    tokenizers: Tokenizer | Source | Iterable[Tokenizer | Source],
    corpus: File | Iterable[File] | None = None,
    *,
    column: str | None = None,
    format: str | None = None,
    skip_bad_rows: bool = False,
    top: int = 10,
    engine: Engine = "auto",
    python: File | None = None,
    progress: Progress | None = None,
) -> Stats:
    """Measure tokenizers on corpus files; without `corpus`, on the bundled text in 16 languages.

    Special tokens, padding and truncation are left out. `top` is how many of each file's most differing rows
    are kept, and `python` is the interpreter whose `tokenizers` does the counting.
    """
    sources = [tokenizers] if isinstance(tokenizers, Tokenizer | str | bytes | os.PathLike) else tokenizers
    loaded = (as_tokenizer(source) for source in sources)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        corpora = list(language_sample()) if corpus is None else []
        files = [corpus] if isinstance(corpus, str | bytes | os.PathLike) else list(corpus or ())
        for index, (file, name) in enumerate(zip(files, _file_names(files), strict=True)):
            path = lasting_path(file, Path(folder, str(index)))
            corpora.append(Corpus(name, path, column, format, skip_bad_rows))
        return measure(loaded, corpora, top=top, engine=engine, python=python, progress=progress)


def measure(
    tokenizers: Iterable[Tokenizer],
    corpora: Sequence[Corpus],
    *,
    top: int = 10,
    engine: Engine = "auto",
    python: File | None = None,
    progress: Progress | None = None,
) -> Stats:
    """`corpora` must have distinct names."""
    if engine not in ("auto", "tokviz"):
        raise TokvizError(f'{quote(engine)} is not an engine. Choose "auto" or "tokviz".')
    notices = _check(corpora)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        subjects = _subjects(tokenizers, Path(folder) if engine == "auto" else None)
        if engine == "auto":
            _release_memory()
        sizes = [max(corpus.size, 1) for corpus in corpora]

        def advance(turn: int, index: int, share: float) -> None:
            if progress:
                done = (sum(sizes[:index]) + share * sizes[index]) / sum(sizes)
                progress((turn + done) / len(subjects), subjects[turn].name)

        passes = {}
        for turn, subject in enumerate(subjects):
            spools = [Path(folder, f"{turn}-{index}") for index in range(len(corpora))]
            advance(turn, 0, 0)
            passes[subject.name] = run_pass(subject, corpora, spools, partial(advance, turn), python)
        return _gather(passes, corpora, notices, max(top, 0))


def _check(corpora: Sequence[Corpus]) -> list[str]:
    """Read the start of each file, so that a fault in the last one does not show after an hour."""
    if not corpora:
        raise TokvizError("There is no corpus to measure on. Give at least one file.")
    notices = []
    for corpus in corpora:
        reading = CorpusPass(corpus)
        if next(iter(reading), None) is None:
            column = f" in the column {quote(reading.log.column)}" if reading.log.column else ""
            problem = f"{corpus.name} holds no text{column}. Is it the right file?"
            raise TokvizError(" ".join([problem, *reading.log.notices()]))
        if corpus.column is not None and reading.log.column is None:
            notices.append(
                f"{corpus.name} has no column {quote(corpus.column)}: it was read as plain text. "
                "If it is a table, choose its format."
            )
    return notices


def _subjects(tokenizers: Iterable[Tokenizer], folder: Path | None) -> list[PreparedTokenizer]:
    subjects: list[PreparedTokenizer] = []
    for tokenizer in tokenizers:
        name = _free_name(tokenizer.name or "tokenizer", [subject.name for subject in subjects])
        subjects.append(PreparedTokenizer.of(tokenizer, name, folder and folder / f"{len(subjects)}.json"))
    if not subjects:
        raise TokvizError("There is no tokenizer to measure. Give at least one.")
    return subjects


def _release_memory() -> None:
    """Before the library loads its own copy of a file, ours must be gone. glibc would keep 40 MB of it."""
    gc.collect()
    with contextlib.suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)


def _gather(passes: dict[str, Pass], corpora: Sequence[Corpus], notices: list[str], top: int) -> Stats:
    differences: list[Line] = []
    failures: dict[str, tuple[Line, ...]] = dict.fromkeys(passes, ())
    for index, corpus in enumerate(corpora):
        spools = {name: each.spools[index] for name, each in passes.items()}
        if len({each.rows[index].texts for each in passes.values()}) > 1:
            raise TokvizError(f"{corpus.name} changed while it was being read. Measure a copy of it.")
        failed = {line for each in passes.values() for line in each.failed[index]}
        widest, lines = outlier_lines(corpus, spools, failed, top=top)
        differences += widest
        for name, each in passes.items():
            failures[name] += tuple(lines[line] for line in each.failed[index])
    return Stats(
        rows=tuple(each.rows[index] for index in range(len(corpora)) for each in passes.values()),
        totals=tuple(each.total for each in passes.values()),
        differences=tuple(sorted(differences, key=lambda line: -line.spread)),
        failures=failures,
        notices=tuple(dict.fromkeys(itertools.chain(notices, *(each.notices for each in passes.values())))),
    )


def _file_names(files: Sequence[object]) -> list[str]:
    """Short names, or the paths as given where two short names are alike."""
    paths = []
    for file in files:
        if not isinstance(file, str | os.PathLike):
            raise TokvizError(f"{quote(file)} is not a corpus. Give the path of a file.")
        paths.append(str(file).encode(errors="replace").decode())
    if repeated := [path for index, path in enumerate(paths) if path in paths[:index]]:
        raise TokvizError(f"The corpus {quote(repeated[0], width=200)} is given twice. Give it once.")
    short = ["standard input" if path == "-" else Path(path).name for path in paths]
    return [name if short.count(name) == 1 else path for name, path in zip(short, paths, strict=True)]


def _free_name(name: str, taken: Collection[str]) -> str:
    names = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
    return next(free for free in names if free not in taken)
