"""The visitor's workspace, which survives page switches, and the ways to act on it.

space = state.workspace()        # .text .pair .options .edits .step .token_id .entries: read or assign
state.tokenizer()                # A, with the visitor's truncation and padding; "b" gives B
state.tokenizer(edited=True)     # the same, after the what-if edits
state.entry()                    # A's file, even if it does not load: .name .data .origin .derived(…)
state.add_tokenizer(Bundle.of("gpt2, repaired", text.encode()), choose="a")
if st.button("Open in the stepper"):
    state.go_to("pipeline", text=line, tokenizer=entry.name)
"""

from __future__ import annotations

import json
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast

import streamlit as st

from tokviz.formats.sources.bundle import Bundle
from tokviz.formats.sources.files import RawFile
from tokviz.ui.session.result_budget import RESULT_BUDGET, Results
from tokviz.ui.session.startup import starting_workspace
from tokviz.ui.session.workspace import PARSED_WEIGHT, Entry, Origin, Side, Workspace

if TYPE_CHECKING:
    from tokviz.engine.tokenizer import Tokenizer

T = TypeVar("T")

_DERIVED = Origin("derived")
_BYTES_A_CHARACTER = 400  # of a trace with its views: 170 with WordPiece, 530 where most tokens are bytes


def workspace() -> Workspace:
    if "workspace" not in st.session_state:
        st.session_state["workspace"], problems = starting_workspace()
        announce(*problems)
    return cast(Workspace, st.session_state["workspace"])


def entry(side: Side = "a") -> Entry:
    return workspace().entry(side)


def tokenizer(side: Side = "a", *, edited: bool = False) -> Tokenizer:
    """The chosen tokenizer; the same object until a choice changes. Raises LoadError."""
    space = workspace()
    edits = space.edits if edited and side == "a" else {}
    return space.entry(side).tokenizer({**edits, **space.options.overrides})


def add_tokenizer(bundle: Bundle, *, origin: Origin = _DERIVED, choose: Side | None = None) -> Entry:
    """Add a tokenizer to this visitor's pickers. The entry's name gets a number if the name is taken.

    The sidebar is drawn before the page: call this in a callback, or follow it with `go_to` or `st.rerun`.
    """
    space = workspace()
    added = space.add(bundle, origin)
    announce(*bundle.notices)
    if choose:
        space.choose(added.name, choose)
    announce(*(f"{closed} was closed to make room." for closed in space.trim(keep=added.name)))
    return added


def announce(*messages: str) -> None:
    """Leave messages for the sidebar to show once."""
    st.session_state.setdefault("announcements", []).extend(messages)


def go_to(
    page: str,
    *,
    text: str | Sequence[str] | None = None,
    pair: str | Sequence[str] | None = None,
    special_tokens: bool | None = None,
    tokenizer: str | None = None,
    other: str | None = None,
    token_id: int | None = None,
    **page_args: Any,
) -> NoReturn:
    """Open a page ("pipeline", "check"…) with this context. Call it from the script, not from a callback.

    `tokenizer` and `other` are entry names, for A and B. A list as `text` is pre-split words. A text comes
    with exactly the pair given. Other keywords wait in `workspace().page_args` for that page to pop them.
    """
    space = workspace()
    if tokenizer is not None:
        space.choose(tokenizer, "a")
    if other is not None:
        space.choose(other, "b")
    if text is not None:
        space.text, space.pair = _typed(text), space.pair if pair is None else _typed(pair)
        space.options.pre_split, space.options.paired = not isinstance(text, str), pair is not None
    if special_tokens is not None:
        space.options.special_tokens = special_tokens
    if token_id is not None:
        space.token_id = token_id
    space.page_args = page_args
    st.switch_page(st.session_state["pages"][page])


def has_page(page: str) -> bool:
    return page in st.session_state.get("pages", {})


def _typed(text: str | Sequence[str]) -> str:
    return text if isinstance(text, str) else json.dumps(list(text), ensure_ascii=False)


def remember(name: str, depends_on: object, build: Callable[[], T]) -> T:
    """This visitor's latest result under `name`, built again only when `depends_on` changes.

        trace = state.remember("trace", (tok, given), lambda: tok.trace(given.text, given.pair))

    Results are dropped on a page switch, so that a visitor holds one page's worth at most, and when
    the server is short of room (see `tokviz.ui.session.result_budget`).
    """
    results: Results = st.session_state.setdefault("results", Results())
    held = results.get(name)
    if held is None or held[0] != depends_on:
        held = None  # or the old result would stay in memory while the new one is built
        results.pop(name, None)
        RESULT_BUDGET.charge(results, _sizes(results, depends_on))
        held = results[name] = (depends_on, build())
    return cast(T, held[1])


def _sizes(results: Results, depends_on: object) -> dict[Hashable, int]:
    """Results grow with the texts and files behind them, and keep A and B alive once the cache lets go."""
    space = workspace()
    texts = [space.text, space.pair, *st.session_state.get("texts", {}).values()]
    inputs = [depends_on, *(held[0] for held in results.copy().values())]
    files = {part for each in inputs if isinstance(each, tuple) for part in each if isinstance(part, RawFile)}
    own = _BYTES_A_CHARACTER * sum(map(len, texts)) + PARSED_WEIGHT * sum(len(file.data) for file in files)
    shared = (space.entry("a").bundle, space.entry("b").bundle)
    return {id(results): own, **{bundle.digest: PARSED_WEIGHT * bundle.size for bundle in shared}}


def bound(key: str, value: T, store: Callable[[T], object]) -> dict[str, Any]:
    """Widget arguments that show `value` and pass each change to `store`, so the workspace stays the truth.

    st.toggle("Pair", **state.bound("paired", options.paired, partial(setattr, options, "paired")))
    """
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: store(st.session_state[key])}
