"""Draws a `View` in the app, and carries its state and events back to Python.

    view = build(text, page=view_state("result").get("page", 0))
    if event := show(view, key="result"):
        ...

State and events come from the browser: check a value before using it as an index.
"""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from tokviz.ui.session import state
from tokviz.ui.widgets.components import component
from tokviz.views.core.bundle import bundle
from tokviz.views.core.view import View


@dataclass(frozen=True)
class Event:
    """What a script passed to `view.emit`."""

    name: str
    value: Any


@dataclass
class _Memory:
    """Kept under a plain key, as Streamlit forgets a component's own state on a page switch."""

    state: dict[str, Any] = field(default_factory=dict)
    revision: int = 0
    #: The revision in which Python last set each entry, so that a message on its way does not undo that.
    changed_at: dict[str, int] = field(default_factory=dict)


def show(view: View, *, key: str, cards_of: str | None = None) -> Event | None:
    """Draw the view, and return the event that caused this run, if it came from the view.

    With `cards_of`, the name of the entry whose tokens are on show, a click on a token opens its card.
    """
    kind = view.kind.removesuffix("/view").replace("/", "_")
    memory, widget = _memory(key), f"view-{kind}-{key}"
    mount = component(f"view_{kind}", js=_script(view.kind), css=bundle(view.kind).css)
    result = mount(
        key=widget,
        data={
            "json": view.to_json(),
            "cards": cards_of is not None,
            "state": memory.state,
            "revision": memory.revision,
            "changedAt": memory.changed_at,
        },
        on_state_change=lambda: _receive(memory, st.session_state[widget].get("state")),
        on_event_change=lambda: None,
    )
    match result.get("event"):
        case {"name": "open_token", "value": {"id": int(token_id), "side": "b"}}:
            state.workspace().swap()  # the Vocabulary page shows A
            state.go_to("vocabulary", token_id=token_id)
        case {"name": "open_token", "value": {"id": int(token_id)}}:
            state.go_to("vocabulary", tokenizer=cards_of, token_id=token_id)
        case dict(event):
            return Event(str(event.get("name")), event.get("value"))
    return None


def view_state(key: str) -> Mapping[str, Any]:
    """The script's `view.state`. It can be read before `show`, to build the payload that it asks for."""
    return _memory(key).state


def set_view_state(key: str, **changes: Any) -> None:
    """Change the script's `view.state`, from the next `show` on."""
    memory = _memory(key)
    for name, value in changes.items():
        if memory.state.get(name) != value:
            memory.revision += 1
            memory.state[name], memory.changed_at[name] = value, memory.revision


def _memory(key: str) -> _Memory:
    memory: _Memory = st.session_state.setdefault(f"view-memory-{key}", _Memory())
    return memory


def _receive(memory: _Memory, message: object) -> None:
    match message:
        case {"state": dict(sent), "revision": int(seen)}:
            unseen = {name: memory.state.get(name) for name, at in memory.changed_at.items() if at > seen}
            memory.state = {**sent, **unseen}


@functools.cache
def _script(kind: str) -> str:
    return f"{bundle(kind).script}export default (component) => core.mountInApp(component, render);\n"
