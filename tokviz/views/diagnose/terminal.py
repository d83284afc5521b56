"""Formats a diagnosis as terminal text."""

import json
from collections.abc import Iterable, Iterator

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from tokviz.analysis.diagnose import Diagnosis, Hypothesis, Opinion
from tokviz.views.core.marks import visible
from tokviz.views.core.terminal import literal
from tokviz.views.diagnose.view import NO_SEPARATION, DiagnosisViews, plain_field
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
        lines += [Text(literal(f"{each.field}: {each.message}"), "bold") for each in opinion.differences]
        lines += [Text(opinion.scope, "dim")] if opinion.scope else []
        if opinion.diagnosis and not opinion.confirmed:
            lines += diagnosis_lines(opinion.diagnosis, width=width)
        blocks.append(lines)
    return Text("\n\n").join(Text("\n").join(lines) for lines in blocks)


def diagnosis_lines(diagnosis: Diagnosis, *, width: int) -> Iterator[Text]:
    """Yield the first difference, the aligned ids, the verdict, the best explanation and its ties."""
    views = DiagnosisViews(diagnosis)
    if diagnosis.text_changes:
        yield Text("The two lists of ids represent different texts:", "bold")
        yield from (Text(f"  {literal(change.sentence)}") for change in diagnosis.text_changes)
        yield Text()
    if place := views.place():
        before, at, after = (visible(place[key]) for key in ("before", "at", "after"))
        yield Text.assemble(f"{place['label']}: {before}", (f"[{at}]", "bold red"), after)
        yield Text()
        yield from _aligned(views, width)
        yield Text()
    yield Text(literal(diagnosis.summary), "bold")
    for sentence in (*(each.message for each in diagnosis.field_differences), *diagnosis.notes, *views.clues):
        yield Text(f"  {literal(sentence)}")
    for explanation in diagnosis.explanations[:1]:
        yield from _explanation(explanation)
    if len(diagnosis.explanations) > 1:
        yield from _ties(diagnosis)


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


def _explanation(explanation: Hypothesis) -> Iterator[Text]:
    yield Text()
    yield Text.assemble((explanation.name, "bold"), ("" if explanation.proven else " (not proven)", "dim"))
    for change in explanation.changes:
        yield Text(f"  {literal(change.differs)}")
        rows = {"involves": plain_field(change.field), "here": change.here, "there": change.there}
        yield from (
            Text.assemble((f"    {label:<9}", "dim"), literal(value))
            for label, value in rows.items()
            if value
        )
    if explanation.evidence:
        yield Text(f"  {explanation.evidence}")


def _ties(diagnosis: Diagnosis) -> Iterator[Text]:
    yield Text()
    for tie in diagnosis.explanations[1:]:
        yield Text.assemble(
            "Or ", (tie.name, "bold"), ": ", literal(" ".join(c.differs for c in tie.changes))
        )
    if diagnosis.separating_text is None:
        yield Text(NO_SEPARATION)
        return
    yield Text.assemble(
        "To tell them apart, encode ", (json.dumps(diagnosis.separating_text), "bold"), " there:"
    )
    width = max(len(each.name) for each in diagnosis.explanations)
    for explanation, ids in zip(diagnosis.explanations, diagnosis.predicted_ids, strict=True):
        yield Text(f"  {explanation.name:<{width}}  gives {' '.join(map(str, ids))}")
    yield Text("Then repeat this command with --separating-ids IDS.", "dim")
