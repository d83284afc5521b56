"""The corpus files that a visitor has uploaded, and the controls for how each file is read."""

import itertools
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePath
from typing import Annotated, Any

import streamlit as st

from tokviz import limits
from tokviz.errors import LimitError, TokvizError
from tokviz.formats.corpus import FORMATS, Corpus
from tokviz.formats.corpus.preview import Preview, preview
from tokviz.formats.sources.files import RawFile
from tokviz.ui.session import state
from tokviz.ui.session.records import PRIVATE, PageState
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.picker import take_uploads

#: The key of the panel that has the upload widget.
UPLOAD_PANEL = "corpus-upload"

_FORMAT_LABELS = {
    "auto": "From the file name",
    "text": "Text, by line",
    "document": "One text",
    "csv": "CSV",
    "tsv": "TSV",
    "jsonl": "JSON",
    "parquet": "Parquet",
}
_UNICODE = "Unicode"
_ENCODINGS = {
    _UNICODE: "UTF-8, UTF-16 or UTF-32",
    "cp1252": "Western Europe",
    "cp1250": "Central Europe",
    "cp1251": "Cyrillic",
    "mac_roman": "Excel for Mac",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "cp949": "Korean",
}
_LISTED_COLUMNS = 500
_PREVIEW_COLUMNS = 30


@dataclass(frozen=True)
class Upload:
    """An uploaded corpus, and how to read it. Unlike a `Corpus`, it cannot name a path on the server."""

    file: RawFile
    column: str | None = None
    format: str | None = None
    header_row: int | None = None
    encoding: str | None = None

    def corpus(self, *, skip_bad_rows: bool = False) -> Corpus:
        return Corpus(
            self.file.name,
            self.file.data,
            column=self.column,
            format=self.format,
            header_row=self.header_row,
            encoding=self.encoding,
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
        """Add a file. If its name is taken, it gets a number. Raise LimitError if the files are too large."""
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
        chosen = format if format in FORMATS else None
        self.files[name] = replace(self.files[name], format=chosen, column=None, header_row=None)

    def choose_header_row(self, name: str, line: int | None) -> None:
        self.files[name] = replace(self.files[name], header_row=line, column=None)

    def choose_encoding(self, name: str, encoding: str | None) -> None:
        # The names of the columns may change with the encoding.
        chosen = None if encoding == _UNICODE else encoding
        self.files[name] = replace(self.files[name], encoding=chosen, column=None)


@dataclass
class _Uploader:
    """The temporary state of the corpus upload widget, such as its error messages."""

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
        st.session_state[UPLOAD_PANEL] = False

    kind: Any = "secondary" if uploads.files else "primary"
    with st.popover(
        "Upload your text", icon=":material/upload:", type=kind, key=UPLOAD_PANEL, on_change="rerun"
    ):
        label = "Texts or conversations, as text, CSV, TSV, JSON or Parquet"
        st.file_uploader(label, accept_multiple_files=True, key=key, on_change=receive)
        safe.caption("Only you can see these files. For larger ones, use tokviz stats.")


def file_list(uploads: Uploads) -> None:
    errors = state.get(_Uploader).errors
    while errors:
        safe.error(errors.pop(0))
    for name in list(uploads.files):
        upload = uploads.files[name]
        start = state.remember(f"corpus-preview-{name}", upload, partial(_preview, upload))
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            _file_row(uploads, name, start)
        is_only_table = len(uploads.files) == 1 and start.header_row is not None
        is_adjusted = upload.header_row is not None or upload.encoding is not None
        with st.expander("Preview and options", is_only_table or is_adjusted or not start.is_readable):
            _reading_options(uploads, name, start)
            st.html(_preview_html(start))


def _preview(upload: Upload) -> Preview:
    try:
        return preview(upload.corpus())
    except TokvizError:  # an unknown encoding, which the count reports
        return Preview()


def _file_row(uploads: Uploads, name: str, start: Preview) -> None:
    st.markdown(safe.label(name), width="stretch")
    upload = uploads.files[name]
    columns = start.columns[:_LISTED_COLUMNS]
    column = start.column if start.column in columns else None
    if columns:
        st.selectbox(
            "Column",
            columns,
            index=None,
            format_func=lambda name: f"Column: {name}",
            placeholder="Column: automatic" if start.is_readable else "Choose the text's column",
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


def _reading_options(uploads: Uploads, name: str, start: Preview) -> None:
    upload = uploads.files[name]
    with st.container(horizontal=True, gap="small"):
        if start.format in ("csv", "tsv") or upload.header_row is not None:
            line = start.header_row if upload.header_row is None else upload.header_row
            binding = state.bound(f"corpus-header-{name}", line, partial(uploads.choose_header_row, name))
            st.number_input("Header row (0 for none)", 0, 200, None, width=180, **binding)
        if start.format != "parquet":
            encoding = upload.encoding or _UNICODE
            st.selectbox(
                "Encoding",
                list({**_ENCODINGS, encoding: None}),
                format_func=lambda each: f"{each}: {_ENCODINGS[each]}" if each in _ENCODINGS else each,
                accept_new_options=True,
                width=300,
                **state.bound(f"corpus-encoding-{name}", encoding, partial(uploads.choose_encoding, name)),
            )


def _preview_html(start: Preview) -> str:
    """Return a table of the first rows. The header is bold, and the cells that are measured are marked."""
    rows = []
    for line, cells in start.rows:
        tag, is_data = "th" if line == start.header_row else "td", line > (start.header_row or 0)
        html = [f'<td class="tv-line">{line}</td>']
        for index, cell in enumerate(cells[:_PREVIEW_COLUMNS]):
            mark = ' class="tv-measured"' if is_data and index == start.column_index else ""
            html.append(f'<{tag}{mark} dir="auto">{safe.escape(cell)}</{tag}>')
        rows.append(f"<tr>{''.join(html)}</tr>")
    table = f'<table aria-label="The first rows">{"".join(rows)}</table>'
    return f'<div class="tv-preview" tabindex="0">{table}</div>'
