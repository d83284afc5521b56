"""Turns a visitor's state into a share link, and back. `control.py` draws the Share button.

A link holds only what is on screen, so that a text typed on another page does not leave with it. Editors,
views and rows of tabs are found by their keys; a page keeps its other settings in `workspace().choices`.
"""

import contextlib
import os
import re
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import streamlit as st
from pydantic import ValidationError

from tokviz import limits
from tokviz.analysis.vocabulary.query import Query
from tokviz.errors import LimitError, TokvizError, quote
from tokviz.formats import share
from tokviz.formats.share import Link, Place, Reference
from tokviz.formats.sources.hub import parse_hub_id, read_hub
from tokviz.formats.sources.samples import samples
from tokviz.ui.session import state
from tokviz.ui.session.workspace import Entry, Options, Origin, Side
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import set_view_state, view_state, views_on_screen
from tokviz.ui.widgets.editor import set_text

_LENGTHS = ("truncation", "padding")
_SWITCHES = ("special_tokens", "paired", "pre_split")


def capture() -> Link:
    space, session = state.workspace(), st.session_state
    a, has_text = _reference(space.entry("a")), "editor-text" in session
    edits = space.edits if a.kind != "file" else {}
    if len(edits) > limits.MAX_LINK_EDITS:
        raise LimitError(
            f"A link holds {limits.MAX_LINK_EDITS} edits at most. Download the edited file instead."
        )
    options = {name: getattr(space.options, name) for name in _SWITCHES} | space.options.overrides
    return Link(
        page=session["page"],
        a=a,
        b=_reference(space.entry("b")) if "tokenizer-b" in session else None,
        text=space.text if has_text else None,
        pair=space.pair if has_text and space.options.paired else None,
        texts={key: session["texts"][key] for key in _on_screen("editor-own-")},
        options=share.Options.model_validate(options),
        edits=edits,
        token_id=space.token_id if a.kind != "file" else None,
        sections={
            key: title for key, title in session.get("sections", {}).items() if f"sections-{key}" in session
        },
        views={key: place for key in views_on_screen() if (place := _place(key)) != Place()},
        choices=space.choices,
        search=_search() if session["page"] == "vocabulary" and "browsing" in session else {},
    )


def _on_screen(prefix: str) -> list[str]:
    """The rest of each widget key that starts so. Streamlit holds the keys of the widgets that it shows."""
    matches = (re.fullmatch(f"{prefix}(.+)", str(key)) for key in st.session_state)
    return sorted(match[1] for match in matches if match)


def _reference(entry: Entry) -> Reference:
    kind, source = entry.origin.kind, entry.origin.reference
    if kind == "command line" and not os.path.exists(os.path.expanduser(source)):
        is_sample = any(sample.name == source for sample in samples())
        kind = "sample" if is_sample else "hub" if parse_hub_id(source) else kind
    if kind == "sample" or kind == "hub":
        return Reference(kind=kind, name=source)
    return Reference(kind="file", name=os.path.basename(entry.name))


def _place(key: str) -> Place:
    """A view's state comes from the browser, and each kind keeps things of its own in it."""
    kept: dict[str, Any] = {}
    for name, value in view_state(key).items():
        with contextlib.suppress(ValidationError):
            kept |= Place.model_validate({name: value}).model_dump(exclude_none=True)
    return Place.model_validate(kept)


def _search() -> dict[str, Any]:
    plain = asdict(Query())
    return {
        name: value
        for name, value in asdict(st.session_state["browsing"].query).items()
        if value != plain[name]
    }


def restore(link: Link) -> list[str]:
    """Put the link's state in place of the visitor's. Returns a sentence for each part that is missing."""
    space = state.workspace()
    missing_a, missing_b = _choose(link.a, "a"), _choose(link.b, "b")
    problems = [*filter(None, (missing_a, missing_b)), *_left_out(link)]
    given = link.options.model_dump()
    overrides = {part: given[part] for part in _LENGTHS if given[part] != "file"}
    space.options = Options(**{name: given[name] for name in _SWITCHES}, overrides=overrides)
    space.text = space.text if link.text is None else link.text
    space.pair = space.pair if link.pair is None else link.pair
    space.choices = dict(link.choices)
    st.session_state["sections"] = dict(link.sections)
    for key, text in link.texts.items():
        set_text(key, text)
    for key, place in link.views.items():
        set_view_state(key, **place.model_dump(exclude_none=True))
    if not missing_a:  # an id or an edit means nothing in another tokenizer
        space.token_id = link.token_id
        problems += _restore_edits(link)
    return [*problems, *_restore_search(link)]


def _choose(reference: Reference | None, side: Side) -> str | None:
    if reference is None:
        return None
    space = state.workspace()
    instead = f"You are seeing {space.entry(side).name} instead."
    if reference.kind == "file":
        return (
            f"The link was made with the file {quote(reference.name)}, which cannot travel in one. {instead} "
            "Ask for the file, and upload it in the sidebar."
        )
    origin = Origin(reference.kind, reference.name)
    if entry := next((entry for entry in space.entries.values() if entry.origin == origin), None):
        space.choose(entry.name, side)
        return None
    try:
        with st.spinner(f"Getting {safe.label(reference.name)} from the Hub"):
            bundle = read_hub(reference.name)
            state.add_tokenizer(bundle, origin=Origin("hub", bundle.name), choose=side)
    except TokvizError as error:
        return f"{error} {instead}"
    return None


def _left_out(link: Link) -> Iterator[str]:
    if "text" in link.left_out:
        yield "A text was too long for the link, so you are seeing an example. Ask for it, and paste it in."
    if "edits" in link.left_out:
        yield "The what-if edits were too long for the link. Ask for the edited file."


def _restore_edits(link: Link) -> Iterator[str]:
    try:
        if link.edits:
            state.entry().tokenizer(link.edits)
        state.workspace().edits = dict(link.edits)
    except TokvizError as error:
        yield f"The link's what-if edits do not fit this tokenizer, and were not applied. {error}"


def _restore_search(link: Link) -> Iterator[str]:
    fields: dict[str, Any] = {name: value for name, value in link.search.items() if name in asdict(Query())}
    fields |= {name: fields[name] is True for name in ("ignore_case", "descending") if name in fields}
    try:
        if fields:
            state.workspace().page_args["query"] = Query(**fields)
    except TokvizError as error:
        yield f"The link's search was not applied. {error}"
