"""The Compare page's section on whether every program that can read tokenizer A gives the same ids."""

from typing import Annotated, Literal

import streamlit as st

from tokviz.ui.pages.compare.corpus_files import Uploads, file_list, upload_button
from tokviz.ui.session import state
from tokviz.ui.session.readings import runtimes_of
from tokviz.ui.session.records import PRIVATE, PageState
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.parity import all_readings, show_parity
from tokviz.ui.widgets.picker import StandIn

SECTION, EXAMPLE_SAMPLE = "Parity", "model-folder"


class ParityState(PageState, key="parity"):
    #: The names of other tokenizers that should equal A, such as its GGUF.
    more: Annotated[list[str], PRIVATE] = []
    texts: Literal["Built-in hard texts", "Your corpus"] = "Built-in hard texts"
    #: A sample that only one program reads shows the worked example, until the visitor turns this off.
    shows_example: bool = True


def stand_in() -> StandIn | None:
    """Return what the picker shows during the example. Choosing any tokenizer there ends the example."""
    space, entry = state.workspace(), state.entry()
    if space.sections.get("compare") != SECTION or entry.origin.kind != "sample":
        return None
    page = state.get(ParityState)
    if not page.shows_example or len(runtimes_of(entry)) > 1:
        return None
    return StandIn(
        space.sample(EXAMPLE_SAMPLE),
        f"This section shows an example, because only one program reads {entry.name}.",
        end=lambda: setattr(page, "shows_example", False),
    )


@guarded_fragment
def parity() -> None:
    page, space, uploads = state.get(ParityState), state.workspace(), state.get(Uploads)
    first = example.entry.name if (example := stand_in()) else space.a
    others = [name for name in space.entries if name != first]
    page.more = [name for name in page.more if name in others]
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        options = ["Built-in hard texts", "Your corpus"]
        binding = state.bound_field(page, "texts")
        st.segmented_control("Texts", options, required=True, label_visibility="collapsed", **binding)
        hint = "Add another file of this model, such as its GGUF"
        binding = state.bound_field(page, "more")
        st.multiselect(hint, others, placeholder=hint, label_visibility="collapsed", **binding)
    corpora = None
    with st.container():
        if page.texts == "Your corpus":
            upload_button(uploads)
            file_list(uploads)
            corpora = uploads.corpora
    if corpora == ():
        safe.caption("Upload a file of texts to compare the programs on it.")
        return
    entries = [each for name in (first, *page.more) for each in all_readings(space.entries[name])]
    entries = list({entry.bundle.digest: entry for entry in entries}.values())
    show_parity(entries, corpora=corpora, key="parity")
    if len(entries) == 1:
        safe.caption(
            "Open a model's whole folder or its Hub id to compare tokenizers with transformers. "
            "To compare another file of the model, open it as tokenizer B, and add it above."
        )
