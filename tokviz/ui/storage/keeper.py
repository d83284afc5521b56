"""Restores the work that a browser has saved, and draws the button that forgets it."""

import json
from dataclasses import dataclass, field
from typing import Any

import streamlit as st
from pydantic import BaseModel, ValidationError

from tokviz import limits
from tokviz.errors import TokvizError
from tokviz.ui.session import state
from tokviz.ui.session.startup import sides_from_the_command_line
from tokviz.ui.shell.streamlit_compat import RUN_STATE
from tokviz.ui.storage import snapshot
from tokviz.ui.storage.routes import SNAPSHOT, Transfer
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.components import keeper_component
from tokviz.ui.widgets.editor import store_text

_KEY = "keeper"


@dataclass
class _Keeper:
    transfer: Transfer = field(default_factory=Transfer)
    #: "restore" until the browser has answered. Then "save", "off" if saving would destroy data, or "forget".
    task: str = "restore"


class _Saved(BaseModel):
    """The saved work that keeper.js sends from the browser when a connection starts."""

    snapshot: str
    #: True after a reload or a reconnection, and False in a tab that was just opened.
    resumed: bool
    #: What the editors and views showed when the page closed. It can be newer than the snapshot.
    editors: dict[str, str] = {}
    views: dict[str, dict[str, Any]] = {}


def keep() -> bool:
    """Mount the script that saves the workspace. Return whether the page can be drawn yet."""
    keeper = state.get(_Keeper)
    if keeper.task == "restore" and (st.session_state.get(_KEY) or {}).get("sent") == keeper.transfer.address:
        keeper.task = _restore(keeper.transfer)
    data = {
        "task": keeper.task,
        "app": state.app_address(),
        "address": keeper.transfer.address,
        "runState": RUN_STATE,
        "maxTabs": limits.MAX_SAVED_TABS,
        "maxDays": limits.MAX_SAVED_DAYS,
        "maxSnapshotBytes": limits.MAX_SAVED_SNAPSHOT_BYTES,
    }
    keeper_component()(key=_KEY, data=data, on_sent_change=lambda: None)
    return keeper.task in ("save", "off")


def _restore(transfer: Transfer) -> str:
    """Apply what the browser has sent, and return the script's next task."""
    space, files = state.workspace(), transfer.received
    transfer.received, transfer.space = {}, space
    if SNAPSHOT not in files:
        return "save"
    launched = {side: space.entry(side).name for side in sides_from_the_command_line()}
    try:
        saved = _Saved.model_validate(json.loads(files[SNAPSHOT]))
        state.announce(*snapshot.restore(space, saved.snapshot, files))
    except (TokvizError, ValidationError, ValueError) as error:
        reason = error if isinstance(error, TokvizError) else "This browser's saved work cannot be read."
        state.announce(f"{reason} Nothing new is saved until you choose “Start afresh”.")
        return "off"
    space.views |= saved.views
    for name, text in saved.editors.items():
        store_text(name, text.encode(errors="replace").decode()[: limits.MAX_APP_TEXT_CHARS])
    if not saved.resumed:  # a new tab shows what its link or the command line asks for
        space.opened_link = None
        for side, name in launched.items():
            space.choose(name, side)
    return "save"


def forget_button() -> None:
    """Draw the "Start afresh" button, which deletes the saved work after a confirmation."""
    panel = st.popover("Start afresh", type="tertiary", key="afresh", on_change="rerun", size="small")
    if panel.open:
        with panel, st.container(width=340):
            safe.text(
                "This browser keeps your texts, files and settings, so that a reload loses nothing. "
                "On a shared computer, forget them before you leave. This clears every tokviz tab, and "
                "cannot be undone."
            )
            st.button("Forget everything", type="primary", on_click=_forget)


def _forget() -> None:
    st.session_state.clear()
    state.get(_Keeper).task = "forget"
