"""The view of a diagnosis: the verdict, both lists of ids aligned, and a card for each explanation."""

import json
from dataclasses import asdict

import numpy as np

from tokviz.analysis.diagnose import Diagnosis, Hypothesis
from tokviz.analysis.diagnose.align_ids import align
from tokviz.analysis.duplicate_special_tokens import duplicate_notice
from tokviz.engine.text.arrays import ints
from tokviz.views.core.paging import NOTEBOOK_PAGES, Axis, chosen_pages
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record, token_record

PART_COLUMNS = 150
_CONTEXT_CHARS = 45
NO_SEPARATION = "No short text that tokviz tried tells these apart."


def plain_field(field: str) -> str:
    """Return the JSON path to show for a change, or "" if it has a list index.

    The change's sentences already name a step that is in a list.
    """
    return "" if "[" in field else field


class DiagnosisViews:
    """Builds the view of one diagnosis, a page at a time. It aligns our ids with the given ids only once.

    When the visitor opens an explanation, the view's script sends the event "replay" with its index.
    """

    def __init__(self, diagnosis: Diagnosis, *, theirs: str = "given") -> None:
        self.diagnosis, self._label = diagnosis, theirs
        self.alignment = align(diagnosis.encoding.columns.id, ints(diagnosis.ids))
        self._axis = Axis.of(diagnosis.encoding.sources)
        self._differences = self.alignment.differences
        self.pages = max(1, -(-len(self.alignment) // PART_COLUMNS))
        self.first_page = int(self._differences[0]) // PART_COLUMNS if len(self._differences) else 0

    @property
    def clues(self) -> list[str]:
        """The clues, if there is no explanation to show in their place."""
        diagnosis = self.diagnosis
        return diagnosis.clues.sentences if diagnosis.clues and not diagnosis.explanations else []

    def view(
        self, *, page: object = None, pages: int = 1, opened: int | None = None, failure: str = ""
    ) -> View:
        """Return the view with `pages` pages of the aligned ids, from `page` or the first difference on.

        `failure` says why a golden case fails although its ids match.
        """
        diagnosis = self.diagnosis
        numbers = chosen_pages(self.pages, self.first_page if page is None else page, pages)
        payload = {
            "matches": diagnosis.matches,
            "failed": bool(failure or diagnosis.field_differences),
            "summary": f"This golden case fails. {failure}" if failure else diagnosis.summary,
            "theirs": self._label,
            "sizes": [len(diagnosis.encoding), len(diagnosis.ids)],
            "differences": len(self._differences),
            "place": self.place(),
            "explanations": list(map(_explanation, diagnosis.explanations)),
            "separation": self._separation(),
            "textChanges": list(map(asdict, diagnosis.text_changes)),
            "opened": opened,
            "clues": self.clues,
            "notes": [
                *(each.message for each in diagnosis.field_differences),
                *diagnosis.notes,
                *filter(None, [duplicate_notice(diagnosis.encoding)]),
            ],
            "pages": self.pages,
            "parts": [self._part(number) for number in numbers],
        }
        return View("diagnose/view", payload, "Why the ids differ")

    def _separation(self) -> Record:
        text = self.diagnosis.separating_text
        if text is None:
            return {"text": None, "literal": NO_SEPARATION, "ids": []}
        return {"text": text, "literal": json.dumps(text), "ids": self.diagnosis.predicted_ids}

    def place(self) -> Record | None:
        """Return the position of the first difference and the text around it, or None if the ids match."""
        if (first := self.diagnosis.first_difference) is None:
            return None
        sources, (start, end) = self.diagnosis.encoding.sources, first.span
        source, text = sources[first.sequence] if sources else "", self._axis.text
        line, column = source.count("\n", 0, start) + 1, start - source.rfind("\n", 0, start)
        where = f"line {line:,}, column {column:,}" + (f" of text {first.sequence + 1}" * (len(sources) > 1))
        base = int(self._axis.bases[first.sequence])
        start, end = base + start, base + min(end, start + _CONTEXT_CHARS)
        return {
            "label": f"First difference at index {first.index:,} ({where})",
            "before": "…" * (start > _CONTEXT_CHARS) + text[max(start - _CONTEXT_CHARS, 0) : start],
            "at": text[start:end],
            "after": text[end : end + _CONTEXT_CHARS] + "…" * (end + _CONTEXT_CHARS < len(text)),
            "span": [start, end],
        }

    def columns(self, start: int, stop: int) -> list[Record]:
        """Return columns of the alignment. `ours` and `theirs` are token records, or None for a gap."""
        a = self.alignment
        rows = zip(*(row[start:stop].tolist() for row in (a.ours, a.theirs, a.same, a.counts)), strict=True)
        return [
            {"ours": self._ours(ours, count), "theirs": self._theirs(theirs, count), "same": same}
            for ours, theirs, same, count in rows
        ]

    def _part(self, page: int) -> Record:
        start, stop = page * PART_COLUMNS, (page + 1) * PART_COLUMNS
        later = self._differences[np.searchsorted(self._differences, stop) :]
        return {
            "page": page,
            "label": f"Part {page + 1:,} of {self.pages:,}",
            "columns": self.columns(start, stop),
            "next": int(later[0]) // PART_COLUMNS if len(later) else None,
        }

    def _ours(self, index: int, count: int) -> Record | None:
        if index < 0:
            return None
        columns = self.diagnosis.encoding.columns
        record = self._record(int(columns.id[index]), index, count)
        if (source := int(columns.source[index])) >= 0:
            base = int(self._axis.bases[source])
            record.update(
                start=base + int(columns.source_start[index]), end=base + int(columns.source_end[index])
            )
            if "bytes" in record:
                record["chars"] = self._axis.text[record["start"] : record["end"]][:_CONTEXT_CHARS]
        return record

    def _theirs(self, index: int, count: int) -> Record | None:
        return None if index < 0 else self._record(self.diagnosis.ids[index], index, count)

    def _record(self, id: int, index: int, count: int) -> Record:
        tokenizer = self.diagnosis.tokenizer
        record = token_record(tokenizer, id, index=index, count=count if count > 1 else None)
        added = tokenizer.added.by_id.get(id)
        if id == tokenizer.unk_id and added and added.special and "unk" not in added.content.lower():
            record["kind"] = "special"  # CLIP's unknown token is also its EOS.
        elif "kind" not in record and tokenizer.spelling.read(record["stored"]).continues:
            record["text"] = record["stored"]  # There are no word brackets here, so keep the "##".
        return record


def _explanation(explanation: Hypothesis) -> Record:
    return {
        "changes": [asdict(change) | {"field": plain_field(change.field)} for change in explanation.changes],
        "proven": explanation.proven,
        "evidence": explanation.evidence,
        "replays": explanation.replay is not None,
    }


def notebook_view(diagnosis: Diagnosis) -> View:
    return DiagnosisViews(diagnosis).view(pages=NOTEBOOK_PAGES)
