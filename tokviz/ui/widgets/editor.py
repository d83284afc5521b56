"""The live editor: a textarea that sends its text while the visitor types.

    given = text_input()                                   # the shared text, with its pair and options
    text = editor("lesson-bpe", "low lower lowest")        # a page's own text
    set_text("lesson-bpe", "another text")                 # call this before that editor is drawn

Put the editor in a guarded fragment, with the results that depend on it. Keep the number of elements above
it fixed, or it is rebuilt and loses the focus: give optional messages an `st.container()` that always exists.

The browser owns the text and sends only changes; see editor.js. Text set from Python starts a new revision.
If the page has a live view, the editor sends its text only when typing pauses; see `tokviz.ui.live`.
"""

import contextlib
import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from tokviz import limits
from tokviz.analysis.duplicate_special_tokens import duplicates_at_ends
from tokviz.analysis.example_texts import EXAMPLES
from tokviz.errors import TokvizError
from tokviz.formats.encode_input import EncodeInput
from tokviz.ui.live.channel import Redraw, after_pause
from tokviz.ui.session import state, undo
from tokviz.ui.session.draft import Draft, Drafts
from tokviz.ui.shell.streamlit_compat import RUN_STATE
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.components import editor_component, variant_component
from tokviz.views.core.view import View

#: The prefix that separates the names of the pages' own editors from "text" and "pair".
OWN = "own-"

_WORDS_HINT = 'split at spaces, or a JSON list such as ["New York", "is", "big"]'
# A text this short is sent with every run, so that a rebuilt editor need not ask for it.
_SHORT_TEXT = 2_000


@dataclass(frozen=True)
class Variant:
    """A script that extends the class `Editor` and exports `mountVariant`, and the data that it adds."""

    #: The script's path in the package, without `.js`.
    path: str
    data: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class _Look:
    label: str
    rows: int
    hint: str = ""
    examples: Mapping[str, str] = field(default_factory=dict)
    variant: Variant | None = None


def text_input(
    *, rows: int = 2, warn_of_duplicates: bool = True, on_edit: Callable[[], None] | None = None
) -> EncodeInput:
    """Draw the shared editor, and the pair's editor if the pair is on. Return the arguments of `encode`.

    A duplicate BOS or EOS token gets a warning. Turn that off if the page's own view has such a warning.
    `on_edit` is called when the visitor changes the text or the pair.
    """
    space = state.workspace()
    hint = _WORDS_HINT if space.options.pre_split else ""
    with st.container(horizontal=True):
        _mount("text", space.text, _Look("Text", rows, hint, EXAMPLES), on_edit=on_edit)
        if space.options.paired:
            _mount("pair", space.pair, _Look("Pair", rows), on_edit=on_edit)
    given = space.input()
    if warn_of_duplicates:
        _warn_of_duplicates(given)
    return given


def shared_text_redraw(view_of: Callable[[EncodeInput], View]) -> Redraw:
    """Return the `Redraw` of a view that follows the editors of `text_input`."""
    space = replace(state.workspace(), options=copy.copy(state.workspace().options))

    def view(texts: Mapping[str, str]) -> View:
        text, pair = texts.get("text", space.text), texts.get("pair", space.pair)
        return view_of(replace(space, text=text, pair=pair).input())

    return Redraw(("text", "pair"), view)


def _warn_of_duplicates(given: EncodeInput) -> None:
    # The slot always exists, so that the views below are not rebuilt when the notice appears.
    slot, notices = st.empty(), []
    for side in ("a", "b") if state.visit().page == "compare" else ("a",):
        with contextlib.suppress(TokvizError):  # the page itself reports a file or text that fails
            if given.add_special_tokens and (
                notice := duplicates_at_ends(state.tokenizer(side), given.text, given.pair)
            ):
                notices.append(f"{state.entry(side).name}: {notice}")
    if notices:
        with slot, after_pause("duplicates"):
            safe.warning("\n".join(notices))


def editor(
    key: str,
    default: str = "",
    *,
    label: str = "Text",
    rows: int = 2,
    hint: str = "",
    examples: Mapping[str, str] | None = None,
    variant: Variant | None = None,
) -> str:
    """Draw an editor that has its own text, and return that text.

    Until the visitor edits the text, it follows `default`, and `workspace().texts` does not have `key`.
    The editor is at least `rows` lines high. `examples` maps titles to texts. Share links store `key`.
    """
    texts = state.workspace().texts
    look = _Look(label, rows, hint, examples or {}, variant)
    return _mount(OWN + key, texts.get(key, default), look, is_default=key not in texts)


def set_text(key: str, text: str) -> None:
    state.workspace().texts[key] = text


def share_text(key: str, text: str | None) -> None:
    """Say what a share link contains for an editor, whether it is drawn or not. None leaves the text out."""
    screen = state.visit().screen
    if text is None:
        screen.remove("editor", OWN + key)
    else:
        screen.add("editor", OWN + key, Draft(text))


def store_text(name: str, text: str) -> None:
    """Put a text in the workspace. `name` is "text", "pair", or `OWN` followed by an editor's key."""
    if name in ("text", "pair"):
        setattr(state.workspace(), name, text)
    else:
        set_text(name.removeprefix(OWN), text)


def _receive(name: str, draft: Draft, on_edit: Callable[[], None] | None) -> bool:
    """Apply the latest edit that the browser's editor sent, if it is new. Return whether it was applied."""
    message, seq = _last_message(f"editor-{name}"), draft.seq
    if not draft.take(message):
        return False
    if on_edit:
        on_edit()
    match message.get("replaced"):
        case {"seq": int(replaced_at), "text": str() | None as previous} if replaced_at > seq:
            # An example or a file took the text's place. The server may not have the last keystrokes.
            if previous is not None:
                store_text(name, previous.encode(errors="replace").decode()[: limits.MAX_APP_TEXT_CHARS])
            with undo.replacing(state.workspace()):
                store_text(name, draft.text)
            st.rerun()  # the Undo button is outside the editor's fragment
    store_text(name, draft.text)
    return True


def _last_message(key: str) -> Mapping[str, Any]:
    return (st.session_state.get(key) or {}).get("edit") or {}


def _mount(
    name: str, text: str, look: _Look, *, is_default: bool = False, on_edit: Callable[[], None] | None = None
) -> str:
    """Draw an editor, and return its text. A default text never replaces what the visitor is typing."""
    key = f"editor-{name}"
    draft = state.get(Drafts).setdefault(name, Draft(text))
    state.visit().screen.add("editor", name, draft)
    if draft.text != text:
        draft.replace(text)

    def receive() -> None:
        # Streamlit joins this edit and a quick click elsewhere into a run of only the editor's fragment.
        if _receive(name, draft, on_edit) and _last_message(key).get("left"):
            st.rerun()

    if _receive(name, draft, on_edit):  # a run that was interrupted may have missed the callback
        is_default = False
    browser_has_text = draft.is_current(_last_message(key)) and len(draft.text) > _SHORT_TEXT
    data = {
        "session": draft.session,
        "revision": draft.revision,
        "seq": draft.seq,
        "text": None if browser_has_text else draft.text,
        "isDefault": is_default,
        "name": name,
        "label": look.label,
        "hint": look.hint,
        "rows": look.rows,
        "examples": list(look.examples.items()),
        "runState": RUN_STATE,
        "limit": limits.MAX_APP_TEXT_CHARS,
    }
    if look.variant:
        variant_component(look.variant.path)(
            key=key, data={**data, **look.variant.data}, on_edit_change=receive
        )
    else:
        editor_component()(key=key, data=data, on_edit_change=receive)
    return draft.text
