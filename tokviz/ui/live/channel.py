"""One visitor's side of the live route: the view that it redraws, and the address that reaches it."""

import asyncio
import secrets
import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tokviz import limits
from tokviz.engine.patterns.search import slow_searches_by
from tokviz.errors import TokvizError
from tokviz.ui.session import state
from tokviz.ui.session.draft import Drafts
from tokviz.ui.session.result_budget import BYTES_PER_CHARACTER, RESULT_BUDGET
from tokviz.ui.session.slow_patterns import SearchPostponedError, leave_to_the_page
from tokviz.ui.session.visit import Visit
from tokviz.views.core.view import View

FOLDER = "_tokviz/live"

_RESULT = "live"
#: Charging the budget looks at every visitor, so a small growth waits for the next run of the page.
_UNCHARGED_CHARS = 1000


@dataclass(frozen=True)
class Redraw:
    """How to build a view from the texts of some editors.

    `view` gets the texts that the visitor has edited, by the editor's name. It runs outside the page's
    script, so it cannot use Streamlit or `state`. If it returns None or raises a TokvizError, the page is
    run at once, to show what is wrong.
    """

    editors: tuple[str, ...]
    view: Callable[[Mapping[str, str]], View | None]


@dataclass
class Channel:
    """What the live route may reach of one session. Only that session's browser tab knows the secret."""

    _visit: Visit = field(default_factory=state.visit)
    _drafts: Drafts = field(default_factory=lambda: state.get(Drafts))
    #: The origin of the session's own connection, which Streamlit has accepted. None means no route.
    origin: str | None = None
    secret: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    #: The route holds this while it answers, so that a visitor has one edit in progress at a time.
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    #: The visitor's latest socket. The route answers no other.
    socket: object = None

    def __post_init__(self) -> None:
        CHANNELS[self.secret] = self

    def offer(self, redraw: Redraw) -> dict[str, int]:
        """Let the route call `redraw`. Return the number of the last message of each of its editors."""
        # As a result, the function and the trace that it keeps are dropped when memory is short.
        self._visit.results[_RESULT] = (None, redraw)
        return {name: self._drafts[name].seq for name in redraw.editors if name in self._drafts}

    def answer(self, edits: Mapping[str, Mapping[str, object]]) -> str | None:
        """Return the view's payload after these edits, or None if only the page can answer."""
        results = self._visit.results
        _, redraw = results.get(_RESULT, (None, None))
        if redraw is None or not edits.keys() <= {*redraw.editors} & self._drafts.keys():
            return None
        texts = {}
        for name, edit in edits.items():
            if (text := self._drafts[name].preview(edit)) is None:
                return None
            texts[name] = text
        growth = sum(max(len(text) - len(self._drafts[name].text), 0) for name, text in texts.items())
        if growth > _UNCHARGED_CHARS:
            RESULT_BUDGET.charge(results, results.sizes | {self.secret: BYTES_PER_CHARACTER * growth})
        try:
            with slow_searches_by(leave_to_the_page):
                view: View | None = redraw.view(texts)
        except (TokvizError, SearchPostponedError):
            return None
        return None if view is None else view.to_json()


#: The channels of the sessions that still exist, by secret.
CHANNELS: weakref.WeakValueDictionary[str, Channel] = weakref.WeakValueDictionary()


def start_run() -> None:
    """Open the visitor's channel, and stop redrawing the last run's view, whose settings may have changed."""
    state.get(Channel).origin = st.context.headers.get("Origin")
    state.visit().results.pop(_RESULT, None)


def offer(redraw: Redraw) -> dict[str, object] | None:
    """Let the route call `redraw`. Return what typing.js needs, or None if the app has no live route."""
    channel = state.get(Channel)
    if channel.origin is None:
        return None
    return {
        "address": f"{state.app_address()}/{FOLDER}/{channel.secret}",
        "editors": channel.offer(redraw),
        "limit": limits.MAX_LIVE_MESSAGE_CHARS,
    }


def after_pause(name: str) -> DeltaGenerator:
    """Return a container for what depends on the text but is not redrawn live. It is dimmed until a pause."""
    return st.container(key=f"after-pause-{name}")
