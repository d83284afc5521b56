"""Formats a decode trace, and the diagnosis of a decoded text, as terminal text."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len
from rich.segment import Segment, Segments
from rich.text import Text

from tokviz.analysis.decode.diagnosis import DecodedDiagnosis
from tokviz.engine.decoding.stream import StreamEntry
from tokviz.engine.decoding.trace import DecodeTrace
from tokviz.views.core.marks import visible
from tokviz.views.core.terminal import BOLD, DIM, NEWLINE, cell_text, literal
from tokviz.views.decode.diagnosis import sides
from tokviz.views.decode.stream import stream_verdict
from tokviz.views.decode.view import held_bytes
from tokviz.views.trace.terminal import steps_text

_SHOWN_IDS = 120
_CELL_CHARS = 30
_INDENT = "    "


def decode_trace_text(trace: DecodeTrace, *, width: int, whole: bool = False) -> Segments:
    """Return the steps, a table of the stream, and the decoded text."""
    entries = trace.stream[: None if whole else _SHOWN_IDS]
    segments = list(steps_text(trace.tokenizer, trace.steps, width=width, whole=whole))
    segments += [NEWLINE, Segment("Id by id", BOLD), NEWLINE]
    lines = [_INDENT + line for line in _stream_lines(entries)]
    if hidden := len(trace.ids) - len(entries):
        lines.append(f"{_INDENT}… and {hidden:,} more (--all shows them)")
    error = trace.steps[-1].error
    lines += [
        "",
        *stream_verdict(trace, entries),
        f"Decoding fails: {error}" if error else f"Text: {trace.text}",
    ]
    for number, line in enumerate(lines):
        segments += [Segment(literal(line), None if number else DIM), NEWLINE]
    return Segments(segments)


def _stream_lines(entries: Sequence[StreamEntry]) -> Iterator[str]:
    """Yield a table with a row for each id. A mark such as `[1]` refers to a reason under the table."""
    reasons: dict[str, int] = {}
    rows = [["id", "token", "emitted", "held", "alone", ""]]
    for entry in entries:
        reason = (
            "No token has this id, so it is dropped." if entry.token is None else entry.error or entry.problem
        )
        mark = f"[{reasons.setdefault(reason, len(reasons) + 1)}]" if reason else ""
        texts = (_cell(text) for text in (entry.token or "", entry.emitted))
        rows.append([str(entry.id), *texts, held_bytes(entry), _cell(entry.alone), mark])
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(c + " " * (w - cell_len(c)) for c, w in zip(row, widths, strict=True)).rstrip()
    yield from (f"[{number}] {reason}" for reason, number in reasons.items())


def _cell(text: str) -> str:
    return cell_text(text[:_CELL_CHARS]) + "…" * (len(text) > _CELL_CHARS)


def decoded_diagnosis_text(diagnosis: DecodedDiagnosis) -> Text:
    """Return both texts around their first difference, the verdict, and each explanation."""
    lines = []
    for side in () if diagnosis.matches else sides(diagnosis, chars=100):
        runs = ((visible(run["text"]), "bold red" if run["differs"] else "") for run in side["runs"])
        lines.append(Text.assemble((f"{side['label']:<7}", "dim"), *runs))
    lines += [*[Text()] * bool(lines), Text(diagnosis.summary, "bold")]
    lines += [Text(literal(notice)) for notice in diagnosis.notices]
    for explanation in diagnosis.explanations:
        lines += [Text(), Text(" + ".join(explanation.causes), "bold")]
        for change in explanation.changes:
            lines += [Text(f"  {change.differs}"), Text.assemble(("    there  ", "dim"), change.there)]
    return Text("\n").join(lines)
