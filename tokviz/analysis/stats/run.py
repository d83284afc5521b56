"""Measures tokenizers one at a time, so that memory does not grow with their number or with the corpus."""

import contextlib
import ctypes
import gc
import itertools
import os
import re
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

from tokviz.analysis.chat.audit.run import ChatOptions
from tokviz.analysis.chat.run import chat_tokenizer
from tokviz.analysis.stats.conversations import Chats
from tokviz.analysis.stats.count import Pass, run_pass
from tokviz.analysis.stats.figures import Line, Stats
from tokviz.analysis.stats.outliers import outlier_lines
from tokviz.analysis.stats.prepared_tokenizer import PreparedTokenizer
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError, quote
from tokviz.formats.chat.rows import has_conversations
from tokviz.formats.corpus import Corpus, CorpusPass
from tokviz.formats.corpus.file import lasting_path
from tokviz.formats.corpus.languages import language_sample
from tokviz.formats.corpus.texts import corpus_of_texts
from tokviz.formats.sources.bundle import Bundle
from tokviz.formats.sources.resolve import Source
from tokviz.runtimes.load import as_tokenizer

Engine = Literal["auto", "tokviz"]
File = str | os.PathLike[str]
#: Called with the share of all the work that is done, and the name of the current tokenizer.
Progress = Callable[[float, str], None]


def stats(
    tokenizers: Tokenizer | Source | Iterable[Tokenizer | Source],
    corpus: File | Iterable[File] | None = None,
    *,
    texts: Iterable[str | None] | None = None,
    column: str | None = None,
    format: str | None = None,
    header_row: int | None = None,
    encoding: str | None = None,
    skip_bad_rows: bool = False,
    top: int = 10,
    engine: Engine = "auto",
    python: File | None = None,
    progress: Progress | None = None,
    template: File | None = None,
    variables: Mapping[str, Any] | None = None,
) -> Stats:
    """Measure tokenizers on corpus files or on `texts`, or by default on the bundled text in 16 languages.

    Strings in `corpus` are paths, and strings in `texts` are texts. An array, such as a pandas Series, is
    read as texts in either place.

    Special tokens, padding and truncation are left out. For each file, the result keeps the `top` rows on
    which the tokenizers differ most. `python` is the interpreter whose `tokenizers` library does the
    counting.

    Conversations are rendered with each tokenizer's chat template, or with `template`, and are audited.
    `template` and `variables` are as in `chat`.
    """
    sources = (
        [tokenizers] if isinstance(tokenizers, Tokenizer | Bundle | str | bytes | os.PathLike) else tokenizers
    )
    reading = {"column": column, "format": format, "header_row": header_row, "encoding": encoding}
    with opened_corpora(corpus, texts, skip_bad_rows=skip_bad_rows, **reading) as corpora:
        is_chat = any(map(has_conversations, corpora))
        load = partial(chat_tokenizer, has_template=template is not None) if is_chat else as_tokenizer
        return measure(
            map(load, sources),
            corpora,
            top=top,
            engine=engine,
            python=python,
            progress=progress,
            template=template,
            variables=variables,
        )


@contextlib.contextmanager
def opened_corpora(
    corpus: File | Iterable[File] | None,
    texts: Iterable[str | None] | None,
    *,
    skip_bad_rows: bool,
    **reading: Any,
) -> Iterator[list[Corpus]]:
    """Yield the corpora that the arguments of `stats` name. `reading` has the other fields of `Corpus`."""
    files, texts = _files_and_texts(corpus, texts)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        corpora = list(language_sample()) if corpus is None and texts is None else []
        for index, (file, name) in enumerate(zip(files, _file_names(files), strict=True)):
            path = lasting_path(file, Path(folder, str(index)))
            corpora.append(Corpus(name, path, skip_bad_rows=skip_bad_rows, **reading))
        if texts is not None:
            corpora.append(corpus_of_texts(texts, Path(folder, "texts"), skip_bad_rows=skip_bad_rows))
        yield corpora


def measure(
    tokenizers: Iterable[Tokenizer],
    corpora: Sequence[Corpus],
    *,
    top: int = 10,
    engine: Engine = "auto",
    python: File | None = None,
    progress: Progress | None = None,
    template: File | None = None,
    variables: Mapping[str, Any] | None = None,
) -> Stats:
    """Measure loaded tokenizers on corpora, which must have distinct names. See `stats` for the options."""
    if engine not in ("auto", "tokviz"):
        raise TokvizError(f'{quote(engine)} is not an engine. Choose "auto" or "tokviz".')
    chats = Chats(
        frozenset(c.name for c in corpora if has_conversations(c)), ChatOptions(template, variables)
    )
    notices = _check(corpora)
    if (template is not None or variables) and not chats.names:
        notices.append(
            "No corpus contains conversations, so the chat template and its variables were not used."
        )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        prepared = _prepare(tokenizers, Path(folder) if engine == "auto" else None)
        if engine == "auto":
            _release_memory()
        sizes = [max(corpus.size, 1) for corpus in corpora]

        def advance(turn: int, index: int, share: float) -> None:
            if progress:
                done = (sum(sizes[:index]) + share * sizes[index]) / sum(sizes)
                progress((turn + done) / len(prepared), prepared[turn].name)

        passes = {}
        for turn, tokenizer in enumerate(prepared):
            length_files = [Path(folder, f"{turn}-{index}") for index in range(len(corpora))]
            advance(turn, 0, 0)
            passes[tokenizer.name] = run_pass(
                tokenizer, corpora, length_files, partial(advance, turn), python, chats
            )
        return _combine(passes, corpora, notices, max(top, 0))


