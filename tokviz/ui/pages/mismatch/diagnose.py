"""The Mismatch page's Diagnose section.

`open_case` opens this section from any page. `show_diagnosis` draws a diagnosis in another section.
"""

import copy
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, NoReturn

import streamlit as st

from tokviz.analysis.chat import Chat
from tokviz.analysis.diagnose import Diagnosis, Hypothesis
from tokviz.analysis.diagnose.diagnosis import with_positions
from tokviz.analysis.diagnose.examples import EXAMPLES, faulty_ids
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.encode_input import EncodeInput
from tokviz.formats.sources.bundle import Bundle
from tokviz.runtimes.table import READERS
from tokviz.ui.jobs import mismatch as jobs
from tokviz.ui.session import state, undo
from tokviz.ui.session.records import PRIVATE, PageState
from tokviz.ui.session.workspace import Options
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import set_view_state, show, take_event, view_state
from tokviz.ui.widgets.editor import editor, set_text, text_input
from tokviz.ui.widgets.job import run_job
from tokviz.ui.widgets.pasted_ids import read_pasted_ids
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
    ids: str | None  # None if the ids were the page's example


class DiagnoseState(PageState, key="diagnose"):
    #: The index of the explanation that is open in the stepper, by the key of the diagnosis.
    opened: dict[str, int] = {}
    #: Whether the ids are an example. The example ends when the visitor types in any editor here.
    shows_example: bool = True
    #: The runtime that gave the ids, if the visitor has said so.
    from_runtime: str | None = None
    #: The tokenizer and ids of the golden case that was opened, and why that case failed.
    golden_failure: Annotated[tuple[str, list[int], str] | None, PRIVATE] = None
    #: The case that "Back to the case" restores.
    previous_case: Annotated[_Case | None, PRIVATE] = None


@dataclass
class _CarriedChat:
    """The chat that the Chat page last sent here."""

    chat: Chat | None = None


def carry_chat(chat: Chat) -> None:
    """Make this section try the chat causes too, for as long as its text is this chat's text."""
    state.get(_CarriedChat).chat = chat


def _carried_chat(tokenizer: Tokenizer, given: EncodeInput) -> Chat | None:
    chat = state.get(_CarriedChat).chat
    is_same = chat and (given, tokenizer.name) == (EncodeInput(chat.text, None, False), chat.tokenizer.name)
    return chat if is_same else None


def open_case(
    text: str | Sequence[str],
    ids: Sequence[int],
    *,
    pair: str | Sequence[str] | None = None,
    special_tokens: bool = True,
    tokenizer: str | None = None,
    failure: str = "",
) -> NoReturn:
    """Open the Diagnose section on this case. Call this from the script, not from a callback.

    `failure` says why a golden case failed. It is shown in place of the verdict if the ids match.
    """
    state.get(DiagnoseState).reset("previous_case")
    state.get(DiagnoseState).golden_failure = (tokenizer or state.workspace().a, list(ids), failure)
    with undo.replacing(state.workspace()):
        set_text(_IDS, json.dumps(list(ids)))
        state.go_to(
            "mismatch",
            text=text,
            pair=pair,
            special_tokens=special_tokens,
            tokenizer=tokenizer,
            section=SECTION,
        )


@guarded_fragment
def diagnose_ids() -> None:
    page = state.get(DiagnoseState)
    left, right = st.columns(2, gap="small")
    with left:
        given = text_input(warn_of_duplicates=False, on_edit=partial(setattr, page, "shows_example", False))
    example = _example_ids(given) if page.shows_example and _IDS not in state.workspace().texts else ""
    with right:
        typed = editor(_IDS, example, label="Ids from elsewhere")
    is_example = bool(example) and _IDS not in state.workspace().texts
    _toolbar(is_example=is_example)
    tokenizer = state.tokenizer()
    if not typed.strip():
        safe.notice("Paste the ids that the other side gave for this text, such as [101, 7592, 102].")
        return
    with st.container():
        if (ids := read_pasted_ids(typed, key=_IDS, is_example=is_example)) is None:
            return

    runtime = page.from_runtime if page.from_runtime in READERS else None
    case = (subject(given, _carried_chat(tokenizer, given)), ids, runtime)
    with st.container():
        if (diagnosis := run_job("diagnosis", "Replaying causes", jobs.diagnosis, *case)) is None:
            return
    name, case_ids, failure = state.get(DiagnoseState).golden_failure or ("", [], "")
    is_that_case = diagnosis.matches and (name, case_ids) == (state.workspace().a, diagnosis.ids)
    # The answers that the visitor gives below the verdict change the verdict.
    verdict, follow_up = st.container(), st.container()
    with follow_up:
        diagnosis = _with_positions(diagnosis) if diagnosis.matches else _narrowed(diagnosis, case)
    with verdict:
        show_diagnosis(
            diagnosis, key="diagnosis", theirs=runtime or "given", failure=failure if is_that_case else ""
        )


