"""The Pipeline page's What if panel. Its edits are in the workspace, so other pages can use them."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import streamlit as st

from tokviz.analysis.what_if import (
    MERGES,
    Edits,
    Option,
    Switch,
    describe,
    merge_count,
    switches,
    with_option,
)
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.trace import Trace
from tokviz.errors import TokvizError
from tokviz.formats.json.lenient import parse_json
from tokviz.formats.json.schema import InvalidTokenizerError
from tokviz.formats.sources.bundle import Bundle
from tokviz.ui.pages.pipeline.explain import show_panel
from tokviz.ui.pages.pipeline.new_tokens import add_tokens_form, show_savings
from tokviz.ui.pages.pipeline.trace import KEY as PIPELINE
from tokviz.ui.session import state, undo
from tokviz.ui.session.records import PRIVATE, PageState
from tokviz.ui.session.workspace import Entry
from tokviz.ui.shell.guard import guard
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import view_state
from tokviz.views.trace.selection import Selection
from tokviz.views.what_if.view import what_if_view

_EDITABLE_CHARS = 100_000
_MOST_TOGGLES = 12


class WhatIfState(PageState, key="what-if"):
    #: The name of the step whose options are shown.
    step: str | None = None
    #: The JSON that was typed for steps that are now switched off, by tokenizer name and step path.
    set_aside: Annotated[dict[str, dict[str, Any]], PRIVATE] = {}


@dataclass
class _Refusal:
    """Why the latest edit was not applied. It is shown once."""

    message: str = ""


def what_if(trace: Trace, _: Selection | None) -> None:
    space, original = state.workspace(), state.entry().tokenizer()
    # Truncation and padding that are set in the sidebar override the file, so they cannot be edited here.
    steps = [step for step in switches(original) if step.path not in space.options.overrides]
    _toggles([step for step in steps if step.can_be_off])
    controls, result = st.columns([2, 3], gap="medium")
    with controls:
        _merges_slider(original)
        _step_editor(steps)
        add_tokens_form(_change)
        _actions()
    with result:
        if (refusal := state.get(_Refusal)).message:
            safe.error(refusal.message, title="This edit was not applied")
            refusal.message = ""
        with guard("what-if-result"):
            _comparison(trace)
        with guard("what-if-savings"):
            show_savings()


def _change(make: Callable[[Edits], Edits]) -> bool:
    """Set the what-if edits to `make(edits)`. If the result does not load, keep them and return False."""
    space = state.workspace()
    try:
        edits = make(space.edits)
        space.entry().tokenizer(edits)
    except InvalidTokenizerError as error:
        state.get(_Refusal).message = "\n".join(map(str, error.faults[:5]))
    except TokvizError as error:
        state.get(_Refusal).message = str(error)
    else:
        space.edits = edits
        return True
    return False


def _bound(name: str, value: Any, make: Callable[[Edits, Any], Edits]) -> dict[str, Any]:
    key = f"what-if-{state.entry().bundle.digest[:8]}-{name}"
    return state.bound(key, value, lambda new: _change(lambda edits: make(edits, new)))


def _name(step: Switch) -> str:
    slot = str(step.keys[0]).replace("pre_", "pre-").replace("post_", "post-").replace("_", " ")
    place = "".join(f" {key + 1}" for key in step.keys if isinstance(key, int))
    if step.title.lower() == slot:
        return step.title
    return f"{slot.capitalize()}{place}: {step.title}"


def _toggle(step: Switch, label: str) -> None:
    def switched(edits: Edits, on: bool) -> Edits:
        aside = state.get(WhatIfState).set_aside.setdefault(state.entry().name, {})
        if not on and step.path in edits:
            aside[step.path] = edits[step.path]
        typed = {step.path: aside.pop(step.path)} if on and step.path in aside else {}
        return step.switched(edits, on) | typed

    st.toggle(label, **_bound(f"on-{step.path}", step.is_on(state.workspace().edits), switched))


def _toggles(steps: list[Switch]) -> None:
    titles = [step.title for step in steps]
    with st.container(horizontal=True, key="what-if-steps"):
        for step in steps[:_MOST_TOGGLES]:
            plain = titles.count(step.title) == 1 and step.keys[0] != "decoder"
            _toggle(step, step.title if plain else _name(step))


def _merges_slider(original: Tokenizer) -> None:
    if total := merge_count(original):
        kept = state.workspace().edits.get(MERGES, total)
        kept = min(max(kept, 0), total) if type(kept) is int else total
        # The first few hundred merges do the most, so the stops are closer together there.
        scale = (digits * 10**power // 10 for power in range(10) for digits in (10, 15, 20, 30, 40, 50, 70))
        stops = (
            range(total + 1) if total <= 200 else sorted({0, kept, total, *(n for n in scale if n < total)})
        )
        store = _bound("merges", kept, lambda edits, count: with_option(edits, MERGES, count, total))
        st.select_slider(f"Merges kept, of {total:,}", stops, format_func="{:,}".format, **store)
        if kept < total and getattr(state.tokenizer(edited=True).model, "ignore_merges", False):
            safe.caption(
                "ignore_merges is on, so a word that is in the vocabulary stays whole. Switch it off below."
            )


def _step_editor(steps: list[Switch]) -> None:
    edits = state.workspace().edits
    by_name = {_name(step): step for step in steps}
    first = next((n for n, step in enumerate(by_name.values()) if step.options({})), 0)
    page, key = state.get(WhatIfState), f"what-if-{state.entry().bundle.digest[:8]}-step"
    name = page.step if page.step in by_name else list(by_name)[first]
    binding = state.bound(key, name, partial(setattr, page, "step"))
    step = by_name[st.selectbox("Step to edit", list(by_name), label_visibility="collapsed", **binding)]
    if step in [other for other in steps if other.can_be_off][_MOST_TOGGLES:]:
        _toggle(step, "On")
    elif step.can_be_off and not step.is_on(edits):
        safe.caption("This step is switched off.")
    options = step.options(edits)
    with st.container(horizontal=True, gap="xsmall", vertical_alignment="bottom"):
        for option in sorted(options, key=lambda option: option.choices != (True, False)):
            _option(option, edits.get(option.path, option.value))
    with st.expander("Edit its JSON", expanded=not options):
        _json_editor(step, edits)


def _option(option: Option, value: Any) -> None:
    def make(edits: Edits, new: Any) -> Edits:
        return with_option(edits, option.path, new, option.value)

    if option.choices == (True, False):
        st.checkbox(option.name, **_bound(option.path, bool(value), make))
        return
    by_label = {json.dumps(choice).strip('"'): choice for choice in option.choices}
    label = next((label for label, choice in by_label.items() if choice == value), next(iter(by_label)))
    store = _bound(option.path, label, lambda edits, new: make(edits, by_label[new]))
    st.segmented_control(option.name, list(by_label), required=True, **store)


def _json_editor(step: Switch, edits: Edits) -> None:
    text = json.dumps(step.json(edits), ensure_ascii=False, indent=2)
    if len(text) > _EDITABLE_CHARS:
        safe.caption(
            f"Its JSON has {len(text):,} characters, too many to edit here. Download the file to edit it."
        )
        return
    # The key changes with the JSON, so typed JSON that is refused stays in the box.
    key = f"what-if-json-{step.path}-{hash(text)}"

    def apply(edits: Edits) -> Edits:
        return step.rewritten(edits, parse_json(st.session_state[key].encode(), name=step.path).value)

    def submit() -> None:
        _change(apply)

    with st.form(f"{key}-form", border=False):
        st.text_area("JSON", text, height=170, key=key, label_visibility="collapsed")
        st.form_submit_button("Apply", on_click=submit)
    if step.original is None:
        safe.caption('Replace null with a component, an object with a "type".')


def _comparison(trace: Trace) -> None:
    space, tokenizer = state.workspace(), state.tokenizer(edited=True)
    given = space.input()
    edited = trace.encoding
    if space.edits:
        edited = state.remember(
            "what-if-encoding",
            (tokenizer, given),
            lambda: tokenizer.encode(given.text, given.pair, add_special_tokens=given.add_special_tokens),
        )
    edits = [describe(path, value) for path, value in space.edits.items()]
    show_panel(what_if_view(trace.encoding, edited, edits, page=view_state(PIPELINE).get("page")), "what-if")


def _actions() -> None:
    entry, edits = state.entry(), dict(state.workspace().edits)
    with st.container(horizontal=True, gap="xsmall"):
        st.download_button(
            "Download",
            partial(_edited_file, entry, edits),
            "tokenizer.json",
            "application/json",
            icon=":material/download:",
            on_click="ignore",
            disabled=not edits and entry.origin.kind != "derived",
        )
        use = st.button(
            "Use on every page",
            disabled=not edits,
            help="Add the edited tokenizer to the picker, and choose it.",
        )
        compare = state.has_page("compare") and st.button("Compare", type="tertiary", disabled=not edits)
        reset = st.button("Reset", type="tertiary", disabled=not edits)
    if reset:
        with undo.replacing(state.workspace()):
            state.workspace().edits = {}
        st.rerun()
    if use or compare:
        state.add_tokenizer(
            Bundle.of(f"{entry.name}, edited", _edited_file(entry, edits)), choose="a" if use else "b"
        )
        if compare:
            state.go_to("compare")
        st.rerun()


def _edited_file(entry: Entry, edits: Edits) -> bytes:
    return entry.tokenizer(edits).to_json().encode()
