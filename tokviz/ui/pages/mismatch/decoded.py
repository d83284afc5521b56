"""The Mismatch page's section for ids that another program decodes to a different text."""

import json
from typing import NoReturn

import streamlit as st

from tokviz.ui.jobs.mismatch import decoded_view
from tokviz.ui.session import state, undo
from tokviz.ui.session.records import PageState
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show
from tokviz.ui.widgets.editor import editor, set_text
from tokviz.ui.widgets.job import run_job
from tokviz.ui.widgets.pasted_ids import read_pasted_ids

SECTION = "Decoded text"
_IDS, _TEXT = "decoded-ids", "decoded-text"
_EXAMPLE = "Hello, unbelievable 東京!"
#: With fewer ids and characters than this, the diagnosis takes a few milliseconds.
_SMALL = 5_000


class DecodedState(PageState, key="decoded"):
    skip_special_tokens: bool = True


def open_decoded(ids: list[int], *, skip_special_tokens: bool) -> NoReturn:
    """Open this section on these ids. Call this from the script, not from a callback."""
    state.get(DecodedState).skip_special_tokens = skip_special_tokens
    with undo.replacing(state.workspace()):
        set_text(_IDS, json.dumps(ids))
        state.go_to("mismatch", section=SECTION)


@guarded_fragment
def decoded_text() -> None:
    tokenizer, texts = state.tokenizer(), state.workspace().texts
    example_ids = tokenizer.encode(_EXAMPLE).ids
    left, right = st.columns(2, gap="small")
    with left:
        typed = editor(_IDS, json.dumps(example_ids), label="Ids")
    # The example's text belongs to the example's ids, so it goes away when the visitor gives other ids.
    example = "" if _IDS in texts else "".join(tokenizer.decode([id]) for id in example_ids)
    with right:
        decoded = editor(_TEXT, example, label="Text from elsewhere")
    with st.container(horizontal=True, vertical_alignment="center"):
        binding = state.bound_field(state.get(DecodedState), "skip_special_tokens")
        skip = st.toggle("Skip special tokens here", **binding)
        if _IDS not in texts and _TEXT not in texts:
            safe.caption("This example decodes each id alone. Paste your own ids and text over it.")
    if not typed.strip() or (_IDS in texts and _TEXT not in texts):
        wanted = "the text" if typed.strip() else "some ids, and the text"
        safe.notice(f"Paste {wanted} that the other side decoded from the ids.")
        return
    with st.container():
        if (ids := read_pasted_ids(typed, key=_IDS, is_example=_IDS not in texts)) is None:
            return
    case = (state.workspace().choice(), ids, decoded, skip)
    is_small = len(ids) + len(decoded) < _SMALL
    if view := run_job(
        "decoded-diagnosis", "Trying other ways to decode", decoded_view, *case, is_small=is_small
    ):
        show(view, key="decoded")
