"""Views of a comparison of two chats, and of the user's ids and labels beside a chat's."""

import functools
from collections.abc import Callable, Sequence

from tokviz.analysis.chat.differences import ChatComparison
from tokviz.analysis.chat.labels import LabelComparison
from tokviz.analysis.chat.result import IGNORED, Chat
from tokviz.errors import counted
from tokviz.views.chat.aligned.rows import Row, folded, split_into_rows
from tokviz.views.chat.view import finding_record, mark_findings, origin_record
from tokviz.views.core.paging import chosen_pages
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record, encoding_records, id_records

_PAGE_ROWS = 24
_ROW_TOKENS = 24
_ROW_CHARS = 400

#: Returns the records of one side's tokens from a start to an end.
Side = Callable[[int, int], list[Record]]


class ComparisonViews:
    """Builds the pages of two chats side by side. `names` head the two sides."""

    def __init__(self, comparison: ChatComparison, names: Sequence[str] = ()) -> None:
        self.comparison, self._chats = comparison, (comparison.first, comparison.second)
        self._names = names or [f"{c.tokenizer.name} with {c.template.name}" for c in self._chats]

    @functools.cached_property
    def _text_rows(self) -> list[Row]:
        text = self.comparison.first.text
        rows = split_into_rows(self.comparison.text_blocks, lambda at: text[at] == "\n", _ROW_CHARS)
        return folded(rows, lambda row: row.same)

    @functools.cached_property
    def _token_rows(self) -> list[Row]:
        rows = split_into_rows(self.comparison.token_blocks, _line_ends(self._chats[0]), _ROW_TOKENS)
        return folded(rows, lambda row: row.same)

    def view(self, *, form: object = None, page: object = 0, live: bool = True) -> View:
        """Return one page of the texts or of the tokens. Unless `live`, return the first page of both."""
        form = form if form in ("text", "tokens") else "tokens" if self.comparison.same_text else "text"
        rows = self._text_rows if form == "text" else self._token_rows
        paging = _paging(rows, page)
        number, sides = paging["page"], [_tokens_of(self._chats[0], traced=True), _tokens_of(self._chats[1])]
        payload = {
            "verdict": _verdict(self.comparison),
            "good": self.comparison.same,
            "sides": [_side(name, chat) for name, chat in zip(self._names, self._chats, strict=True)],
            "form": form,
            "text": list(map(self._text_row, _page(self._text_rows, number)))
            if form == "text" or not live
            else [],
            "tokens": [_token_row(row, sides) for row in _page(self._token_rows, number)]
            if form == "tokens" or not live
            else [],
            "hasText": True,
            "findings": [],
            **paging,
        }
        return View("chat/aligned/view", payload, "Two chats side by side")

    def _text_row(self, row: Row) -> Record:
        cells = [
            [{"text": chat.text[slice(*getattr(b, side))], "differs": not b.same} for b in row.blocks]
            for chat, side in zip(self._chats, ("first", "second"), strict=True)
        ]
        return {"cells": cells, "same": row.same, "skipped": row.skipped}


