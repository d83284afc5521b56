"""The list of what transformers changed in the model's files, folded away under the trace."""

import streamlit as st

from tokviz.errors import counted
from tokviz.ui.session import state
from tokviz.ui.widgets import safe


def show_changes() -> None:
    changes = state.tokenizer().info.changes
    if not changes:
        return
    is_rebuilt = any(change.patch for change in changes)
    title = f"transformers made {counted(len(changes), 'change')} to tokenizer.json"
    with st.expander(title if is_rebuilt else "How transformers built these steps", key="changes"):
        for change in changes:
            with st.container(gap=None):
                safe.text(change.sentence)
                safe.caption(f"Cause: {change.cause}.")
        if lines := [
            line for edit in dict.fromkeys(e for c in changes for e in c.patch) for line in edit.diff()
        ]:
            st.code("\n".join(lines), language=None, wrap_lines=True)
