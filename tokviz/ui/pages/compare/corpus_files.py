"""The corpus files that a visitor has uploaded, and the controls for how each file is read."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePath
from typing import Annotated, Any

import streamlit as st

from tokviz import limits
from tokviz.errors import LimitError, TokvizError
from tokviz.formats.corpus import FORMATS, ColumnError, Corpus, CorpusPass
from tokviz.formats.sources.files import RawFile
from tokviz.ui.session import state
from tokviz.ui.session.records import PRIVATE, PageState
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.picker import take_uploads

_FORMAT_LABELS = {
    "auto": "From the file name",
    "text": "Text, by line",
    "document": "One text",
    "csv": "CSV",
    "tsv": "TSV",
    "jsonl": "JSON Lines",
    "parquet": "Parquet",
}
_LISTED_COLUMNS = 500


@dataclass(frozen=True)
class Upload:
    """An uploaded corpus, and how to read it. Unlike a `Corpus`, it cannot name a path on the server."""

    file: RawFile
    column: str | None = None
    format: str | None = None

    def corpus(self, *, skip_bad_rows: bool = False) -> Corpus:
        return Corpus(
            self.file.name,
            self.file.data,
            column=self.column,
            format=self.format,
            skip_bad_rows=skip_bad_rows,
        )


class Uploads(PageState, key="corpus-files"):
    """The visitor's corpus files, by name."""

    files: Annotated[dict[str, Upload], PRIVATE] = {}
    skip_bad_rows: bool = False

    @property
    def corpora(self) -> tuple[Corpus, ...]:
        return tuple(upload.corpus(skip_bad_rows=self.skip_bad_rows) for upload in self.files.values())

    def add(self, name: str, data: bytes) -> None:
        """Add a file. Another file of the same name stays, and this one gets a number. Raises LimitError."""
        name = "".join(c if c.isprintable() else " " for c in name)[-100:]
        others, path = [upload.file for upload in self.files.values()], PurePath(name)
        suffixes = "".join(path.suffixes[-2:])  # they decide the format, as in data.csv.gz
        numbered = (f"{name.removesuffix(suffixes)} ({number}){suffixes}" for number in itertools.count(2))
        names = itertools.chain([name], numbered)
        name = next(each for each in names if each not in self.files or self.files[each].file.data == data)
        if name in self.files:
            return
        size = len(data) + sum(len(file.data) for file in others)
        if len(others) >= limits.MAX_CORPUS_UPLOADS or size > limits.MAX_CORPUS_UPLOAD_BYTES:
            raise LimitError(
                f"{name} would exceed the limit of {limits.MAX_CORPUS_UPLOADS} files and "
                f"{limits.MAX_CORPUS_UPLOAD_BYTES // 10**6} MB. Remove a file, or use `tokviz stats`."
            )
        self.files[name] = Upload(RawFile(name, data))

    def remove(self, name: str) -> None:
        self.files.pop(name, None)

    def choose_column(self, name: str, column: str) -> None:
        self.files[name] = replace(self.files[name], column=column)

    def choose_format(self, name: str, format: str) -> None:
        self.files[name] = Upload(self.files[name].file, format=format if format in FORMATS else None)


@dataclass
class _Uploader:
    """The state of the upload widget."""

    errors: list[str] = field(default_factory=list)
    #: The number of uploads so far. A new number gives the widget a new key, which empties it.
    count: int = 0


def upload_button(uploads: Uploads) -> None:
    uploader = state.get(_Uploader)
    key = f"corpus-uploader-{uploader.count}"

    def receive() -> None:
        for file in take_uploads(key):
            try:
                uploads.add(file.name, file.data)
            except LimitError as error:
                uploader.errors.append(str(error))
        uploader.count += 1
        st.session_state["corpus-upload"] = False

    kind: Any = "secondary" if uploads.files else "primary"
    with st.popover(
        "Upload your text", icon=":material/upload:", type=kind, key="corpus-upload", on_change="rerun"
    ):
        label = "Text, CSV, TSV, JSON Lines or Parquet"
        st.file_uploader(label, accept_multiple_files=True, key=key, on_change=receive)
        safe.caption("Only you can see these files. For larger ones, use tokviz stats.")


def file_list(uploads: Uploads) -> None:
    errors = state.get(_Uploader).errors
    while errors:
        safe.error(errors.pop(0))
    for name in list(uploads.files):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            _file_row(uploads, name)


def _columns(corpus: Corpus) -> tuple[Sequence[str], str | None]:
    """Return the columns that the visitor can choose from, and the column that is read."""
    reading = CorpusPass(corpus)
    try:
        next(iter(reading), None)
        columns = reading.log.columns
    except ColumnError as error:
        columns = error.columns
    except TokvizError:  # the count reports this error
        columns = reading.log.columns
    return columns[:_LISTED_COLUMNS], reading.log.column


def _file_row(uploads: Uploads, name: str) -> None:
    st.markdown(safe.label(name), width="stretch")
    upload = uploads.files[name]
    columns, column = state.remember(f"corpus-columns-{name}", upload, lambda: _columns(upload.corpus()))
    if columns:
        st.selectbox(
            "Column",
            columns,
            index=None,
            format_func=lambda name: f"Column: {name}",
            placeholder="Choose the text's column",
            width=220,
            label_visibility="collapsed",
            **state.bound(f"corpus-column-{name}", column, partial(uploads.choose_column, name)),
        )
    format = upload.format or "auto"
    st.selectbox(
        "Format",
        list(_FORMAT_LABELS),
        format_func=lambda value: f"Format: {_FORMAT_LABELS[value]}",
        width=200,
        label_visibility="collapsed",
        **state.bound(f"corpus-format-{name}", format, partial(uploads.choose_format, name)),
    )
    st.button("Remove", key=f"corpus-remove-{name}", on_click=uploads.remove, args=(name,))
