"""The Check page: findings on the left, and the repaired copy that the ticked fixes give on the right."""

import re
from collections.abc import Sequence
from functools import partial

import streamlit as st

from tokviz.analysis.check import RULES, Finding, Findings, Repair
from tokviz.analysis.check.findings import in_order
from tokviz.analysis.check.library import try_loading
from tokviz.analysis.check.oldest_version import version_sentence
from tokviz.analysis.check.rules import AREAS
from tokviz.formats.sources.bundle import Bundle
from tokviz.ui.jobs import check as jobs
from tokviz.ui.session import state, undo
from tokviz.ui.session.records import PageState
from tokviz.ui.session.workspace import Entry
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.job import run_file_job
from tokviz.ui.widgets.retry import retry_button
from tokviz.views.check import view

_BROKEN_SAMPLE = "bpe-broken"
#: Every copy gets these fixes, so they cannot be unticked.
_ALWAYS = ("not-plain-json",)


class CheckState(PageState, key="check"):
    #: The fixes that the visitor has ticked or unticked, by rule code.
    ticks: dict[str, bool] = {}


def show(entry: Entry) -> None:
    st.html(view.stylesheet())
    if (checked := run_file_job("check", "Checking the file", jobs.quick_rules, entry)) is None:
        return
    quick, verdict = checked.findings, st.empty()
    with verdict:
        _verdict(entry, quick, is_final=False)
    if checked.oldest_version:
        safe.caption(version_sentence(checked.oldest_version))
    bar = st.container()
    left, right = st.columns([5, 3], gap="medium")
    choices = _choices(entry, quick)
    with left:
        for findings in view.by_code(quick).values():
            _card(entry, findings, choices)
    with right, st.container(border=True, key="repair"):
        _repair_panel(entry, quick, choices) if choices else _about(entry, quick)

    with bar:
        title, is_long = "Looking for unreachable tokens", entry.is_large
        if (slow := run_file_job("check-slow", title, jobs.slow_rules, entry, is_long=is_long)) is None:
            return
    with verdict:
        _verdict(entry, in_order([*quick, *slow]), is_final=True)
    with left:
        for findings in view.by_code(slow).values():
            _card(entry, findings, choices)
        _rules(in_order([*quick, *slow]))


def _verdict(entry: Entry, findings: Findings, *, is_final: bool) -> None:
    title = f"{entry.name}: {view.tally(findings)}{'' if is_final else ' so far'}"
    # These are predictions. Only the repair panel and the second opinion run the library.
    rules = "tokviz's rules" + ("" if entry.problem else f" for {entry.tokenizer().dialect.label}")
    if {RULES[finding.code].phase for finding in findings.of("error")} == {"folder"}:
        safe.error(f"By {rules}, the tokenizer loads, but a config file is damaged.", title=title)
    elif findings.of("error"):
        is_refused = entry.problem or any(RULES[f.code].phase == "file" for f in findings.of("error"))
        words = "refuses this file." if is_refused else "loads this file, but fails on text or loses it."
        safe.error(f"By {rules}, the library {words}", title=title)
    elif findings.of("warning"):
        safe.warning(f"By {rules}, it runs, but does something that was probably not intended.", title=title)
    else:
        notes = " The notes describe valid behaviour that may surprise you." if findings else ""
        safe.success(f"{rules} find no errors or warnings.{notes}", title=title)


def _choices(entry: Entry, findings: Findings) -> dict[str, bool]:
    """Return whether each rule that has a fix is ticked. Choosing another file resets the ticks."""
    page = state.get(CheckState)
    if state.subject_changed(page.key, entry.bundle.digest):
        page.reset("ticks")
    return {code: page.ticks.get(code, default) for code, default in _default_choices(findings).items()}


def _default_choices(findings: Findings) -> dict[str, bool]:
    groups = view.by_code(finding for finding in findings if finding.fix)
    return {code: any(f.fix and not f.fix.optional for f in group) for code, group in groups.items()}


def _card(entry: Entry, findings: Sequence[Finding], choices: dict[str, bool]) -> None:
    code, ticks = findings[0].code, state.get(CheckState).ticks
    # The Pipeline page runs the file as it is, so it cannot show a finding that another error hides.
    shown = next((f for f in findings if f.text is not None and not f.assumes and not entry.problem), None)
    with st.container(border=True, key=f"finding-{code}"):
        st.html(view.group_html(findings))
        if code not in choices and not shown:
            return
        with st.container(horizontal=True, vertical_alignment="center"):
            if code in choices:
                label = "Apply this fix" if len(findings) == 1 else "Apply these fixes"
                bound = state.bound(f"fix-{code}", choices[code], partial(ticks.__setitem__, code))
                st.checkbox(label, disabled=code in _ALWAYS, **bound)
            if shown and st.button(
                "See it in the pipeline", key=f"try-{code}", type="tertiary", icon=":material/arrow_forward:"
            ):
                _show_in_pipeline(shown)