def _files_and_texts(corpus: Any, texts: Iterable[Any] | None) -> tuple[list[Any], Iterable[Any] | None]:
    """Return (paths, texts) from the arguments `corpus` and `texts` of `stats`.

    An array in `corpus`, such as a pandas Series, is read as texts unless it lists files.
    """
    if corpus is None:
        return [], texts
    if texts is None and hasattr(corpus, "__array__"):
        first = next(iter(corpus), None)
        if not (isinstance(first, str | os.PathLike) and os.path.isfile(first)):
            return [], corpus
    files = list(corpus) if isinstance(corpus, Iterable) and not isinstance(corpus, str | bytes) else [corpus]
    for file in files:
        # A string that looks like a path gets a better message when it is opened.
        if isinstance(file, str) and not re.search(r"\.\w+$|^\S*/|^-$", file) and not os.path.exists(file):
            raise TokvizError(
                f"There is no file {quote(file, width=200)}. Check the path. "
                "To measure strings in Python, pass them as texts=."
            )
    return files, texts


def _check(corpora: Sequence[Corpus]) -> list[str]:
    """Read the start of each file, so that an error in the last file is raised at once. Return notices."""
    if not corpora:
        raise TokvizError("There is no corpus to measure on. Give at least one file.")
    notices = []
    for corpus in corpora:
        reader = CorpusPass(corpus)
        if next(iter(reader), None) is None:
            column = f" in the column {quote(reader.log.column)}" if reader.log.column else ""
            problem = f"{corpus.name} contains no text{column}. Is it the right file?"
            raise TokvizError(" ".join([problem, *reader.log.notices()]))
        if corpus.column is not None and reader.log.column is None:
            notices.append(
                f"{corpus.name} has no column {quote(corpus.column)}: it was read as plain text. "
                "If it is a table, choose its format."
            )
        if corpus.header_row is not None and reader.log.header_row is None:
            notices.append(
                f"The header row does not apply to {corpus.name}, which was not read as CSV or TSV."
            )
    return notices


def _prepare(tokenizers: Iterable[Tokenizer], folder: Path | None) -> list[PreparedTokenizer]:
    """Prepare each tokenizer under a unique name. With a `folder`, save it there for the library to load."""
    prepared: list[PreparedTokenizer] = []
    for tokenizer in tokenizers:
        name = _unique_name(tokenizer.name or "tokenizer", [each.name for each in prepared])
        prepared.append(PreparedTokenizer.of(tokenizer, name, folder and folder / f"{len(prepared)}.json"))
    if not prepared:
        raise TokvizError("There is no tokenizer to measure. Give at least one.")
    return prepared


def _release_memory() -> None:
    """Give freed memory back to the operating system, before the library loads the tokenizer again.

    glibc would otherwise keep about 40 MB.
    """
    gc.collect()
    with contextlib.suppress(AttributeError, OSError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)


def _combine(passes: dict[str, Pass], corpora: Sequence[Corpus], notices: list[str], top: int) -> Stats:
    """Return the `Stats` of all tokenizers. `passes` maps each tokenizer's name to its counts."""
    differences: list[Line] = []
    failures: dict[str, tuple[Line, ...]] = dict.fromkeys(passes, ())
    for index, corpus in enumerate(corpora):
        length_files = {name: each.length_files[index] for name, each in passes.items()}
        if len({file.stat().st_size for file in length_files.values()}) > 1:
            raise TokvizError(f"{corpus.name} changed while it was being read. Measure a copy of it.")
        failed = {line for each in passes.values() for line in each.failed[index]}
        widest, lines = outlier_lines(corpus, length_files, failed, top=top)
        differences += widest
        for name, each in passes.items():
            failures[name] += tuple(lines[line] for line in each.failed[index] if line in lines)
    return Stats(
        rows=tuple(each.rows[index] for index in range(len(corpora)) for each in passes.values()),
        totals=tuple(each.total for each in passes.values()),
        differences=tuple(sorted(differences, key=lambda line: -line.spread)),
        failures=failures,
        notices=tuple(dict.fromkeys(itertools.chain(notices, *(each.notices for each in passes.values())))),
    )


def _file_names(files: Sequence[object]) -> list[str]:
    """Return a name for each file: its base name, or its whole path if two base names are equal."""
    paths = []
    for file in files:
        if not isinstance(file, str | os.PathLike):
            raise TokvizError(
                f"{quote(file)} is not a corpus. Give the path of a file, or pass strings as texts=."
            )
        paths.append(str(file).encode(errors="replace").decode())
    if repeated := [path for index, path in enumerate(paths) if path in paths[:index]]:
        raise TokvizError(f"The corpus {quote(repeated[0], width=200)} is given twice. Give it once.")
    short = ["standard input" if path == "-" else Path(path).name for path in paths]
    return [name if short.count(name) == 1 else path for name, path in zip(short, paths, strict=True)]


def _unique_name(name: str, taken: Collection[str]) -> str:
    """Return `name`, or "name (2)", "name (3)" and so on if it is taken."""
    names = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
    return next(free for free in names if free not in taken)
