"""The part of the What if panel that adds tokens, and shows what they save."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import streamlit as st

from tokviz.analysis.what_if import NEW_TOKENS, Edits, new_tokens, with_new_tokens
from tokviz.engine.new_tokens import FLAGS
from tokviz.errors import counted
from tokviz.formats.token_list import read_token_list
from tokviz.ui.jobs.savings import savings
from tokviz.ui.pages.compare.corpus_files import Uploads, file_list, upload_button
from tokviz.ui.session import state, undo
from tokviz.ui.session.records import PRIVATE, PageState
from tokviz.ui.session.workspace import Choice
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show
from tokviz.ui.widgets.job import run_job

#: Applies a change to the edits, and returns whether the tokenizer accepted it.
Change = Callable[[Callable[[Edits], Edits]], bool]

#: Each token costs one pass over the text. Up to this many characters in all, the server counts them itself.
_SMALL_WORK = 100_000
_FLAG_HELP = {
    "single_word": "Match only as a whole word.",
    "lstrip": "Take the whitespace before the token.",
    "rstrip": "Take the whitespace after the token.",
    "normalized": "Search the normalized text for the normalized token.",
    "special": "Let decoding skip the token.",
}


class NewTokensState(PageState, key="new-tokens"):
    #: The tokens that are typed but not added yet.
    typed: Annotated[str, PRIVATE] = ""
    flags: dict[str, bool] = {}


def add_tokens_form(change: Change) -> None:
    page, edits = state.get(NewTokensState), state.workspace().edits
    chosen = {flag: page.flags.get(flag, flag == "normalized") for flag in FLAGS}

    def add() -> None:
        flags = {flag: page.flags.get(flag, flag == "normalized") for flag in FLAGS}
        tokens = read_token_list(page.typed, flags)
        if change(lambda edits: with_new_tokens(edits, [*new_tokens(edits), *tokens])):
            page.typed = ""

    with st.expander("Add tokens", expanded=NEW_TOKENS in edits or bool(page.typed)):
        about = "Spaces count. To change a token's flags, add it again."
        st.text_area(
            "New tokens, one on each line", height=80, help=about, **state.bound_field(page, "typed")
        )
        with st.container(horizontal=True, gap="xsmall"):
            for flag, value in chosen.items():
                binding = state.bound(f"new-token-{flag}", value, partial(page.flags.__setitem__, flag))
                st.checkbox(flag, help=_FLAG_HELP[flag], **binding)
        st.button("Add", key="add-tokens", type="primary", on_click=add)
        if contents := [entry["content"] for entry in new_tokens(edits)]:
            binding = state.bound("new-tokens-kept", contents, partial(_keep, change))
            st.multiselect("Added", contents, format_func=lambda text: text.replace(" ", "␣"), **binding)


def _keep(change: Change, contents: list[str]) -> None:
    with undo.replacing(state.workspace()):
        change(
            lambda edits: with_new_tokens(edits, [e for e in new_tokens(edits) if e["content"] in contents])
        )


def show_savings() -> None:
    """Show what the new tokens save on the uploaded corpus, or else on the page's text."""
    space, uploads = state.workspace(), state.get(Uploads)
    if not (entries := new_tokens(space.edits)):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        where = counted(len(uploads.files), "corpus file") if uploads.files else "the text above"
        safe.text(f"New tokens, counted in {where}")
        upload_button(uploads)
    with st.container():
        file_list(uploads)
    base = Choice(space.entry(), {path: value for path, value in space.edits.items() if path != NEW_TOKENS})
    corpora, texts = uploads.corpora, () if uploads.files else space.input().sources
    is_small = not corpora and len(entries) * sum(map(len, texts)) < _SMALL_WORK
    if found := run_job("savings", "Counting", savings, base, entries, corpora, texts, is_small=is_small):
        notices, view = found
        for notice in notices:
            safe.notice(notice)
        show(view, key="savings")
