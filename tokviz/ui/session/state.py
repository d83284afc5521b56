"""Access to the current visitor's state.

space = state.workspace()        # what all pages share: .text .pair .options .edits .entries
page = state.get(MyPageState)    # one page's own record
state.tokenizer()                # A, with the visitor's truncation and padding; "b" gives B
state.entry()                    # A's file, even if it does not load: .name .data .origin .derived(…)
state.add_tokenizer(Bundle.of("gpt2, repaired", text.encode()), choose="a")
if st.button("Open in the stepper"):
    state.go_to("pipeline", text=line, tokenizer=entry.name)
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar, cast
from urllib.parse import urlsplit

import streamlit as st

from tokviz.formats.sources.bundle import Bundle
from tokviz.formats.sources.files import RawFile
from tokviz.ui.session import undo
from tokviz.ui.session.records import PageState
from tokviz.ui.session.result_budget import BYTES_PER_CHARACTER, RESULT_BUDGET, Results
from tokviz.ui.session.startup import starting_workspace
from tokviz.ui.session.visit import Visit
from tokviz.ui.session.workspace import PARSED_WEIGHT, Entry, Origin, Side, Workspace
from tokviz.ui.shell.streamlit_compat import is_mounted

if TYPE_CHECKING:
    from tokviz.engine.tokenizer import Tokenizer

T = TypeVar("T")

#: The section of the Vocabulary page that shows one token.
TOKEN_SECTION = "Token"

_DERIVED = Origin("derived")


def workspace() -> Workspace:
    if "workspace" not in st.session_state:
        st.session_state["workspace"], problems = starting_workspace()
        announce(*problems)
    return cast(Workspace, st.session_state["workspace"])


def get(kind: type[T]) -> T:
    """Return the visitor's one instance of a record class, and create it if needed.

    A `PageState` is part of the workspace, so it survives a reload. It also travels in share links while
    its page uses it. Any other class is for temporary values, such as a pending message.
    """
    if not issubclass(kind, PageState):
        key = f"{kind.__module__}.{kind.__qualname__}"
        if key not in st.session_state:
            st.session_state[key] = kind()
        return cast(T, st.session_state[key])
    record, invalid = workspace().records.get(kind)
    if invalid:
        st.toast(f"Some stored settings could not be applied: `{'`, `'.join(invalid)}`.")
    visit().screen.add("record", kind.key, record)
    return cast(T, record)


def visit() -> Visit:
    return get(Visit)


def subject_changed(key: str, subject: object) -> bool:
    """Return whether `subject` differs from the value that the previous call passed for this `key`.

        if state.subject_changed(page.key, entry.bundle.digest):
            page.reset("row")       # the row belonged to the previous file

    Subjects are compared by their `repr`. The first call returns False, and so does the first call after
    a share link has set the record or view.
    """
    subjects, digest = workspace().subjects, hashlib.sha256(ascii(subject).encode()).hexdigest()[:16]
    previous, subjects[key] = subjects.get(key, digest), digest
    return previous != digest


def entry(side: Side = "a") -> Entry:
    return workspace().entry(side)


def tokenizer(side: Side = "a", *, edited: bool = False) -> Tokenizer:
    """Return the chosen tokenizer. It is the same object until a choice changes. Raises LoadError.

    With `edited`, tokenizer A has the what-if edits applied.
    """
    space = workspace()
    edits = space.edits if edited and side == "a" else {}
    return space.entry(side).tokenizer({**edits, **space.options.overrides_for(space.entry(side))})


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
    """Queue messages for the sidebar to show once."""
    visit().announcements.extend(messages)


def go_to(
    page: str,
    *,
    text: str | Sequence[str] | None = None,
    pair: str | Sequence[str] | None = None,
    special_tokens: bool | None = None,
    tokenizer: str | None = None,
    other: str | None = None,
    token_id: int | None = None,
    token_side: Side = "a",
    section: str | None = None,
) -> NoReturn:
    """Open a page, such as "pipeline", with these inputs. Call this from the script, not from a callback.

    `tokenizer` and `other` are the entry names of A and B. A list as `text` means pre-split words. If `text`
    is given without `pair`, the pair is turned off. To pass anything else, set the page's record first.
    A text or option that this replaces can be brought back with Undo.
    """
    space = workspace()
    with undo.replacing(space):
        if tokenizer is not None:
            space.choose(tokenizer, "a")
        if other is not None:
            space.choose(other, "b")
        if text is not None:
            space.text, space.pair = _as_typed(text), space.pair if pair is None else _as_typed(pair)
            space.options.pre_split, space.options.paired = not isinstance(text, str), pair is not None
        if special_tokens is not None:
            space.options.special_tokens = special_tokens
        if token_id is not None:
            space.token_id, space.token_side, section = token_id, token_side, section or TOKEN_SECTION
        if section is not None:
            space.sections[page] = section
    st.switch_page(visit().pages[page])


def has_page(page: str) -> bool:
    return page in visit().pages


def app_address() -> str:
    """Return the address of the app as the browser sees it, with any base path and without a final slash."""
    address = urlsplit(st.context.url or "/")
    folder, _, last = address.path.rpartition("/")
    return address._replace(path=folder if not last or has_page(last) else address.path).geturl()


def _as_typed(text: str | Sequence[str]) -> str:
    return text if isinstance(text, str) else json.dumps(list(text), ensure_ascii=False)


def remember(name: str, depends_on: object, build: Callable[[], T]) -> T:
    """Return this visitor's result under `name`. It is built again only when `depends_on` changes.

        trace = state.remember("trace", (tok, given), lambda: tok.trace(given.text, given.pair))

    Results are dropped on a page switch, and when the server is short of memory (see `result_budget`).
    So never keep a visitor's choice in a result.
    """
    results = visit().results
    kept = results.get(name)
    if kept is None or kept[0] != depends_on:
        kept = None  # free the old result before the new one is built
        results.pop(name, None)
        RESULT_BUDGET.charge(results, _sizes(results, depends_on))
        kept = results[name] = (depends_on, build())
    return cast(T, kept[1])


def _sizes(results: Results, depends_on: object) -> dict[Hashable, int]:
    """Estimate the bytes that a visitor's results use, including the tokenizers that they keep in memory."""
    space = workspace()
    texts = [space.text, space.pair, *space.texts.values()]
    inputs = [depends_on, *(kept[0] for kept in results.copy().values())]
    files = {part for each in inputs if isinstance(each, tuple) for part in each if isinstance(part, RawFile)}
    own = BYTES_PER_CHARACTER * sum(map(len, texts)) + PARSED_WEIGHT * sum(len(file.data) for file in files)
    shared = (space.entry("a").bundle, space.entry("b").bundle)
    return {id(results): own, **{bundle.digest: PARSED_WEIGHT * bundle.size for bundle in shared}}


def bound(key: str, value: T, store: Callable[[T], object]) -> dict[str, Any]:
    """Return the widget arguments that show `value` and pass each change to `store`.

    st.selectbox("Tokenizer", names, **state.bound("tokenizer-a", space.a, space.choose))
    """
    # A control whose script is still loading misses the value, and would then report its default as a change.
    # On another page, the same key is a new widget.
    is_new = key not in visit().widgets or key not in st.session_state or not is_mounted(key)
    if is_new or st.session_state[key] != value:
        st.session_state[key] = value
    visit().widgets.add(key)
    return {"key": key, "on_change": lambda: store(st.session_state[key])}


def bound_field(record: PageState, name: str) -> dict[str, Any]:
    """Return the widget arguments that show and change one field of a record.

    st.toggle("Skip bad rows", **state.bound_field(page, "skip_bad_rows"))
    """
    return bound(f"{record.key}-{name}", getattr(record, name), partial(setattr, record, name))
