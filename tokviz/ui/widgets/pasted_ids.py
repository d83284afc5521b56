"""Reads pasted ids, shows what was read, and asks which list to use if there are several."""

from functools import partial

import streamlit as st
from pydantic import Field

from tokviz.formats.ids import find_id_lists
from tokviz.ui.session import state
from tokviz.ui.session.records import PageState
from tokviz.ui.widgets import safe

_OFFERED_LISTS = 200


class PastedIds(PageState, key="pasted-ids"):
    #: The description of the chosen list, by the key of its editor. It lapses when that list changes.
    chosen: dict[str, str | None] = Field(default_factory=dict)


def read_pasted_ids(typed: str, *, key: str, is_example: bool) -> list[int] | None:
    """Return the ids in `typed`, or None until the visitor has chosen a list. Raises TokvizError."""
    lists = state.remember(f"{key}-lists", typed, lambda: find_id_lists(typed))
    if len(lists) == 1:
        if not is_example:
            safe.caption(f"Read {lists[0]}")
        return lists[0].ids
    offered = {f"{number}. {each}": each.ids for number, each in enumerate(lists[:_OFFERED_LISTS], 1)}
    chosen = state.get(PastedIds).chosen
    current = chosen.get(key) if chosen.get(key) in offered else None
    st.selectbox(
        f"There are {len(lists):,} lists that could be the ids. Which one do you mean?",
        list(offered),
        index=None,
        placeholder="Choose a list",
        width=620,
        **state.bound(f"{key}-list", current, partial(chosen.__setitem__, key)),
    )
    return None if current is None else offered[current]
