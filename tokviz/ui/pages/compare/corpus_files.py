"""The corpus files that a visitor has uploaded. They live in that visitor's session and nowhere else."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import streamlit as st

from tokviz import limits
from tokviz.errors import TokvizError
from tokviz.formats.corpus import FORMATS, ColumnError, Corpus, CorpusPass
from tokviz.ui.session import state
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.picker import take_file

_FORMAT_LABELS = {
    "auto": "By its name",
    "text": "Text, by line",
    "document": "One text",
    "csv": "CSV",
    "tsv": "TSV",
    "jsonl": "JSON Lines",
    "parquet": "Parquet",
}
_LISTED_COLUMNS = 500


@dataclass
class Uploads:
    files: dict[str, Corpus] = field(default_factory=dict)
    #: For each file: the columns to choose from, and the one in use.
    columns: dict[str, tuple[Sequence[str], str | None]] = field(default_factory=dict)
    skip_bad_rows: bool = False
    refusals: list[str] = field(default_factory=list)
    #: A new key empties the uploader, so that a file is not held twice.
    turn: int = 0

    @property
    def corpora(self) -> tuple[Corpus, ...]:
        return tuple(replace(file, skip_bad_rows=self.skip_bad_rows) for file in self.files.values())

    def add(self, name: str, data: bytes) -> None:
        """A file replaces an earlier one of the same name."""
        name = "".join(c if c.isprintable() else " " for c in name)[-100:]
        others = [file for file in self.files.values() if file.name != name]
        size = len(data) + sum(file.size for file in others)
        if len(others) >= limits.MAX_CORPUS_UPLOADS or size > limits.MAX_CORPUS_UPLOAD_BYTES:
            self.refusals.append(
                f"{name} would pass the limit of {limits.MAX_CORPUS_UPLOADS} files and "
                f"{limits.MAX_CORPUS_UPLOAD_BYTES // 10**6} MB. Remove a file, or use `tokviz stats`."
            )
        else:
            self._put(Corpus(name, data))

    def remove(self, name: str) -> None:
        self.files.pop(name, None)
        self.columns.pop(name, None)

    def choose_column(self, name: str, column: str) -> None:
        self._put(replace(self.files[name], column=column))

    def choose_format(self, name: str, format: str) -> None:
        self._put(replace(self.files[name], format=format if format in FORMATS else None, column=None))

    def _put(self, file: Corpus) -> None:
        reading = CorpusPass(file)
        try:
            next(iter(reading), None)
            columns = reading.log.columns
        except ColumnError as error:
            columns = error.columns
        except TokvizError:  # measuring reports it
            columns = reading.log.columns
        self.files[file.name] = file
        self.columns[file.name] = (columns[:_LISTED_COLUMNS], reading.log.column)


def uploads() -> Uploads:
    held: Uploads = st.session_state.setdefault("corpus-uploads", Uploads())
    return held


def upload_button(held: Uploads) -> None:
    def receive(key: str) -> None:
        for file in map(take_file, st.session_state[key]):
            held.add(file.name, file.data)
        held.turn += 1
        st.session_state["corpus-upload"] = False

    key = f"corpus-uploader-{held.turn}"
    kind: Any = "secondary" if held.files else "primary"
    with st.popover(
        "Upload your text", icon=":material/upload:", type=kind, key="corpus-upload", on_change="rerun"
    ):
        label = "Text, CSV, TSV, JSON Lines or Parquet"
        st.file_uploader(label, accept_multiple_files=True, key=key, on_change=receive, args=(key,))
        safe.caption("Only you can see these files. For larger ones, use tokviz stats.")


def file_list(held: Uploads) -> None:
    while held.refusals:
        safe.error(held.refusals.pop(0))
    for name in list(held.files):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            _file_row(held, name)


def _file_row(held: Uploads, name: str) -> None:
    st.markdown(safe.label(name), width="stretch")
    columns, column = held.columns[name]
    if columns:
        st.selectbox(
            "Column",
            columns,
            index=None,
            format_func=lambda name: f"Column: {name}",
            placeholder="Choose the text's column",
            width=220,
            label_visibility="collapsed",
            **state.bound(f"corpus-column-{name}", column, partial(held.choose_column, name)),
        )
    format = held.files[name].format or "auto"
    st.selectbox(
        "Format",
        list(_FORMAT_LABELS),
        format_func=lambda value: f"Format: {_FORMAT_LABELS[value]}",
        width=200,
        label_visibility="collapsed",
        **state.bound(f"corpus-format-{name}", format, partial(held.choose_format, name)),
    )
    st.button("Remove", key=f"corpus-remove-{name}", on_click=held.remove, args=(name,))