def _narrowed(diagnosis: Diagnosis, case: tuple[object, ...]) -> Diagnosis:
    """Ask for the other side's ids on the text that breaks a tie, and return the narrowed diagnosis."""
    if (text := diagnosis.separating_text) is None:
        return diagnosis
    # Each tie has its own editor, so ids that were pasted for another text are neither used nor lost.
    key = f"mismatch-separating-{zlib.crc32(json.dumps([text, diagnosis.ids]).encode())}"
    typed = editor(
        key,
        label="Ids for the separating text",
        rows=1,
        hint=f"paste what the other side gives for {json.dumps(text)}",
    )
    try:
        ids = read_pasted_ids(typed, key=key, is_example=False) if typed.strip() else None
    except TokvizError as error:
        safe.error(str(error))
        return diagnosis
    if ids is None:
        return diagnosis
    return run_job("narrowed", "Ruling out causes", jobs.diagnosis, *case, ids) or diagnosis


def _with_positions(diagnosis: Diagnosis) -> Diagnosis:
    """Ask for offsets and word ids, and return the diagnosis of matching ids with their differences."""
    left, right = st.columns(2, gap="small")
    with left:
        offsets = editor(
            "mismatch-offsets", label="Offsets", rows=1, hint="to check too, as in [(0, 3), (3, 7)]"
        )
    with right:
        word_ids = editor(
            "mismatch-word-ids", label="Word ids", rows=1, hint="to check too, as in [None, 0, 1]"
        )

    def compare() -> Diagnosis:
        return with_positions(diagnosis, offsets.strip() or None, word_ids.strip() or None)

    try:
        return state.remember("positions", (diagnosis, offsets, word_ids), compare)
    except TokvizError as error:
        safe.error(str(error))
        return diagnosis


def subject(given: EncodeInput, chat: Chat | None = None) -> jobs.Subject:
    """Return tokenizer A and this input, with the visitor's other tokenizers for a diagnosis to try."""
    space = state.workspace()
    # A sample that is a folder would start transformers, which takes seconds.
    quick = [e for e in space.entries.values() if e.origin.kind != "sample" or len(e.bundle.files) == 1]
    return jobs.Subject(space.choice(), given, tuple(e for e in quick if e.name != space.a), chat)


def show_diagnosis(diagnosis: Diagnosis, *, key: str, theirs: str = "given", failure: str = "") -> None:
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
    if (
        opened is None
        or opened not in range(len(diagnosis.explanations))
        or not diagnosis.explanations[opened].replay
    ):
        opened = None
    view = views.view(page=view_state(key).get("page"), opened=opened, failure=failure)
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
    assert replay is not None
    case = _Case(space.a, space.text, space.pair, copy.deepcopy(space.options), space.texts.get(_IDS))
    state.get(DiagnoseState).previous_case = case
    with undo.replacing(space):
        if replay.edits:
            data = json.dumps(replay.tokenizer.config, ensure_ascii=False).encode()
            state.add_tokenizer(Bundle.of(f"{space.a} as the other side runs it", data), choose="a")
            space.options.overrides = {}
        state.go_to("pipeline", text=replay.text, pair=replay.pair, special_tokens=replay.add_special_tokens)


def _example_ids(given: EncodeInput) -> str:
    """Return the ids that a faulty port of the visitor's tokenizer would give for the text."""
    space = state.workspace()
    if state.entry().problem or len(space.text) > _LONGEST_EXAMPLE:
        return ""
    causes = next((e.causes for e in EXAMPLES.values() if (e.sample, e.text) == (space.a, space.text)), ())
    return json.dumps(faulty_ids(state.tokenizer(), given.text, given.pair, given.add_special_tokens, causes))


def runtime_choice() -> str | None:
    """Draw the choice of the program that gave the ids, and return it. Golden files share this choice."""
    page = state.get(DiagnoseState)
    if page.from_runtime not in READERS:
        page.from_runtime = None
    st.selectbox(
        "The ids came from",
        list(READERS),
        index=None,
        format_func="From {}".format,
        placeholder="From which program?",
        label_visibility="collapsed",
        width=210,
        **state.bound_field(page, "from_runtime"),
    )
    return page.from_runtime


def _toolbar(*, is_example: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        if title := st.menu_button("Worked examples", list(EXAMPLES), size="small"):
            example = EXAMPLES[title]
            _open(_Case(example.sample, example.text, state.workspace().pair, Options(), None))
        runtime_choice()
        case = state.get(DiagnoseState).previous_case
        if (
            case
            and case.tokenizer in state.workspace().entries
            and st.button("Back to the case", size="small")
        ):
            _open(case)
        if is_example:
            safe.caption("These ids are an example, from a simulated faulty port. Paste your own over them.")


def _open(case: _Case) -> None:
    """Replace every input of the section with the case's."""
    page = state.get(DiagnoseState)
    page.reset("previous_case", "shows_example")
    with undo.replacing(space := state.workspace()):
        space.text, space.pair, space.options = case.text, case.pair, copy.deepcopy(case.options)
        space.texts.pop(_IDS, None)
        if case.ids is not None:
            set_text(_IDS, case.ids)
        state.go_to("mismatch", tokenizer=case.tokenizer)
