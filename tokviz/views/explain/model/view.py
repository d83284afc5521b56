"""The view of `tok.explain(...)`. A long word is drawn in parts, which end between its tokens."""

from bisect import bisect_right
from functools import cached_property
from operator import itemgetter

from tokviz.engine.explain import (
    Explanation,
)
from tokviz.views.core.paging import NOTEBOOK_PAGES, chosen_pages
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record
from tokviz.views.explain.model.base import SHOWN_CHARS, presenter

# A word that is at most this much wider than one part is still drawn as one part.
_EXTRA_WIDTH = 8
_SHOWN_TOKENS = 64


def explanation_view(explanation: Explanation, *, page: object = 0, pages: int = 1) -> View:
    """Return a view of `pages` parts from `page` on. In the app, `page` comes from the view's state."""
    return ExplanationViews(explanation).view(page=page, pages=pages)


def notebook_view(explanation: Explanation) -> View:
    return explanation_view(explanation, pages=4 * NOTEBOOK_PAGES)


class ExplanationViews:
    """Builds the view of one explanation, a page at a time. It divides the word into pages only once."""

    def __init__(self, explanation: Explanation) -> None:
        self.explanation, self._tokenizer = explanation, explanation.tokenizer
        self._presenter = presenter(explanation)

    def view(self, *, page: object = 0, pages: int = 1) -> View:
        return View("explain/model/view", self.payload(page=page, pages=pages), "How a word was split")

    def payload(self, *, page: object = 0, pages: int = 1) -> Record:
        explanation = self.explanation
        total = len(self._breaks) - 1
        return {
            "model": self._presenter.model,
            "byteLevel": self._tokenizer.byte_level,
            "summary": explanation.summary,
            "notes": explanation.notes,
            "pages": max(total, 1),
            "parts": [self._part(number) for number in chosen_pages(max(total, 1), page, pages)],
        }

    def page_at(self, position: int) -> int:
        """Return the number of the part that contains the character at `position` in the word."""
        unit = bisect_right(self._presenter.starts, position) - 1
        return max(0, min(bisect_right(self._breaks, unit), len(self._breaks) - 1) - 1)

    @cached_property
    def _breaks(self) -> list[int]:
        """The index of each page's first unit, and then the number of units.

        A page ends before a space if that is possible.
        """
        bounds, room = self._presenter.cumulative_widths(), self._presenter.part_width
        spelling, word, last = self._tokenizer.spelling, self.explanation.word, len(bounds) - 1
        spaces = {" ", spelling.space_marker, "Ġ" if spelling.byte_level else " "}
        room += _EXTRA_WIDTH * (bounds[-1] <= room + _EXTRA_WIDTH)
        breaks = [0]
        while (first := breaks[-1]) < last:
            stop = max(first + 1, bisect_right(bounds, bounds[first] + room) - 1)
            if stop < last:
                stop = next(
                    (n for n in range(stop, first, -1) if word[self._presenter.starts[n]] in spaces), stop
                )
            breaks.append(stop)
        return breaks

    def _part(self, page: int) -> Record:
        explanation = self.explanation
        first, stop = self._breaks[page : page + 2] if len(self._breaks) > 1 else (0, 0)
        start = self._presenter.starts[first] if first else 0
        end = self._presenter.starts[stop] if stop < len(self._presenter.starts) else len(explanation.word)
        record = {
            "page": page,
            "start": start,
            "label": f"Characters {start:,}–{end:,} of {len(explanation.word):,}",
        }
        record |= self._text(start, end) | self._tokens(start, end)
        return record | self._presenter.part(range(first, stop), range(start, end))

    def _text(self, start: int, end: int) -> Record:
        word, end = self.explanation.word, min(end, start + SHOWN_CHARS)
        before, after = "…" * (start > 0), "…" * (end < len(word))
        reading = self._tokenizer.spelling.read(word[start:end]).data.decode(errors="ignore")
        return {"word": before + word[start:end] + after, "reading": before + reading + after}

    def _tokens(self, start: int, end: int) -> Record:
        """Return the records of the tokens that overlap the characters from `start` to `end`."""
        explanation = self.explanation
        first = bisect_right(explanation.spans, start, key=itemgetter(1))
        stop = bisect_right(explanation.spans, end - 1, key=itemgetter(0))
        if len(self._breaks) <= 2:
            first, stop = 0, len(explanation.ids)
        ids = explanation.ids[first:stop]
        records = [self._presenter.token(id_, index) for index, id_ in enumerate(ids[:_SHOWN_TOKENS], first)]
        return {"tokens": records, "more": len(ids) - len(records)}
