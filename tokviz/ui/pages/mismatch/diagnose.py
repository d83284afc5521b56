"""The Mismatch page's Diagnose section.

`open_case` opens this section from any page. `show_diagnosis` draws a diagnosis in another section.
"""

import copy
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, NoReturn

import streamlit as st

from tokviz.analysis.diagnose import Diagnosis, Hypothesis, diagnose
from tokviz.analysis.diagnose.examples import EXAMPLES, Example, faulty_ids
from tokviz.engine.tokenizer import Tokenizer
from tokviz.formats.encode_input import EncodeInput
from tokviz.formats.ids import parse_ids
from tokviz.formats.sources.bundle import Bundle
from tokviz.ui.session import state
from tokviz.ui.session.records import PRIVATE, PageState
from tokviz.ui.session.workspace import Options
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import set_view_state, show, take_event, view_state
from tokviz.ui.widgets.editor import editor, set_text, text_input
from tokviz.views.diagnose.view import DiagnosisViews
from tokviz.views.trace.view import TraceViews

SECTION = "Diagnose"
_IDS = "mismatch-ids"
_LONGEST_EXAMPLE = 2_000


@dataclass(frozen=True)
class _Case:
    """The inputs of a diagnosis."""

    tokenizer: str
    text: str
    pair: str
    options: Options


class DiagnoseState(PageState, key="diagnose"):
    #: The index of the explanation that is open in the stepper, by the key of the diagnosis.
    opened: dict[str, int] = {}
    #: The example ids that the page generated. While the editor contains them, they follow the text.
    example_ids: Annotated[str | None, PRIVATE] = ""
    #: The case that "Back to the case" restores.
    previous_case: Annotated[_Case | None, PRIVATE] = None


def open_case(
    text: str | Sequence[str],
    ids: Sequence[int],
    *,
    pair: str | Sequence[str] | None = None,
    special_tokens: bool = True,
    tokenizer: str | None = None,
) -> NoReturn:
    """Open the Diagnose section on this case. Call this from the script, not from a callback."""
    set_text(_IDS, json.dumps(list(ids)))
    state.get(DiagnoseState).example_ids = None
    state.go_to(
        "mismatch", text=text, pair=pair, special_tokens=special_tokens, tokenizer=tokenizer, section=SECTION
    )


@guarded_fragment
def diagnose_ids() -> None:
    left, right = st.columns(2, gap="small")
    with left:
        given = text_input(warn_of_duplicates=False)
    is_example = _keep_example_current(given)
    with right:
        typed = editor(_IDS, label="Ids from elsewhere")
    _toolbar(is_example and typed == state.get(DiagnoseState).example_ids)
    tokenizer = state.tokenizer()
    if not typed.strip():
        safe.notice("Paste the ids that the other side gave for this text, such as [101, 7592, 102].")
        return

    def run() -> Diagnosis:
        ids, options = parse_ids(typed), given.add_special_tokens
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
    """Return the visitor's other tokenizers. They are loaded only if no cause fits."""
    space = state.workspace()
    return (e.tokenizer() for e in list(space.entries.values()) if e.name != space.a and e.problem is None)


def show_diagnosis(diagnosis: Diagnosis, *, key: str, theirs: str = "given") -> None:
    """Draw a diagnosis, and the stepper of the open explanation. `theirs` names the other side."""
    page = state.get(DiagnoseState)

    def start() -> DiagnosisViews:
        space = state.workspace()
        if state.subject_changed(key, (space.a, space.options, space.input(), space.texts.get(_IDS))):
            set_view_state(key, page=None)
            page.opened.pop(key, None)
        return DiagnosisViews(diagnosis, theirs=theirs)

    views = state.remember(f"{key}-views", diagnosis, start)
    opened = page.opened.get(key)
    if opened not in range(len(diagnosis.explanations)):
        opened = None
    view = views.view(page=view_state(key).get("page"), opened=opened)
    show(view, key=key, cards_of=state.entry().name)
    event = take_event(key)
    if event and event.name == "replay" and event.value in range(len(diagnosis.explanations)):
        if page.opened.pop(key, None) != event.value:
            page.opened[key] = int(event.value)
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
    state.get(DiagnoseState).previous_case = _Case(
        space.a, space.text, space.pair, copy.deepcopy(space.options)
    )
    state.get(DiagnoseState).example_ids = None
    if replay.edits:
        data = json.dumps(replay.tokenizer.config, ensure_ascii=False).encode()
        state.add_tokenizer(Bundle.of(f"{space.a} with {' + '.join(explanation.causes)}", data), choose="a")
        space.options.overrides = {}
    state.go_to("pipeline", text=replay.text, pair=replay.pair, special_tokens=replay.add_special_tokens)


def _keep_example_current(given: EncodeInput) -> bool:
    """Until the visitor gives ids, show those of a faulty port of their tokenizer, on their text."""
    typed = state.workspace().texts.get(_IDS, "")
    if typed != state.get(DiagnoseState).example_ids or state.entry().problem:
        return False
    space = state.workspace()
    causes = next((e.causes for e in EXAMPLES.values() if (e.sample, e.text) == (space.a, space.text)), ())
    example_ids = ""
    if len(space.text) <= _LONGEST_EXAMPLE:
        example_ids = json.dumps(
            faulty_ids(state.tokenizer(), given.text, given.pair, given.add_special_tokens, causes)
        )
    # The editor has not yet reported what was typed into it in this run, so leave it be if nothing changed.
    if example_ids != typed:
        set_text(_IDS, example_ids)
    state.get(DiagnoseState).example_ids = example_ids
    return bool(example_ids)


def _toolbar(is_example: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        with st.popover("Worked examples", size="small"):
            for title, example in EXAMPLES.items():
                if st.button(title, type="tertiary"):
                    _open_example(example)
        page, space = state.get(DiagnoseState), state.workspace()
        case = page.previous_case
        if case and case.tokenizer in space.entries and st.button("Back to the case", size="small"):
            space.text, space.pair, space.options, page.previous_case = (
                case.text,
                case.pair,
                case.options,
                None,
            )
            state.go_to("mismatch", tokenizer=case.tokenizer)
        if is_example:
            safe.caption("These ids are an example, from a simulated faulty port. Paste your own over them.")


def _open_example(example: Example) -> None:
    state.workspace().options = Options()
    set_text(_IDS, "")
    state.get(DiagnoseState).example_ids = ""
    state.go_to("mismatch", text=example.text, tokenizer=example.sample)
