"""The Compare page's section on a corpus."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal

import streamlit as st
from pydantic import Field

from tokviz import limits
from tokviz.analysis.stats import Line, Stats
from tokviz.analysis.stats.figures import DEFAULT_MAX_LENGTH
from tokviz.ui.jobs.compare import Rendered, corpus_stats
from tokviz.ui.pages.compare import audit
from tokviz.ui.pages.compare.corpus_files import Uploads, file_list, upload_button
from tokviz.ui.session import state, undo
from tokviz.ui.session.records import PRIVATE, PageState
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show, take_event
from tokviz.ui.widgets.charts import chart
from tokviz.ui.widgets.job import run_job
from tokviz.views.core.spreadsheet import CSV_NOTE
from tokviz.views.stats.charts import METRICS, cost_figure, length_figure
from tokviz.views.stats.view import (
    SAMPLE_CREDIT,
    describe,
    figures_view,
    left_out,
    lines_of,
    lines_view,
    stats_csv,
)

_LISTS = ("Differ most", "Fail the round trip")
#: With tokenizer files up to this total size, the server counts the bundled languages itself.
_SMALL_FILE_BYTES = 3_000_000
_LONG_CORPUS_BYTES = 5_000_000


class StatsState(PageState, key="stats"):
    #: The names of the tokenizers that are counted besides A and B.
    more: Annotated[list[str], PRIVATE] = []
    max_length: int | None = Field(DEFAULT_MAX_LENGTH, ge=1, le=limits.MAX_UNPACKED_CORPUS_CHARS)
    #: The file or language whose figures are shown. None means all together.
    corpus: Annotated[str | None, PRIVATE] = None
    metric: str | None = None
    lines: Literal["Differ most", "Fail the round trip"] = "Differ most"


@dataclass
class _LastCount:
    """The latest corpus statistics. They are kept across pages, since counting is slow."""

    inputs: object = None
    result: Stats | None = None


@guarded_fragment
def on_a_corpus() -> None:
    page, uploads = state.get(StatsState), state.get(Uploads)
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        upload_button(uploads)
        names = _tokenizer_names(page)
        if uploads.files:
            st.toggle("Skip bad rows", **state.bound_field(uploads, "skip_bad_rows"))
    with st.container():
        file_list(uploads)
        rendered = audit.template_choice(uploads)
    with st.container():
        if (stats := _measured(uploads, names, rendered)) is None:
            return
        for notice in stats.notices:
            safe.notice(notice)
    if page.corpus not in stats.corpora:
        page.corpus = None
    if len(stats.corpora) > 1:
        _costs(page, stats, is_sample=not uploads.files)
    with st.container():
        if rendered:
            audit.rows_by_finding(list(stats.of(page.corpus)), rendered, names)
    _figures(page, stats)
    _lines(page, stats, names)


def _tokenizer_names(page: StatsState) -> list[str]:
    space = state.workspace()
    chosen = list(dict.fromkeys([space.a, space.b]))
    others = [name for name in space.entries if name not in chosen]
    page.more = [name for name in page.more if name in others]
    st.multiselect(
        "More tokenizers",
        others,
        placeholder="Add more tokenizers to A and B",
        label_visibility="collapsed",
        **state.bound_field(page, "more"),
    )
    return chosen + page.more


def _measured(uploads: Uploads, names: list[str], rendered: Rendered | None) -> Stats | None:
    entries, corpora = [state.workspace().entries[name] for name in names], uploads.corpora
    inputs, last = (entries, corpora, rendered), state.get(_LastCount)
    if last.inputs != inputs or last.result is None:
        last.inputs, last.result = inputs, None
        is_small = not corpora and sum(entry.bundle.size for entry in entries) < _SMALL_FILE_BYTES
        is_long = sum(corpus.size for corpus in corpora) > _LONG_CORPUS_BYTES
        last.result = run_job(
            "corpus", "Counting tokens", corpus_stats, *inputs, is_small=is_small, is_long=is_long
        )
    return last.result


def _costs(page: StatsState, stats: Stats, *, is_sample: bool) -> None:
    def clicked(point: dict[str, Any]) -> None:
        page.corpus = dict(enumerate(stats.corpora)).get(point["point_index"])

    # Token counts are comparable only between translations of one text, as in the sample.
    default = "Tokens" if is_sample else "Bytes per token"
    metric = page.metric if page.metric and page.metric in METRICS else default
    with st.container(horizontal=True, vertical_alignment="center"):
        safe.heading("What each language costs" if is_sample else "What each file costs")
        binding = state.bound("corpus-metric", metric, partial(setattr, page, "metric"))
        st.segmented_control("Measure", list(METRICS), required=True, label_visibility="collapsed", **binding)
    alt = f"{metric} of each tokenizer, by {'language' if is_sample else 'file'}"
    chart(cost_figure(stats, metric), key="corpus-costs", alt=alt, on_click=clicked)
    safe.caption(f"{SAMPLE_CREDIT * is_sample} Click a bar for its figures.".strip())


def _figures(page: StatsState, stats: Stats) -> None:
    several = len(stats.corpora) > 1
    columns = stats.of(page.corpus if several else stats.corpora[0])
    with st.container(horizontal=True, vertical_alignment="bottom", gap="small"):
        if several:
            choices = {"placeholder": "All together", "index": None, "width": 200}
            st.selectbox("Figures for", stats.corpora, **choices, **state.bound_field(page, "corpus"))  # type: ignore[call-overload]
        about = "See what truncation to this length would remove. The length includes the special tokens."
        most = limits.MAX_UNPACKED_CORPUS_CHARS
        st.number_input(
            "max_length",
            1,
            most,
            None,
            placeholder="None",
            help=about,
            width=130,
            **state.bound_field(page, "max_length"),
        )
        safe.caption(f"{describe(columns[0])}.\n{left_out(columns)}")
        csv = partial(stats_csv, stats, max_length=page.max_length or DEFAULT_MAX_LENGTH)
        st.download_button(
            "CSV", csv, "corpus.csv", "text/csv", help=CSV_NOTE, icon=":material/download:", on_click="ignore"
        )
    left, right = st.columns(2) if len(columns) <= 2 else (st.container(), st.container())
    with left:
        show(figures_view(stats, page.corpus, max_length=page.max_length), key="corpus-figures")
    with right:
        chart(
            length_figure(columns, page.max_length), key="corpus-lengths", alt="The texts by length in tokens"
        )


def _lines(page: StatsState, stats: Stats, names: list[str]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        safe.heading("Lines to look at")
        st.segmented_control(
            "Lines", _LISTS, required=True, label_visibility="collapsed", **state.bound_field(page, "lines")
        )
    if page.lines == _LISTS[0]:
        lines, empty = (
            lines_of(stats.differences, page.corpus),
            "All tokenizers give each text the same number of tokens.",
        )
        if len(names) == 1:
            empty = "A and B are the same tokenizer. Choose another as B."
    else:
        failed = {(line.corpus, line.line): line for each in stats.failures.values() for line in each}
        lines, empty = lines_of(list(failed.values()), page.corpus), "Decoding gives back every text exactly."
    show(lines_view(lines, empty=empty), key="corpus-lines")
    event = take_event("corpus-lines")
    if event and event.name == "open" and event.value in range(len(lines)):
        line = lines[int(event.value)]
        _open(page, line, _pair_to_compare(line, stats, names, failing=page.lines == _LISTS[1]), names)


def _pair_to_compare(line: Line, stats: Stats, names: list[str], *, failing: bool) -> list[str]:
    """Return the two tokenizers whose counts differ most on this line, or one that fails and another."""
    counts = dict(zip(names, line.tokens.values(), strict=True))
    first = [min(names, key=counts.__getitem__), max(names, key=counts.__getitem__)]
    if failing:
        first = [name for name, own in zip(names, stats.failures.values(), strict=True) if line in own]
    pair = list(dict.fromkeys([*first, *names]))[:2]
    return sorted(pair, key=names.index)


def _open(page: StatsState, line: Line, pair: list[str], names: list[str]) -> None:
    """Open a corpus line in the "Side by side" section, without truncation and padding, as it was counted."""
    space = state.workspace()
    page.more = [name for name in names if name not in pair]
    with undo.replacing(space):
        for part in ("truncation", "padding"):
            space.options.overrides.pop(part, None)
            if any(getattr(space.entries[name].tokenizer(), part) for name in pair):
                space.options.overrides[part] = None
        a, b = pair[0], pair[-1]
        state.go_to(
            "compare", text=line.text, special_tokens=False, tokenizer=a, other=b, section="Side by side"
        )
