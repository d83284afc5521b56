"""Converts a visitor's state to a share link, and back. `control.py` draws the Share button.

A link contains only what is on screen, so a text that was typed on another page stays private.
"""

import contextlib
import os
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
from tokviz.formats.sources.hub_id import parse_hub_id
from tokviz.formats.sources.samples import samples
from tokviz.runtimes.load import open_source, split_runtime
from tokviz.ui.session import state
from tokviz.ui.session.readings import other_reading
from tokviz.ui.session.workspace import Entry, Options, Origin, Side
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import reset_views, set_view_state, view_state, views_on_screen
from tokviz.ui.widgets.editor import OWN
from tokviz.ui.widgets.readings import choose_reading

_LENGTHS = ("truncation", "padding")
_SWITCHES = ("special_tokens", "paired", "pre_split")


def capture() -> Link:
    """Return a link to the page as the visitor sees it now."""
    space, screen = state.workspace(), state.visit().screen
    a, editors = _reference(space.entry("a")), screen.of("editor")
    edits = space.edits if a.kind != "file" else {}
    if len(edits) > limits.MAX_LINK_EDITS:
        raise LimitError(
            f"A link can contain at most {limits.MAX_LINK_EDITS} edits. Download the edited file instead."
        )
    options = {name: getattr(space.options, name) for name in _SWITCHES}
    options |= space.options.overrides_for(space.entry("a"))
    side = space.token_side if "b" in screen.of("tokenizer") else "a"
    has_token = side == space.token_side and _reference(space.entry(side)).kind != "file"
    return Link(
        page=state.visit().page,
        a=a,
        b=_reference(space.entry("b")) if "b" in screen.of("tokenizer") else None,
        text=space.text if "text" in editors else None,
        pair=space.pair if "text" in editors and space.options.paired else None,
        texts={name.removeprefix(OWN): draft.text for name, draft in editors.items() if name.startswith(OWN)},
        options=share.Options.model_validate(options),
        edits=edits,
        token_id=space.token_id if has_token else None,
        token_side=side,
        sections=screen.of("section"),
        views={key: place for key in views_on_screen() if (place := _place(key)) != Place()},
        records={key: record.for_link() for key, record in screen.of("record").items()},
    )


def _reference(entry: Entry) -> Reference:
    kind, source = entry.origin.kind, split_runtime(entry.origin.reference)[0]
    if kind == "command line" and not os.path.exists(os.path.expanduser(source)):
        is_sample = any(sample.name == source for sample in samples())
        kind = "sample" if is_sample else "hub" if parse_hub_id(source) else kind
    if kind == "sample" or kind == "hub":
        reading = entry.bundle.reading
        return Reference(kind=kind, name=source, runtime=reading.runtime, pattern=reading.pattern)
    return Reference(kind="file", name=os.path.basename(entry.name))


def _place(key: str) -> Place:
    """Return the part of a view's state that a share link can store, such as the step and the page."""
    kept: dict[str, Any] = {}
    for name, value in view_state(key).items():
        with contextlib.suppress(ValidationError):
            kept |= Place.model_validate({name: value}).model_dump(exclude_none=True)
    return Place.model_validate(kept)


def restore(link: Link) -> list[str]:
    """Replace the visitor's state with the link's. Return a sentence for each part that is missing."""
    space = state.workspace()
    missing_a, missing_b = _choose(link.a, "a"), _choose(link.b, "b")
    problems = [*filter(None, (missing_a, missing_b)), *_left_out(link)]
    given = link.options.model_dump()
    overrides = {part: given[part] for part in _LENGTHS if given[part] != "file"}
    space.options = Options(**{name: given[name] for name in _SWITCHES}, overrides=overrides)
    space.text = space.text if link.text is None else link.text
    space.pair = space.pair if link.pair is None else link.pair
    space.texts |= link.texts
    space.token_side = link.token_side
    space.token_id = None if (missing_a if link.token_side == "a" else missing_b) else link.token_id
    if not missing_a:  # an id or an edit is valid only for the link's own tokenizer
        if padding := overrides.get("padding"):
            space.options.pad_tokens[space.a] = padding["pad_token"], padding["pad_id"]
        problems += _restore_edits(link)
    return [*problems, *_restore_page(link)]


def _restore_page(link: Link) -> list[str]:
    """Apply the link's sections, views and records. Return a sentence for each problem."""
    space = state.workspace()
    records, problems = (link.records, []) if link.records else _records_of_release_0_1(link)
    space.sections.pop(link.page, None)  # tokviz 0.1.0 left out the first section
    if link.page == "vocabulary" and link.token_id is not None:
        space.sections["vocabulary"] = state.TOKEN_SECTION
    space.sections |= link.sections
    for key, values in records.items():
        space.records.put_linked(key, values)
    reset_views()
    for key, place in link.views.items():
        set_view_state(key, **place.model_dump(exclude_none=True))
    for key in (*records, *link.views):
        space.subjects.pop(key, None)
    return problems


def _choose(reference: Reference | None, side: Side) -> str | None:
    """Choose the tokenizer that a link names. Return a sentence if that is not possible."""
    if reference is None:
        return None
    space = state.workspace()
    instead = f"You are seeing {space.entry(side).name} instead."
    if reference.kind == "file":
        return (
            f"The link was made with the file {quote(reference.name)}, which cannot travel in a link. "
            f"{instead} Ask for the file, and upload it in the sidebar."
        )
    origin = Origin(reference.kind, reference.name)
    entry = next((entry for entry in space.entries.values() if entry.origin == origin), None)
    try:
        if entry is None:
            with st.spinner(f"Getting {safe.label(reference.name)} from the Hub"):
                bundle = open_source(reference.name, paths=False)
                entry = state.add_tokenizer(bundle, origin=Origin("hub", bundle.name))
        choose_reading(other_reading(entry, reference.runtime, reference.pattern), side)
    except TokvizError as error:
        return f"{error} {instead}"
    return None


def _left_out(link: Link) -> Iterator[str]:
    if "text" in link.left_out:
        yield "A text was too long for the link, so you are seeing another text. Ask for it, and paste it in."
    if "edits" in link.left_out:
        yield "The what-if edits were too long for the link. Ask for the edited file."


def _restore_edits(link: Link) -> Iterator[str]:
    try:
        if link.edits:
            state.entry().tokenizer(link.edits)
        state.workspace().edits = dict(link.edits)
    except TokvizError as error:
        yield f"The link's what-if edits do not fit this tokenizer, and were not applied. {error}"


def _records_of_release_0_1(link: Link) -> tuple[dict[str, dict[str, Any]], list[str]]:
    """Return the records that tokviz 0.1.0 stored as `choices` and `search`, and any problem with them."""
    records: dict[str, dict[str, Any]] = {}
    if link.choices or link.page == "learn":
        records["learn"] = {name.replace("-", "_"): value for name, value in link.choices.items()}
    query: dict[str, Any] = {name: value for name, value in link.search.items() if name in asdict(Query())}
    query |= {name: query[name] is True for name in ("ignore_case", "descending") if name in query}
    try:
        if query or link.page == "vocabulary":
            shown_id = link.token_id if query else None
            records["vocabulary"] = {"query": asdict(Query(**query)), "token_id": shown_id}
    except TokvizError as error:
        return records, [f"The link's search was not applied. {error}"]
    return records, []
