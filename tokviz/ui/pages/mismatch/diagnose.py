"""The Mismatch page's Diagnose section.

open_case(text, ids, special_tokens=False)      # from any page or section: go there with this case
show_diagnosis(diagnosis, key="mine")           # or draw one in place
"""

import copy
import json
from collections.abc import Iterator, Sequence
from typing import NoReturn

import streamlit as st

from tokviz.analysis.diagnose import Diagnosis, Hypothesis, diagnose
from tokviz.analysis.diagnose.examples import EXAMPLES, Example, faulty_ids
from tokviz.engine.tokenizer import Tokenizer
from tokviz.formats.ids import parse_ids
from tokviz.formats.sources.bundle import Bundle
from tokviz.ui.session import state
from tokviz.ui.session.workspace import Input, Options
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import set_view_state, show, take_event, view_state
from tokviz.ui.widgets.editor import editor, set_text, text_input
from tokviz.views.diagnose.view import DiagnosisViews
from tokviz.views.trace.view import TraceViews

SECTION = "Diagnose"
_IDS = "mismatch-ids"
#: The ids that the page made up itself. While the editor still holds them, they follow the text.
_MADE_UP = "mismatch-made-up"
_LEFT = "mismatch-left"
_LONGEST_EXAMPLE = 2_000


def open_case(
    text: str | Sequence[str],
    ids: Sequence[int],
    *,
    pair: str | Sequence[str] | None = None,
    special_tokens: bool = True,
    tokenizer: str | None = None,
) -> NoReturn:
    """Open the Diagnose section. `tokenizer` is an entry's name. Call it from the script, not a callback."""
    set_text(_IDS, json.dumps(list(ids)))
    st.session_state[_MADE_UP] = None
    state.go_to(
        "mismatch", text=text, pair=pair, special_tokens=special_tokens, tokenizer=tokenizer, section=SECTION
    )


@guarded_fragment
def diagnose_ids() -> None:
    left, right = st.columns(2, gap="small")
    with left:
        given = text_input(doubled=False)
    is_made_up = _keep_example_current(given)
    with right:
        typed = editor(_IDS, label="Ids from elsewhere")
    _toolbar(is_made_up and typed == st.session_state[_MADE_UP])
    tokenizer = state.tokenizer()
    if not typed.strip():
        safe.notice(
            "Paste the ids that the other side gave for this text, as [101, 7592, 102] or any print of them."
        )
        return

    def run() -> Diagnosis:
        ids, options = parse_ids(typed), given.special_tokens
        with st.spinner("Replaying causes…"):
            return diagnose(
                tokenizer, given.text, ids, pair=given.pair, add_special_tokens=options, others=others()
            )

    with st.container():
        diagnosis = state.remember(
            "diagnosis", (tokenizer, given, typed, list(state.workspace().entries)), run
        )
    show_diagnosis(diagnosis, key="diagnosis")


def others() -> Iterator[Tokenizer]:
    """The visitor's other tokenizers. They are loaded only if no cause fits."""
    space = state.workspace()
    return (e.tokenizer() for e in list(space.entries.values()) if e.name != space.a and e.problem is None)


def show_diagnosis(diagnosis: Diagnosis, *, key: str, theirs: str = "given") -> None:
    """Draw a diagnosis, and the stepper for the explanation that is opened. `theirs` names the other side."""
    opened_key = f"{key}-opened"

    def start() -> DiagnosisViews:
        set_view_state(key, page=None)
        st.session_state[opened_key] = None
        return DiagnosisViews(diagnosis, theirs=theirs)

    views = state.remember(f"{key}-views", diagnosis, start)
    opened = st.session_state[opened_key]
    view = views.view(page=view_state(key).get("page"), opened=opened)
    show(view, key=key, cards_of=state.entry().name)
    event = take_event(key)
    if event and event.name == "replay" and event.value in range(len(diagnosis.explanations)):
        st.session_state[opened_key] = None if event.value == opened else int(event.value)
        st.rerun()
    if opened is not None:
        _stepper(diagnosis, diagnosis.explanations[opened], key=f"{key}-replay")


def _stepper(diagnosis: Diagnosis, explanation: Hypothesis, *, key: str) -> None:
    def start() -> TraceViews:
        views, first = TraceViews(explanation.trace()), diagnosis.first_difference
        is_whole = first is not None and len(diagnosis.encoding.sources) == 1
        set_view_state(key, page=views.page_at(first.span[0] if first and is_whole else 0), selection=None)
        return views

    views = state.remember(key, (diagnosis, explanation), start)
    if explanation.afterwards:
        safe.caption(f"No tokenizer.json can do the rest: after the last step, {explanation.afterwards}.")
    show(views.view(page=view_state(key).get("page")), key=key)
    if explanation.fits_a_file and st.button("Continue on the Pipeline page", f"{key}-pipeline"):
        _open_in_pipeline(explanation)


def _open_in_pipeline(explanation: Hypothesis) -> None:
    space, replay = state.workspace(), explanation.replay
    st.session_state[_LEFT] = (space.a, space.text, space.pair, copy.deepcopy(space.options))
    st.session_state[_MADE_UP] = None
    if replay.edits:
        data = json.dumps(replay.tokenizer.config, ensure_ascii=False).encode()
        state.add_tokenizer(Bundle.of(f"{space.a} with {' + '.join(explanation.causes)}", data), choose="a")
        space.options.overrides = {}
    state.go_to("pipeline", text=replay.text, pair=replay.pair, special_tokens=replay.add_special_tokens)


def _keep_example_current(given: Input) -> bool:
    """Until the visitor gives ids, show those of a faulty port of their tokenizer, on their text."""
    held = st.session_state.get("texts", {}).get(_IDS, "")
    if held != st.session_state.setdefault(_MADE_UP, "") or state.entry().problem:
        return False
    space = state.workspace()
    causes = next((e.causes for e in EXAMPLES.values() if (e.sample, e.text) == (space.a, space.text)), ())
    made_up = ""
    if len(space.text) <= _LONGEST_EXAMPLE:
        made_up = json.dumps(
            faulty_ids(state.tokenizer(), given.text, given.pair, given.special_tokens, causes)
        )
    # The editor has not yet reported what was typed into it in this run, so leave it be if nothing changed.
    if made_up != held:
        set_text(_IDS, made_up)
    st.session_state[_MADE_UP] = made_up
    return bool(made_up)


def _toolbar(is_made_up: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        with st.popover("Worked examples", size="small"):
            for title, example in EXAMPLES.items():
                if st.button(title, type="tertiary"):
                    _open_example(example)
        left = st.session_state.get(_LEFT)
        if left and left[0] in state.workspace().entries and st.button("Back to the case", size="small"):
            space = state.workspace()
            name, space.text, space.pair, space.options = st.session_state.pop(_LEFT)
            state.go_to("mismatch", tokenizer=name)
        if is_made_up:
            safe.caption("These ids are an example, from a simulated faulty port. Paste your own over them.")


def _open_example(example: Example) -> None:
    state.workspace().options = Options()
    set_text(_IDS, "")
    st.session_state[_MADE_UP] = ""
    state.go_to("mismatch", text=example.text, tokenizer=example.sample)
