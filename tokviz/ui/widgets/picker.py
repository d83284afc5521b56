"""The sidebar's tokenizer picker. The shell draws it. A page that also needs B calls `picker.second()`.

Nothing that is typed here is ever used as a path on the server.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st
from streamlit.typing import UploadedFile

from tokviz.errors import TokvizError
from tokviz.formats.sources.files import RawFile
from tokviz.formats.sources.folder import read_uploads
from tokviz.formats.sources.hub import PRESETS
from tokviz.formats.sources.samples import samples
from tokviz.runtimes.load import open_source, split_runtime
from tokviz.ui.session import state
from tokviz.ui.session.workspace import Entry, Origin, Side
from tokviz.ui.shell.streamlit_compat import free_upload
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.gguf_upload import send_only_gguf_headers
from tokviz.ui.widgets.readings import reading_controls
from tokviz.views.core.names import algorithm_name, short_names

_VISIBLE_CHARS = 22
_ORIGINS = {
    "sample": "sample",
    "hub": "Hub",
    "upload": "uploaded",
    "paste": "pasted",
    "command line": "command line",
    "derived": "made here",
}


@dataclass
class _Pickers:
    """The pending downloads and the error messages of the pickers of A and B."""

    #: The Hub id that each picker is downloading.
    downloads: dict[Side, str] = field(default_factory=dict)
    errors: dict[Side, str] = field(default_factory=dict)
    #: The number of uploads so far. A new number gives the upload widget a new key, which empties it.
    uploads: int = 0


@dataclass(frozen=True)
class StandIn:
    """An example that a page uses in place of tokenizer A. The picker shows it, and A stays as it is."""

    entry: Entry
    reason: str
    #: Called when the visitor chooses a tokenizer instead.
    end: Callable[[], None]

    @property
    def name(self) -> str:
        return f"{self.entry.name} (example)"


#: Returns the runtime that a page uses for an entry, or None if that is the entry's default.
PageRuntime = Callable[[Entry], str | None]


def sidebar(
    *, two_tokenizers: bool, stand_in: StandIn | None = None, runtime: PageRuntime | None = None
) -> None:
    _picker("a", "Tokenizer A" if two_tokenizers else "Tokenizer", stand_in, runtime)
    if two_tokenizers:
        st.button(
            "Swap", icon=":material/swap_vert:", type="tertiary", key="swap", on_click=state.workspace().swap
        )
        _picker("b", "Tokenizer B")
    while state.visit().announcements:
        safe.warning(state.visit().announcements.pop(0))


def second(label: str = "Tokenizer B", runtime: PageRuntime | None = None) -> None:
    """Add the picker of B to the sidebar. Call it outside any fragment."""
    with st.sidebar.container():
        _picker("b", label, runtime=runtime)


def _picker(
    side: Side, label: str, stand_in: StandIn | None = None, runtime: PageRuntime | None = None
) -> None:
    space, pickers = state.workspace(), state.get(_Pickers)
    state.visit().screen.add("tokenizer", side, True)
    with st.container(key=f"picker-{side}"):
        choice, about = st.container(), st.container()
        with st.container(horizontal=True, gap="xxsmall", wrap=False, key=f"sources-{side}"):
            _source_button(side, "Hub", _hub_form)
            _source_button(side, "Upload", _upload_form)
            _source_button(side, "Paste", _paste_form)
        if request := pickers.downloads.get(side):
            _download(side, request)
        if failure := pickers.errors.get(side):
            safe.error(failure)
        with choice:
            _choice(side, label, stand_in)
        with about:
            if stand_in:
                _describe(stand_in.entry, side)
                safe.caption(stand_in.reason)
                return
            _describe(space.entry(side), side)
            reading_controls(space.entry(side), side, runtime(space.entry(side)) if runtime else None)
            if space.entry(side).is_visitors_own:
                _remove_button(space.entry(side), side)


def _choice(side: Side, label: str, stand_in: StandIn | None) -> None:
    space = state.workspace()

    def choose(name: str) -> None:
        state.get(_Pickers).errors.pop(side, None)
        if name in space.entries:
            space.choose(name, side)
            if stand_in:
                stand_in.end()

    current = stand_in.name if stand_in else space.entry(side).name
    names = list(dict.fromkeys([current, *space.entries] if stand_in else space.entries))
    labels = _labels(names)
    # A select box keeps showing its old label, so it gets a new key when the labels change.
    binding = state.bound("-".join([f"tokenizer-{side}", *labels.values()]), current, choose)
    st.selectbox(label, names, format_func=lambda name: labels.get(name, name), **binding)


def _labels(names: list[str]) -> dict[str, str]:
    """Return short labels for the names that would look the same in the narrow box."""
    starts = Counter(name[:_VISIBLE_CHARS] for name in names)
    alike = [name for name in names if starts[name[:_VISIBLE_CHARS]] > 1]
    return dict(zip(alike, short_names(alike, _VISIBLE_CHARS), strict=True))


def _remove_button(entry: Entry, side: Side) -> None:
    def remove() -> None:
        if entry.name in state.workspace().entries:  # a double click calls this twice
            state.workspace().remove(entry.name)

    about = "Close this tokenizer, and forget its what-if edits."
    st.button(
        "Remove", f"remove-{side}", about, remove, icon=":material/close:", type="tertiary", size="small"
    )


def _describe(entry: Entry, side: Side) -> None:
    origin = _ORIGINS[entry.origin.kind]
    if entry.problem is not None:
        safe.caption(f"Does not load · {origin}")
        elsewhere = state.has_page("check") and state.visit().page != "check"
        if elsewhere and st.button("See why", f"why-{side}", icon=":material/build:", type="tertiary"):
            state.go_to("check", tokenizer=entry.name)
        return
    tokenizer = entry.tokenizer()
    model = "Byte " * bool(tokenizer.byte_level) + algorithm_name(tokenizer)
    if tokenizer.runtime != "tokenizers":
        model += f" as in {tokenizer.runtime}"
    descriptions = {Origin("sample", sample.name): sample.description for sample in samples()}
    tip = safe.escape(descriptions.get(entry.origin, entry.name))
    facts = safe.escape(f"{model} · {tokenizer.vocab_size:,} tokens · {origin}")
    st.html(f'<p class="tv-caption" title="{tip}">{facts}</p>')
    if tokenizer.notices:
        safe.notice("\n".join(tokenizer.notices))


def _source_button(side: Side, title: str, form: Callable[[Side], None]) -> None:
    panel = st.popover(title, key=f"{title}-{side}", on_change="rerun", width="stretch", size="small")
    if panel.open:
        with panel, st.container(width=430):
            form(side)


def _close_form(side: Side, title: str) -> None:
    """Close the form that was just used."""
    st.session_state[f"{title}-{side}"] = False
    state.get(_Pickers).errors.pop(side, None)


def _hub_form(side: Side) -> None:
    def request(hub_id: str | None = None) -> None:
        if hub_id := hub_id or st.session_state[f"hub-id-{side}"].strip():
            state.get(_Pickers).downloads[side] = hub_id
            _close_form(side, "Hub")

    with (
        st.form(f"hub-form-{side}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input(
            "Hugging Face model id, or a tiktoken name",
            key=f"hub-id-{side}",
            placeholder="owner/model",
            max_chars=300,
        )
        st.form_submit_button("Load", type="primary", on_click=request)
    with st.container(horizontal=True, gap="xsmall"):
        for preset in PRESETS:
            tip = f"{preset.id}: {preset.description}"
            st.button(preset.label, f"{preset.id}-{side}", tip, request, (preset.id,), size="small")


def _download(side: Side, hub_id: str) -> None:
    """Download the Hub model that the visitor asked for. If a rerun interrupts it, the next run continues."""
    try:
        hub_entry(hub_id, choose=side)
    except TokvizError as error:
        state.get(_Pickers).errors[side] = str(error)
    del state.get(_Pickers).downloads[side]


def hub_entry(hub_id: str, *, choose: Side | None = None) -> Entry:
    """Download a model's tokenizer, with a progress bar, and add it to the pickers."""
    name = safe.label(hub_id)
    bar = st.progress(0.0, f"Asking the Hub for {name}")

    def report(done: int, total: int | None) -> None:
        bar.progress(min(done / total, 1.0) if total else 0.0, f"Downloading {name}: {done / 1e6:.1f} MB")

    try:
        bundle = open_source(hub_id, progress=report, paths=False)
        bar.progress(1.0, f"Reading {name}")
        return state.add_tokenizer(bundle, origin=Origin("hub", split_runtime(bundle.name)[0]), choose=choose)
    finally:
        bar.empty()


