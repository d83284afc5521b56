"""The view of a parity check."""

from tokviz.analysis.diff import Case
from tokviz.analysis.parity import Disagreement, Parity, ParityRow
from tokviz.errors import counted
from tokviz.views.core.view import View
from tokviz.views.diff.view import side_records
from tokviz.views.elements.token_chip import Record

METHOD = (
    "tokviz runs each reading on its own engine. It asks the real transformers for the pipeline that it "
    "builds, and its tests hold the other runtimes equal to the versions named."
)
_SHOWN_CHARS = 120


def parity_view(parity: Parity) -> View:
    rows = [_row(parity, row) for row in parity.rows]
    return View("parity/view", {"summary": parity.summary, "rows": rows, "method": METHOD}, "Parity")


def row_name(parity: Parity, row: ParityRow) -> str:
    """Return the text that distinguishes rows of the same runtime: the source, the environment, or ""."""
    has_sources = len({each.source for each in parity.rows}) > 1
    return ", ".join(filter(None, [row.source if has_sources else None, row.env]))


def agreement(parity: Parity, row: ParityRow) -> str:
    if row is parity.rows[0]:
        return "the reference"
    if row.same is None:
        return "not compared"
    found = (
        "; a search found another text that differs" if not row.same and row.agreeing == parity.total else ""
    )
    return f"same ids on {row.agreeing:,} of {counted(parity.total, 'text')}{found}"


def short_text(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARS else f"{text[:_SHOWN_CHARS]}… ({len(text):,} characters)"


def _row(parity: Parity, row: ParityRow) -> Record:
    state = {True: "same", False: "differs", None: "failed"}[row.same]
    return {
        "label": row.label,
        "name": row_name(parity, row),
        "state": "reference" if row is parity.rows[0] else state,
        "agreement": agreement(parity, row),
        "error": row.error,
        "examples": [_example(each) for each in row.disagreements],
    }


def _example(found: Disagreement) -> Record:
    sides = [(tok.dialect.label, tok) for tok in (found.first, found.other)]
    return {
        "text": short_text(found.text),
        "causes": list(found.causes),
        "reason": found.reason,
        "sides": side_records(sides, Case(found.text), "ids"),
    }