def _show_in_pipeline(finding: Finding) -> None:
    with undo.replacing(space := state.workspace()):
        space.edits, space.options.overrides = {}, {}
        state.go_to("pipeline", text=finding.text, pair=finding.pair, special_tokens=True)


def _repaired(entry: Entry, findings: Findings, choices: dict[str, bool]) -> Repair | None:
    def run(name: str, only: frozenset[str] | None) -> Repair | None:
        return run_file_job(name, "Repairing", jobs.repaired, entry, only, weight=5)

    usual = run("repair", None)
    if usual is None or choices == _default_choices(findings):
        return usual
    # A fix can reveal another problem, which has no checkbox of its own.
    further = {finding.code for finding in usual.applied} - choices.keys()
    return run(
        "repair-ticked", frozenset({code for code, is_ticked in choices.items() if is_ticked} | further)
    )


def _repair_panel(entry: Entry, findings: Findings, choices: dict[str, bool]) -> None:
    safe.heading("Repaired copy")
    if not any(choices.values()):
        safe.text("No fix is ticked. These are optional: tick one to make a copy with it.")
        return
    if (result := _repaired(entry, findings, choices)) is None:
        return
    left = result.remaining
    _repair_verdict(result)
    _open_or_download(entry, result)
    if any(finding.fix and finding.fix.changes_ids for finding in result.applied) and not entry.problem:
        safe.caption(
            "Some texts get other ids than before. A model that was trained with the original may do worse."
        )
    if left:
        safe.text(f"Remaining: {view.tally(left)}")
        st.html(view.brief_html(left))
    is_further = any(finding.code not in choices for finding in result.applied)
    with st.expander("Every change, before and after", expanded=is_further):
        st.html(view.applied_html(result.applied))


def _repair_verdict(result: Repair) -> None:
    """Show what the rules find in the repaired copy, and whether the installed library loads it."""
    title = f"{len(result.applied)} {'fix' if len(result.applied) == 1 else 'fixes'} applied"
    if result.remaining.of("error"):
        safe.error("The copy still has errors, so it is not usable yet.", title=title)
        return
    with st.spinner("Loading the copy in the installed library…"):
        attempt = state.remember("repair-load", result, lambda: try_loading(result.json.encode(), "the copy"))
    has_warnings = bool(result.remaining.of("warning"))
    rules = f"tokviz's rules find {'warnings, but no errors' if has_warnings else 'no errors or warnings'}."
    tell = safe.success if attempt.loaded and not has_warnings else safe.warning
    tell(f"{rules}\n{attempt.message}", title=title)
    if attempt.worth_retrying:
        retry_button("repair-load")


def _open_or_download(entry: Entry, result: Repair) -> None:
    data, stem = result.json.encode(), re.sub(r"\.(json|txt)$", "", entry.name)
    with st.container(horizontal=True):
        if st.button("Open the repaired copy", key="open-repaired", type="primary"):
            copy = state.add_tokenizer(Bundle.of(f"{stem}, repaired", data))
            page = "check" if result.remaining.of("error") else "pipeline"
            state.go_to(page, tokenizer=copy.name)
        name = re.sub(r"[^\w.-]+", "-", stem).strip("-.") or "tokenizer"
        st.download_button("Download", data, f"{name}.repaired.json", "application/json", on_click="ignore")
    safe.caption("The original is never changed.")


def _about(entry: Entry, findings: Findings) -> None:
    if findings.of("error", "warning"):
        safe.heading("No automatic fix")
        safe.text(
            "The file does not say what was meant. Edit it, or download it again, and open it in the sidebar."
        )
        return
    safe.heading("Nothing to repair")
    safe.text(
        f"{len(RULES)} rules look for what the library refuses, and for what it accepts and then gets wrong. "
        "Open your own tokenizer.json in the sidebar, even if it does not load."
    )
    if _BROKEN_SAMPLE in state.workspace().entries and st.button("Check a broken sample", type="primary"):
        state.go_to("check", tokenizer=_BROKEN_SAMPLE)


def _rules(findings: Findings) -> None:
    """Draw the list of all rules by area. The list is in a closed expander if there are findings."""
    codes = {finding.code for finding in findings}
    with st.expander("What is checked") if findings else st.container(key="areas"):
        for area, rules in AREAS.items():
            icon = ":material/flag:" if codes & {rule.code for rule in rules} else ":material/check:"
            with st.expander(f"{area} · {len(rules)} rules", icon=icon):
                # The rules' texts do not come from a user, so Markdown is safe.
                st.markdown("\n".join(f"- **{rule.title}** ({rule.severity}). {rule.why}" for rule in rules))