def _upload_form(side: Side) -> None:
    pickers = state.get(_Pickers)
    key = f"upload-{side}-{pickers.uploads}"

    def take() -> None:
        if files := take_uploads(key):
            pickers.uploads += 1
            _add(side, "Upload", files, Origin("upload"))

    st.file_uploader(
        "A tokenizer file, a model's files, or a zip", key=key, on_change=take, accept_multiple_files=True
    )
    st.caption(
        "tokenizer.json, SentencePiece, tiktoken, tekken, or a GGUF of any size. Only you can see them."
    )
    send_only_gguf_headers(key)


def take_uploads(key: str) -> list[RawFile]:
    """Return the files in an upload widget, and free Streamlit's copies of them."""
    value = st.session_state.get(key)
    # A click during the run that took a file sends the file again, as a DeletedFile.
    files = [
        file for file in (value if isinstance(value, list) else [value]) if isinstance(file, UploadedFile)
    ]
    for file in files:
        free_upload(file.file_id)
    return [RawFile(file.name, file.getvalue()) for file in files]


def take_upload(key: str) -> RawFile | None:
    """Return the file in an upload widget that takes one file."""
    return next(iter(take_uploads(key)), None)


def _paste_form(side: Side) -> None:
    def take() -> None:
        if (text := st.session_state[f"pasted-{side}"]).strip():
            _add(side, "Paste", [RawFile("pasted", text.encode(errors="replace"))], Origin("paste"))

    with st.form(f"paste-form-{side}", border=False, clear_on_submit=True):
        st.text_area("The contents of a tokenizer.json", key=f"pasted-{side}", height=200)
        st.form_submit_button("Load", type="primary", on_click=take)


def _add(side: Side, title: str, files: list[RawFile], origin: Origin) -> None:
    _close_form(side, title)
    try:
        state.add_tokenizer(read_uploads(files), origin=origin, choose=side)
    except TokvizError as error:
        state.get(_Pickers).errors[side] = str(error)
