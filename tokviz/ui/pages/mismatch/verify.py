"""The Mismatch page's section on golden files."""

import hashlib
from collections.abc import Sequence
from functools import partial
from typing import Annotated

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tokviz.analysis.verify import Verification, golden_file
from tokviz.formats.golden.keys import UnusedStringsError
from tokviz.formats.sources.files import RawFile, read_file
from tokviz.formats.sources.samples import app_folder
from tokviz.ui.jobs.mismatch import golden_models, golden_run
from tokviz.ui.pages.mismatch.diagnose import open_case, runtime_choice
from tokviz.ui.session import state
from tokviz.ui.session.records import PRIVATE, PageState
from tokviz.ui.session.workspace import Entry
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show, take_event
from tokviz.ui.widgets.job import run_job
from tokviz.ui.widgets.picker import hub_entry, take_upload
from tokviz.views.verify.view import ALL, verification_view

_KEY = "golden"
_OWN = "Your file"
#: The server reads a golden file up to this size itself.
_SMALL_BYTES = 500_000
#: Each example's file, and the sample or Hub model that it was made for.
_EXAMPLES = {
    "ModernBERT example": ("modernbert-cases.json", "answerdotai/ModernBERT-base"),
    "Offline example": ("wordpiece-port.json", "wordpiece"),
    "Ids without texts": ("bert-token-ids.json", "google-bert/bert-base-uncased"),
}


class VerifyState(PageState, key="verify"):
    #: The title of an example, or "Your file".
    source: str = "Offline example"
    golden: Annotated[RawFile | None, PRIVATE] = None
    texts: Annotated[RawFile | None, PRIVATE] = None
    #: The keys of the golden file whose strings the visitor chose to ignore.
    ignore: Annotated[list[str], PRIVATE] = []
    #: The model whose cases are run, if the golden file has several.
    model: Annotated[str | None, PRIVATE] = None
    #: The group of cases that is listed, and the page of that list.
    group: str = ALL
    page: int = 0


def golden_files() -> None:
    chosen = state.get(VerifyState)
    if chosen.source not in (_OWN, *_EXAMPLES):
        chosen.reset("source")
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
        binding = state.bound_field(chosen, "source")
        st.segmented_control(
            "Golden file", [_OWN, *_EXAMPLES], required=True, label_visibility="collapsed", **binding
        )
        _export()
    if chosen.source in _EXAMPLES:
        name, made_for = _EXAMPLES[chosen.source]
        safe.caption(
            f"A golden file lists the ids that texts must get. This one, {name}, is run on {made_for}."
        )
        entry = state.workspace().entries.get(made_for) or hub_entry(made_for)
        _run(entry, read_file(app_folder() / "sample_configs" / "golden" / name), None, chosen)
        return
    columns = st.columns(2)
    _uploads(chosen, columns)
    if chosen.golden:
        with columns[0]:
            runtime = runtime_choice()
        _run(state.entry(), chosen.golden, chosen.texts, chosen, runtime)


def _export() -> None:
    if state.entry().problem is None:
        st.download_button(
            "Export a golden file",
            partial(golden_file, state.tokenizer()),
            "golden.json",
            "application/json",
            help="Tricky texts with the ids that the tokenizer in the sidebar gives them.",
            icon=":material/download:",
            on_click="ignore",
        )


def _uploads(chosen: VerifyState, columns: Sequence[DeltaGenerator]) -> None:
    labels = {
        "golden": "Golden file (JSON, JSON Lines or .out)",
        "texts": "Its texts, if they are in a second file",
    }
    for column, (name, label) in zip(columns, labels.items(), strict=True):
        with column:
            if file := getattr(chosen, name):
                # The texts and the model belong to the golden file, so they are removed with it.
                drop = partial(chosen.reset, *(("golden", "texts", "model") if name == "golden" else [name]))
                also = " and its texts" if name == "golden" and chosen.texts else ""
                st.button(
                    f"Remove {safe.label(file.name)}{also}",
                    f"drop-{name}",
                    on_click=drop,
                    icon=":material/close:",
                )
            else:
                st.file_uploader(label, key=f"golden-upload-{name}", on_change=_receive, args=(chosen, name))


def _receive(chosen: VerifyState, name: str) -> None:
    if file := take_upload(f"golden-upload-{name}"):
        setattr(chosen, name, file)


def _models(case: tuple[object, ...], chosen: VerifyState, size: int) -> tuple[list[str], str | None] | None:
    """Return `golden_models`. It is None while its job runs, or until the visitor ignores unused strings."""
    try:
        return run_job("golden-file", "Reading the file", golden_models, *case, is_small=size < _SMALL_BYTES)
    except UnusedStringsError as error:
        safe.error(str(error))
        ignore = [*chosen.ignore, *error.keys]
        st.button("Ignore these strings", on_click=setattr, args=(chosen, "ignore", ignore))
        return None


def _run(
    entry: Entry, file: RawFile, texts: RawFile | None, chosen: VerifyState, runtime: str | None = None
) -> None:
    if state.subject_changed(
        f"{chosen.key}-ignore", chosen.golden and hashlib.sha256(chosen.golden.data).digest()
    ):
        chosen.reset("ignore")
    case = (state.workspace().options.applied_to(entry), file, texts, tuple(chosen.ignore))
    if (found := _models(case, chosen, sum(len(each.data) for each in (file, texts) if each))) is None:
        return
    models, model = found
    if len(models) > 1:
        model = chosen.model if chosen.model in models else model or models[0]
        st.selectbox("Model", models, **state.bound("golden-model", model, partial(setattr, chosen, "model")))
    with st.container():
        result = run_job("golden-result", "Running the cases", golden_run, *case, model, runtime)
    if result is None:
        return
    if state.subject_changed(
        chosen.key, (entry.name, file, texts, model, runtime, state.workspace().options.overrides)
    ):
        chosen.reset("group", "page")
    _show(result, entry, chosen)


def _show(result: Verification, entry: Entry, chosen: VerifyState) -> None:
    match take_event(_KEY):
        case ("group", str(group)):
            chosen.group, chosen.page = group, 0
        case ("page", int(page)):
            chosen.page = page
        case ("open", int(index)) if (
            0 <= index < result.total and (text := result.cases[index].text) is not None
        ):
            case = result.cases[index]
            open_case(
                text,
                case.ids,
                pair=case.pair,
                special_tokens=case.add_special_tokens,
                tokenizer=entry.name,
                failure=case.message if case.status == "fail" else "",
            )
    tell = safe.warning if result.failed else safe.success if result.matched else safe.notice
    tell("\n".join(result.notes), title=result.summary)
    show(verification_view(result, group=chosen.group, page=chosen.page, heading=False), key=_KEY)
