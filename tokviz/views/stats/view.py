"""Formats corpus statistics as a table, for the app, notebooks, the terminal and spreadsheets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from tokviz.analysis.chat.audit.result import Audit
from tokviz.analysis.stats import Figures, Line, Stats
from tokviz.analysis.stats.figures import DEFAULT_MAX_LENGTH
from tokviz.errors import counted
from tokviz.views.core.names import short_names
from tokviz.views.core.spreadsheet import to_csv
from tokviz.views.core.view import View

LEFT_OUT = "Special tokens, padding and truncation are left out of the counts."
WITH_TEMPLATE = "Conversations are counted as the chat template renders them, without padding or truncation."
SAMPLE_CREDIT = "The sample is eight model-written sentences in each of 16 languages."
_SHOWN_LINES = 10
_SHOWN_CHARS = 200


@dataclass(frozen=True)
class Measure:
    """One row of the table: its label, its explanation, and the function that formats its value."""

    label: str
    meaning: str
    show: Callable[[Figures], str]


def percent(share: float) -> str:
    """Format a share as a percentage. Only exactly 0 gives 0%, and only exactly 1 gives 100%."""
    if share in (0, 1):
        return f"{share:.0%}"
    return "<0.1%" if share < 0.001 else ">99.9%" if share > 0.999 else f"{share:.1%}"


def _count_and_share(count: int, share: float) -> str:
    return f"{count:,} ({percent(share)})" if count else "0"


def left_out(columns: Sequence[Figures]) -> str:
    """Return the sentence that says whether the counts include a chat template and special tokens."""
    return WITH_TEMPLATE if any(figures.audit for figures in columns) else LEFT_OUT


def measures(max_length: int | None, columns: Sequence[Figures] = ()) -> Iterator[Measure]:
    """Yield the rows of the table. The chat rows appear only if one of `columns` measured conversations."""
    is_chat = any(figures.audit for figures in columns)
    yield Measure("Tokens", left_out(columns), lambda f: f"{f.tokens:,}")
    if is_chat:
        yield _audited(
            "Trained tokens", "Tokens in the assistant mask.", lambda f, a: (a.trained_tokens, f.tokens)
        )
        yield Measure("Mask", "Whether the template marks what the assistant writes.", _mask_source)
        yield _audited(
            "Rejected rows",
            "Rows that the template cannot render. They count in no other figure.",
            lambda f, a: (a.rejected_rows, f.texts + a.rejected_rows),
        )
    yield Measure("Bytes per token", "UTF-8 bytes. Higher is cheaper.", lambda f: f"{f.bytes_per_token:.2f}")
    yield Measure(
        "Tokens per word",
        "Words are separated by whitespace, so this means little for Chinese, Japanese or Thai.",
        lambda f: f"{f.tokens_per_word:.2f}",
    )
    yield Measure(
        "Unknown", "Tokens with the unknown id.", lambda f: _count_and_share(f.unknown_tokens, f.unknown_rate)
    )
    yield Measure(
        "Byte fallback",
        "Tokens such as <0xE6>, for characters that the vocabulary lacks.",
        lambda f: _count_and_share(f.byte_fallback_tokens, f.byte_fallback_rate),
    )
    yield Measure(
        "Vocabulary used",
        "Distinct tokens that occur.",
        lambda f: _count_and_share(f.vocab_used, f.vocab_share),
    )
    yield Measure(
        "Round-trip failures",
        "Texts that decoding does not give back exactly.",
        lambda f: (
            "–"
            if f.round_trip_failures is None
            else _count_and_share(f.round_trip_failures, f.round_trip_failure_rate or 0)
        ),
    )
    yield Measure(
        "Median / 95% / longest",
        "Tokens in one text.",
        lambda f: " / ".join(f"{f.percentile(share):,}" for share in (50, 95, 100)),
    )
    if max_length is not None:
        yield from _truncation_measures(max_length)
        yield from _answer_measures(max_length) if is_chat else ()
    yield Measure("Counted by", "The tokenizers library, or tokviz's own engine.", lambda f: f.engine)


def _audited(label: str, meaning: str, count: Callable[[Figures, Audit], tuple[int, int]]) -> Measure:
    """Return a table row for a figure of the chat audit, as a count and a share. No audit gives a dash."""

    def show(figures: Figures) -> str:
        if figures.audit is None:
            return "–"
        part, whole = count(figures, figures.audit)
        return _count_and_share(part, part / max(whole, 1))

    return Measure(label, meaning, show)


def _mask_source(figures: Figures) -> str:
    return "–" if not figures.audit else "inferred" if figures.audit.mask_inferred else "from the template"


def _answer_measures(max_length: int) -> Iterator[Measure]:
    yield _audited(
        f"Whole answer lost at {max_length:,}",
        "Rows that keep no trained token when they are truncated on the right.",
        lambda f, a: (a.rows_losing_answer(max_length), f.texts),
    )
    yield _audited(
        f"EOS lost at {max_length:,}",
        "Rows that lose the token that ends their last answer.",
        lambda f, a: (a.rows_losing_eos(max_length), f.texts),
    )


def _truncation_measures(max_length: int) -> Iterator[Measure]:
    limit_note = "The limit includes the special tokens that a model's input would get."
    yield Measure(
        f"Texts cut at {max_length:,}",
        limit_note,
        lambda f: _count_and_share((cut := f.cut(max_length)).texts, cut.text_share),
    )
    yield Measure(
        f"Tokens lost at {max_length:,}",
        limit_note,
        lambda f: _count_and_share((cut := f.cut(max_length)).tokens, cut.token_share),
    )


def describe(figures: Figures) -> str:
    """Return the size of a corpus, such as `12 texts, 80 words, 431 bytes`."""
    sizes = (("text", figures.texts), ("word", figures.words), ("byte", figures.bytes))
    column = f" in the column “{figures.column}”" if figures.column else ""
    return ", ".join(counted(size, noun) for noun, size in sizes) + column


def lines_of(lines: Sequence[Line], corpus: str | None) -> list[Line]:
    """Return the first few of the lines that belong to `corpus`, or to any corpus if it is None."""
    return [line for line in lines if corpus in (None, line.corpus)][:_SHOWN_LINES]


def figures_view(stats: Stats, corpus: str | None, *, max_length: int | None) -> View:
    return View("stats/view", {"figures": _figures(stats.of(corpus), max_length)})


def lines_view(lines: Sequence[Line], *, empty: str) -> View:
    """Return a view of corpus lines. In the app, a click emits "open" with the index of the line."""
    return View("stats/view", {"lines": _lines(lines, empty)})


def notebook_view(stats: Stats) -> View:
    differences = _lines(
        lines_of(stats.differences, None), "Every text has the same number of tokens with each tokenizer."
    )
    payload = {
        "notes": [f"{describe(stats.totals[0])}. {left_out(stats.totals)}", *stats.notices],
        "figures": _figures(stats.totals, DEFAULT_MAX_LENGTH),
        "lines": differences if len(stats.totals) > 1 else None,
    }
    return View("stats/view", payload, "Tokenizers on a corpus")


def _figures(columns: Sequence[Figures], max_length: int | None) -> dict[str, object]:
    return {
        **_names([figures.tokenizer for figures in columns]),
        "rows": [[m.label, m.meaning, list(map(m.show, columns))] for m in measures(max_length, columns)],
    }


def _lines(lines: Sequence[Line], empty: str) -> dict[str, object]:
    return {
        **_names(list(lines[0].tokens) if lines else []),
        "rows": [
            [line.corpus, line.line, line.text[:_SHOWN_CHARS], list(line.tokens.values())] for line in lines
        ],
        "empty": empty,
    }


def _names(names: list[str]) -> dict[str, list[str]]:
    return {"names": names, "labels": short_names(names, 20)}


def stats_csv(stats: Stats, *, max_length: int) -> bytes:
    rows = [row.to_dict(max_length=max_length) for row in stats.rows]
    header = [name for name in rows[0] if name not in ("lengths", "audit")]
    return to_csv(header, ([row[name] for name in header] for row in rows))