class LabelViews:
    """Builds the pages of the user's ids and labels beside ours."""

    def __init__(self, comparison: LabelComparison) -> None:
        self.comparison = comparison
        self._marked = {
            at for f in comparison.findings for span in getattr(f, "tokens", ()) for at in range(*span)
        }
        rows = split_into_rows(comparison.blocks, _line_ends(comparison.chat), _ROW_TOKENS)
        self._rows = folded(rows, self._is_plain)

    def _is_plain(self, row: Row) -> bool:
        return row.same and self._marked.isdisjoint(range(row.blocks[0].second[0], row.blocks[-1].second[1]))

    def view(self, *, page: object = 0) -> View:
        given, paging = self.comparison, _paging(self._rows, page)
        rows = _page(self._rows, paging["page"])
        sides = [_tokens_of(given.chat, traced=True), self._yours]
        trained = None if given.labels is None else sum(label != IGNORED for label in given.labels)
        payload = {
            "verdict": self._verdict(),
            "good": given.same,
            "sides": [
                _side("Ours", given.chat),
                {"name": "Yours", "summary": _summary(len(given.input_ids), trained), "inferred": False},
            ],
            "form": "tokens",
            "text": [],
            "tokens": [_token_row(row, sides) | {"same": self._is_plain(row)} for row in rows],
            "hasText": False,
            "findings": [
                finding_record(each, self._page_of(getattr(each, "tokens", ()))) for each in given.findings
            ],
            **paging,
        }
        return View("chat/aligned/view", payload, "Your ids and labels beside ours")

    def _verdict(self) -> str:
        given = self.comparison
        what = "ids" if given.labels is None else "ids and labels"
        if given.same:
            return f"Your {what} equal ours."
        if given.labels is not None and given.input_ids == given.chat.ids:
            return "Your ids equal ours, but your labels differ."
        return f"Your {what} differ from ours."

    def _page_of(self, ranges: Sequence[Sequence[int]]) -> int:
        first = ranges[0][0] if ranges else 0
        return (
            next((i for i, row in enumerate(self._rows) if first < row.blocks[-1].second[1]), 0) // _PAGE_ROWS
        )

    def _yours(self, start: int, end: int) -> list[Record]:
        given = self.comparison
        records = id_records(given.chat.tokenizer, given.input_ids[start:end], first=start)
        mark_findings(records, given.findings)
        labels = [None] * len(records) if given.labels is None else given.labels[start:end]
        return [
            record | {"trained": None if label is None else label != IGNORED}
            for record, label in zip(records, labels, strict=True)
        ]


def comparison_view(comparison: ChatComparison) -> View:
    return ComparisonViews(comparison).view(live=False)


def labels_view(comparison: LabelComparison) -> View:
    return LabelViews(comparison).view()


def _verdict(comparison: ChatComparison) -> str:
    if not comparison.same_text:
        return f"The texts differ in {counted(sum(not b.same for b in comparison.text_blocks), 'place')}."
    if not comparison.same_ids:
        return "The texts are equal, but the ids differ."
    return "The texts, the ids and the labels are equal." if comparison.same else "Only the labels differ."


def _side(name: str, chat: Chat) -> Record:
    summary = _summary(len(chat.ids), sum(chat.assistant_mask)) + " (inferred)" * chat.mask_inferred
    return {"name": name, "summary": summary, "inferred": chat.mask_inferred}


def _summary(tokens: int, trained: int | None) -> str:
    return counted(tokens, "token") + ("" if trained is None else f", {trained:,} trained on")


def _line_ends(chat: Chat) -> Callable[[int], bool]:
    offsets = chat.encoding.offsets
    return lambda token: chat.text.endswith("\n", *offsets[token])


def _paging(rows: list[Row], page: object) -> dict[str, int]:
    pages = max(1, -(-len(rows) // _PAGE_ROWS))
    return {"page": chosen_pages(pages, page, 1)[0], "pages": pages}


def _page(rows: list[Row], page: int) -> list[Row]:
    return rows[page * _PAGE_ROWS : (page + 1) * _PAGE_ROWS]


def _tokens_of(chat: Chat, *, traced: bool = False) -> Side:
    """Return a function that gives the token records for a range of a chat's tokens.

    With `traced`, each record also says which template line or message produced the token. Only one side
    needs that, because the page shows only one of the two templates.
    """

    def records(start: int, end: int) -> list[Record]:
        found = encoding_records(chat.tokenizer, chat.encoding, range(start, end))
        for record in found:
            del record["start"], record["end"]  # the two sides have different texts
            record["trained"] = bool(chat.assistant_mask[record["index"]])
            if traced:
                record["origin"] = origin_record(chat.origins(record["index"]))
        return found

    return records


def _token_row(row: Row, sides: Sequence[Side]) -> Record:
    cells = [
        [token | {"differs": not b.same} for b in row.blocks for token in records(*getattr(b, side))]
        for records, side in zip(sides, ("first", "second"), strict=True)
    ]
    return {"cells": cells, "same": row.same, "skipped": row.skipped}
