"""The Compare page's section on a corpus."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from tokviz import limits
from tokviz.analysis.stats import Line, Stats, measure
from tokviz.analysis.stats.figures import DEFAULT_MAX_LENGTH
from tokviz.errors import TokvizError
from tokviz.formats.corpus.languages import language_sample
from tokviz.ui.pages.compare.corpus_files import Uploads, file_list, upload_button, uploads
from tokviz.ui.session import state
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show, take_event
from tokviz.ui.widgets.charts import chart
from tokviz.views.stats.charts import METRICS, cost_figure, length_figure
from tokviz.views.stats.view import (
    LEFT_OUT,
    SAMPLE_CREDIT,
    describe,
    figures_view,
    lines_of,
    lines_view,
    stats_csv,
)

_LISTS = ("Differ most", "Fail the round trip")


@dataclass
class _Looking:
    """Kept across page switches, with the last result: counting a large file again would take minutes."""

    more: list[str] = field(default_factory=list)
    max_length: int = DEFAULT_MAX_LENGTH
    corpus: str | None = None
    metric: str | None = None
    lines: str = _LISTS[0]
    clicks: int = 0
    inputs: object = None
    result: Stats | str = ""

    def bound(self, name: str) -> dict[str, Any]:
        return state.bound(f"corpus-{name}", getattr(self, name), partial(setattr, self, name))


@guarded_fragment
def on_a_corpus() -> None:
    at, held = st.session_state.setdefault("corpus-place", _Looking()), uploads()
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        upload_button(held)
        names = _tokenizer_names(at)
        if held.files:
            skipping = partial(setattr, held, "skip_bad_rows")
            st.toggle("Skip bad rows", **state.bound("corpus-skip", held.skip_bad_rows, skipping))
    with st.container():
        file_list(held)
    stats = _measured(at, held, names)
    with st.container():
        for notice in stats.notices:
            safe.notice(notice)
    if at.corpus not in stats.corpora:
        at.corpus = None
    if len(stats.corpora) > 1:
        _costs(at, stats, is_sample=not held.files)
    _figures(at, stats)
    _lines(at, stats, names)


def _tokenizer_names(at: _Looking) -> list[str]:
    space = state.workspace()
    chosen = list(dict.fromkeys([space.a, space.b]))
    others = [name for name in space.entries if name not in chosen]
    at.more = [name for name in at.more if name in others]
    st.multiselect(
        "More tokenizers",
        others,
        placeholder="Add more tokenizers to A and B",
        label_visibility="collapsed",
        **at.bound("more"),
    )
    return chosen + at.more


def _measured(at: _Looking, held: Uploads, names: list[str]) -> Stats:
    entries = [state.workspace().entries[name] for name in names]
    inputs = ([(entry.name, entry.bundle.digest) for entry in entries], held.corpora)
    slot = st.empty()
    if at.inputs != inputs:
        at.inputs, at.result = None, ""
        tokenizers = [entry.tokenizer() for entry in entries]

        def report(share: float, name: str) -> None:
            slot.progress(min(share, 1.0), f"Counting with {safe.label(name)}")

        try:
            if held.files:
                at.result = measure(tokenizers, held.corpora, progress=report)
            else:  # our engine is done with so little text before a child process has started
                at.result = measure(tokenizers, language_sample(), engine="tokviz")
        except TokvizError as error:
            at.result = str(error)
        at.inputs = inputs
        slot.empty()
    if isinstance(at.result, str):
        raise TokvizError(at.result)
    return at.result


def _costs(at: _Looking, stats: Stats, *, is_sample: bool) -> None:
    def clicked(point: dict[str, Any]) -> None:
        at.corpus, at.clicks = dict(enumerate(stats.corpora)).get(point["point_index"]), at.clicks + 1

    # Only where the texts say the same can their numbers of tokens be compared.
    metric = at.metric or ("Tokens" if is_sample else "Bytes per token")
    with st.container(horizontal=True, vertical_alignment="center"):
        safe.heading("What each language costs" if is_sample else "What each file costs")
        binding = state.bound("corpus-metric", metric, partial(setattr, at, "metric"))
        st.segmented_control("Measure", list(METRICS), required=True, label_visibility="collapsed", **binding)
    alt = f"{metric} of each tokenizer, by {'language' if is_sample else 'file'}"
    chart(cost_figure(stats, metric), key=f"corpus-costs-{at.clicks}", alt=alt, on_click=clicked)
    safe.caption(f"{SAMPLE_CREDIT * is_sample} Click a bar for its figures.".strip())


def _figures(at: _Looking, stats: Stats) -> None:
    several = len(stats.corpora) > 1
    columns = stats.of(at.corpus if several else stats.corpora[0])
    with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        if several:
            choices = {"placeholder": "All together", "index": None, "width": 200}
            st.selectbox("Figures for", stats.corpora, **choices, **at.bound("corpus"))  # type: ignore[call-overload]
        about = "See what truncation to this length would cut. It includes the special tokens."
        most = limits.MAX_UNPACKED_CORPUS_CHARS
        st.number_input("max_length", 1, most, help=about, width=130, **at.bound("max_length"))
        safe.caption(f"{describe(columns[0])}.\n{LEFT_OUT}")
        csv = partial(stats_csv, stats, max_length=at.max_length)
        st.download_button(
            "CSV", csv, "corpus.csv", "text/csv", icon=":material/download:", on_click="ignore"
        )
    left, right = st.columns(2) if len(columns) <= 2 else (st.container(), st.container())
    with left:
        show(figures_view(stats, at.corpus, max_length=at.max_length), key="corpus-figures")
    with right:
        chart(
            length_figure(columns, at.max_length), key="corpus-lengths", alt="The texts by length in tokens"
        )


def _lines(at: _Looking, stats: Stats, names: list[str]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        safe.heading("Lines to look at")
        st.segmented_control(
            "Lines", _LISTS, required=True, label_visibility="collapsed", **at.bound("lines")
        )
    if at.lines == _LISTS[0]:
        lines, empty = lines_of(stats.differences, at.corpus), "Each text has as many tokens in all of them."
        if len(names) == 1:
            empty = "A and B are one tokenizer. Choose another as B."
    else:
        failed = {(line.corpus, line.line): line for each in stats.failures.values() for line in each}
        lines, empty = lines_of(list(failed.values()), at.corpus), "Decoding gives back every text exactly."
    show(lines_view(lines, empty=empty), key="corpus-lines")
    event = take_event("corpus-lines")
    if event and event.name == "open" and event.value in range(len(lines)):
        line = lines[int(event.value)]
        _open(at, line, _telling_pair(line, stats, names, failing=at.lines == _LISTS[1]), names)


def _telling_pair(line: Line, stats: Stats, names: list[str], *, failing: bool) -> list[str]:
    """The two tokenizers that are furthest apart on this line, or one that fails on it and another."""
    counts = dict(zip(names, line.tokens.values(), strict=True))
    first = [min(names, key=counts.__getitem__), max(names, key=counts.__getitem__)]
    if failing:
        first = [name for name, own in zip(names, stats.failures.values(), strict=True) if line in own]
    pair = list(dict.fromkeys([*first, *names]))[:2]
    return sorted(pair, key=names.index)


def _open(at: _Looking, line: Line, pair: list[str], names: list[str]) -> None:
    """The other section must show the tokens that were counted, so it too gets no padding or truncation."""
    space = state.workspace()
    at.more = [name for name in names if name not in pair]
    for part in ("truncation", "padding"):
        space.options.overrides.pop(part, None)
        if any(getattr(space.entries[name].tokenizer(), part) for name in pair):
            space.options.overrides[part] = None
    a, b = pair[0], pair[-1]
    state.go_to("compare", text=line.text, special_tokens=False, tokenizer=a, other=b, section="Side by side")
