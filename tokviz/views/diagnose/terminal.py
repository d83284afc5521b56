"""Formats a diagnosis as terminal text."""

from collections.abc import Iterable, Iterator

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from tokviz.analysis.diagnose import Diagnosis, Hypothesis, Opinion
from tokviz.views.core.marks import visible
from tokviz.views.core.terminal import literal
from tokviz.views.diagnose.view import DiagnosisViews
from tokviz.views.elements.token_chip import Record

_COLUMNS_BEFORE = 4
_MOST_COLUMNS = 60
_WIDEST_TOKEN = 24
_LABELS = ("here   ", "       ", "there  ", "       ", "       ")


def diagnosis_text(diagnosis: Diagnosis | None, opinions: Iterable[Opinion], *, width: int) -> Text:
    """Return the diagnosis of the user's ids, if there is one, followed by each second opinion."""
    blocks = [list(diagnosis_lines(diagnosis, width=width))] if diagnosis else []
    for opinion in opinions:
        lines = [Text(literal(opinion.summary), "bold green" if opinion.confirmed else "bold")]
        lines += [Text(literal(opinion.message))] if opinion.message else []
        if opinion.diagnosis and not opinion.confirmed:
            lines += diagnosis_lines(opinion.diagnosis, width=width)
        blocks.append(lines)
    return Text("\n\n").join(Text("\n").join(lines) for lines in blocks)


def diagnosis_lines(diagnosis: Diagnosis, *, width: int) -> Iterator[Text]:
    """Yield the first difference, the aligned ids, the verdict and each explanation."""
    views = DiagnosisViews(diagnosis)
    if place := views.place():
        before, at, after = (visible(place[key]) for key in ("before", "at", "after"))
        yield Text.assemble(f"{place['label']}: {before}", (f"[{at}]", "bold red"), after)
        yield Text()
        yield from _aligned(views, width)
        yield Text()
    yield Text(diagnosis.summary, "bold")
    for explanation in diagnosis.explanations:
        yield from _explanation(explanation, is_tie=len(diagnosis.explanations) > 1)
    for sentence in diagnosis.clues.sentences if diagnosis.clues else ():
        yield Text(f"  {literal(sentence)}")


def _aligned(views: DiagnosisViews, width: int) -> Iterator[Text]:
    """Yield the aligned tokens and ids around the first difference, as many as fit in `width`."""
    first = int(views.alignment.differences[0])
    start = max(first - _COLUMNS_BEFORE, 0)
    lines, shown = [Text(label + "… " * (start > 0), "") for label in _LABELS], start
    for column in views.columns(start, start + _MOST_COLUMNS):
        cells = [*_cells(column["ours"]), *_cells(column["theirs"])]
        size = max(map(cell_len, cells))
        if shown > first and lines[0].cell_len + size > width - 3:
            break
        for line, cell in zip(lines, [*cells, "" if column["same"] else "^" * size], strict=True):
            line.append(set_cell_size(cell, size) + " ", "" if column["same"] else "bold red")
        shown += 1
    for number, line in enumerate(lines):
        line.append("…" * (shown < len(views.alignment) and number < 4))
        line.rstrip()
        yield line if number < 4 else Text(line.plain.replace("…", " "), "bold red")


def _cells(token: Record | None) -> tuple[str, str]:
    if token is None:
        return "-", ""
    times = f"×{token['count']:,}" if "count" in token else ""
    return visible(token["stored"][:_WIDEST_TOKEN]) + times, str(token["id"])


def _explanation(explanation: Hypothesis, *, is_tie: bool) -> Iterator[Text]:
    tags = ", ".join(["tie"] * is_tie + ["broad: fits other faults too"] * explanation.broad)
    yield Text()
    yield Text.assemble((" + ".join(explanation.causes), "bold"), (f" ({tags})" if tags else "", "dim"))
    for change in explanation.changes:
        yield Text(f"  {literal(change.differs)}")
        for label, value in (("involves", change.field), ("here", change.here), ("there", change.there)):
            yield Text.assemble((f"    {label:<9}", "dim"), literal(value))
