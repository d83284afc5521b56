"""What the scripts built on `views/static/rows.js` ask for. It is read before they are drawn again."""

from typing import Any

from tokviz.ui.view import set_view_state, view_state


def take_act(key: str) -> tuple[str, Any] | None:
    """The view's latest request, once. Its value comes from the browser, so check it."""
    act = view_state(key).get("act")
    set_view_state(key, act=None)
    return (act[0], act[1]) if isinstance(act, list) and len(act) == 2 else None
