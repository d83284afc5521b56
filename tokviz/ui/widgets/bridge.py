"""Draws a `View` in the app, and carries its state and events from the browser to Python.

    match take_event("result"):
        case ("open", int(index)):
            ...
    show(build(text, page=view_state("result").get("page", 0)), key="result")

State lasts, such as the chosen step. An event happens once, such as a click on a row. Both can be read
before the view is drawn. Both come from the browser, so check a value before using it as an index.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import streamlit as st

from tokviz.ui.live.channel import Redraw, offer
from tokviz.ui.session import state
from tokviz.ui.widgets.components import view_component
from tokviz.views.core.view import View


class Event(NamedTuple):
    """The arguments that a script passed to `view.emit`."""

    name: str
    value: Any


@dataclass
class _Memory:
    """What Python tracks about one view during a connection. The view's state is in the workspace."""

    #: The Streamlit key under which the view was last drawn.
    widget: str = ""
    revision: int = 0
    #: The revision in which Python last set each state entry. An older message cannot undo that change.
    changed_at: dict[str, int] = field(default_factory=dict)
    #: The latest event that the page has not taken yet.
    event: Event | None = None
    #: The token whose card the reader asked for. `show` handles this event itself, for every view.
    card_request: object = None


class _Memories(dict[str, _Memory]):
    """The `_Memory` of each view in this connection, by the view's key."""


def show(view: View, *, key: str, cards_of: str | None = None, redraw: Redraw | None = None) -> None:
    """Draw the view.

    `cards_of` names the entry whose tokens are shown. If it is given, a click on a token opens its card.
    With `redraw`, the view follows each key over the live route. Only one view of a page can do that.
    """
    kind = view.kind.removesuffix("/view").replace("/", "_")
    memory = _memory(key)
    memory.widget = widget = f"view-{kind}-{key}"
    view_component(view.kind)(
        key=widget,
        data={
            "json": view.to_json(),
            "cards": cards_of is not None,
            "live": redraw and offer(redraw),
            "key": key,
            "state": view_state(key),
            "revision": memory.revision,
            "changedAt": memory.changed_at,
        },
        on_state_change=lambda: _receive_state(key, st.session_state[widget].get("state")),
        on_event_change=lambda: _receive_event(memory, st.session_state[widget].get("event")),
    )
    _open_requested_card(memory, cards_of)


def take_event(key: str) -> Event | None:
    """Return the latest event that the view's script sent, or None. Each event is returned only once."""
    memory = _memory(key)
    event, memory.event = memory.event, None
    return event


def view_state(key: str) -> Mapping[str, Any]:
    """Return the script's `view.state`. Call this before `show` to build the payload that it asks for."""
    return state.workspace().views.get(key, {})


def set_view_state(key: str, **changes: Any) -> None:
    """Change the script's `view.state`. The script gets the change with the next `show`."""
    memory, values = _memory(key), state.workspace().views.setdefault(key, {})
    for name, value in changes.items():
        if values.get(name) != value:
            memory.revision += 1
            values[name], memory.changed_at[name] = value, memory.revision


def reset_views() -> None:
    """Clear the state of every view."""
    for key, values in state.workspace().views.items():
        set_view_state(key, **dict.fromkeys(values))


def views_on_screen() -> list[str]:
    """Return the sorted keys of the views that the visitor can see now."""
    # Streamlit keeps a widget's key only while the widget is drawn.
    drawn = set(st.session_state)
    return sorted(key for key, memory in state.get(_Memories).items() if memory.widget in drawn)


def _memory(key: str) -> _Memory:
    return state.get(_Memories).setdefault(key, _Memory())


def _receive_state(key: str, message: object) -> None:
    match message:
        case {"state": dict(sent), "revision": int(seen)}:
            changed_at = _memory(key).changed_at
            unseen = {name: view_state(key).get(name) for name, at in changed_at.items() if at > seen}
            state.workspace().views[key] = {**sent, **unseen}


def _receive_event(memory: _Memory, message: object) -> None:
    match message:
        case {"name": "open_token", "value": token}:
            memory.card_request = token
        case {"name": str(name), **rest}:
            memory.event = Event(name, rest.get("value"))


def _open_requested_card(memory: _Memory, cards_of: str | None) -> None:
    request, memory.card_request = memory.card_request, None
    match request:
        case {"id": int(token_id), "side": "b"}:
            state.go_to("vocabulary", token_id=token_id, token_side="b")
        case {"id": int(token_id)}:
            state.go_to("vocabulary", tokenizer=cards_of, token_id=token_id)
