"""What the scripts built on `views/static/rows.js` ask for. It is read before they are drawn again."""

from typing import Any

import streamlit as st

from tokviz.ui.widgets.bridge import view_state


def take_act(key: str) -> tuple[str, Any] | None:
    """The view's latest request, once. Its value comes from the browser, so check it."""
    taken = st.session_state.setdefault("acts-taken", {})
    match view_state(key).get("act"):
        case [str(name), value, serial] if taken.get(key) != serial:
            taken[key] = serial
            return name, value
    return None
