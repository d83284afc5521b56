"""The view of an encoding's tokens, without the steps of a trace."""

from collections.abc import Sequence

import numpy as np

from tokviz.analysis.duplicate_special_tokens import duplicate_notice
from tokviz.engine.encoding import Encoding
from tokviz.engine.text.arrays import Bools, Ints
from tokviz.engine.text.token_columns import TokenColumns
from tokviz.engine.tokenizer import Tokenizer
from tokviz.views.core.paging import NOTEBOOK_PAGES, PART_TOKENS, Axis, Part, chosen_pages, split_into_parts
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record, encoding_records, id_records
from tokviz.views.encode.gaps import covered, find_gaps, with_gaps


def tokens_view(
    tokenizer: Tokenizer, tokens: Encoding | Sequence[int], *, page: object = 0, pages: int = 1
) -> View:
    """Return a view of `pages` parts of an encoding, or of a list of ids, from `page` on.

    In the app, `page` comes from the view's state. The script emits "select".
    """
    if isinstance(tokens, Encoding):
        pager = TokenPager(tokens)
        payload = {**pager.overview(), "parts": list(map(pager.tokens, pager.chosen(page, pages)))}
    else:
        payload = _ids_payload(tokenizer, tokens, page, pages)
    return View("encode/tokens", payload, f"Tokens of {tokenizer.name}" if tokenizer.name else "Tokens")


def notebook_view(encoding: Encoding) -> View:
    return tokens_view(encoding.tokenizer, encoding, pages=NOTEBOOK_PAGES)


class TokenPager:
    """Divides an encoding's tokens into pages by their position in the text.

    `model_tokens` are the tokens before truncation.
    """

    def __init__(self, encoding: Encoding, model_tokens: TokenColumns | None = None) -> None:
        self.encoding, self.axis = encoding, Axis.of(encoding.sources)
        model_tokens = encoding.columns if model_tokens is None else model_tokens
        self._kept_spans = self.spans(encoding.columns)
        self._model_spans = self._kept_spans if model_tokens is encoding.columns else self.spans(model_tokens)
        starts = self._model_spans[0]
        self.parts = split_into_parts(len(self.axis.text), starts, starts[_starts_word(model_tokens)])

    def spans(self, columns: TokenColumns) -> tuple[Ints, Ints]:
        """Return the starts and the ends of the tokens on the `Axis`, which is all source texts joined."""
        place = self.axis.place
        return place(columns.source, columns.source_start), place(columns.source, columns.source_end)

    def chosen(self, page: object, pages: int) -> list[Part]:
        return [self.parts[number] for number in chosen_pages(len(self.parts), page, pages)]

    def overview(self) -> Record:
        """Return the counts and notes about the whole text."""
        columns, tokenizer = self.encoding.columns, self.encoding.tokenizer
        words = int(np.count_nonzero(_starts_word(columns)))
        figures = [
            _figure(len(columns), "token"),
            _figure(words, "word"),
            _unknowns(tokenizer, columns.id, columns.source >= 0),
        ]
        notes = [duplicate_notice(self.encoding), self._why_one_word()]
        return {"figures": figures, "notes": list(filter(None, notes)), "pages": len(self.parts)}

    def tokens(self, part: Part) -> Record:
        """Return the tokens of one part, with the text that has no token inserted among them."""
        records, more = self.records(self.encoding.columns, part)
        kept = covered(part, *self._kept_spans)
        gaps = [] if kept.all() else list(find_gaps(self.axis, part, kept, covered(part, *self._model_spans)))
        label = f"Characters {part.start:,}–{part.end:,} of {len(self.axis.text):,}"
        return {"page": part.page, "label": label, "tokens": with_gaps(records, gaps), "more": more}

    def records(self, columns: TokenColumns, part: Part) -> tuple[list[Record], int]:
        """Return the records of a step's tokens in one part, and the number of tokens left out.

        Tokens are left out only if a step made the text many times longer.
        """
        indices = part.token_indices(
            (self._kept_spans if columns is self.encoding.columns else self.spans(columns))[0]
        )
        shown = indices[np.cumsum(columns.attention[indices]) <= 3 * PART_TOKENS]
        tokenizer, sources = self.encoding.tokenizer, self.encoding.sources
        records = encoding_records(tokenizer, columns, shown, sources=sources, bases=self.axis.bases)
        return records, len(indices) - len(shown)

    def _why_one_word(self) -> str | None:
        """Return a note if a text with spaces reached the model as a single word."""
        columns, sources = self.encoding.columns, self.encoding.sources
        if columns.word.max(initial=-1) != 0 or len(sources[0][:1000].split(maxsplit=1)) < 2:
            return None
        if np.count_nonzero(columns.word == 0) < 2 or self.encoding.overflow_count:
            return None
        splits = self.encoding.tokenizer.parts.pre_tokenizers
        cause = "the pre-tokenizer does not split this text" if splits else "the file has no pre-tokenizer"
        return f"Every word id is 0: {cause}, so the model sees one long word. Colours mark tokens instead."


def _starts_word(columns: TokenColumns) -> Bools:
    """Return a mask of the tokens that are the first of their word."""
    word, source = columns.word, columns.source
    starts: Bools = word >= 0
    starts[1:] &= (word[1:] != word[:-1]) | (source[1:] != source[:-1])
    return starts


def _figure(value: int, noun: str) -> Record:
    return {"value": value, "label": noun if value == 1 else f"{noun}s"}


def _unknowns(tokenizer: Tokenizer, ids: Ints, counted: Bools | bool = True) -> Record:
    count = 0 if tokenizer.unk_id is None else int(np.count_nonzero((ids == tokenizer.unk_id) & counted))
    return {"value": count, "label": "unknown", "tone": "bad" if count else ""}


def _ids_payload(tokenizer: Tokenizer, ids: Sequence[int], page: object, pages: int) -> Record:
    total = max(1, -(-len(ids) // PART_TOKENS))
    parts = []
    for number in chosen_pages(total, page, pages):
        first, last = number * PART_TOKENS, min((number + 1) * PART_TOKENS, len(ids))
        records = id_records(tokenizer, ids[first:last], first=first)
        parts.append(
            {"page": number, "label": f"Tokens {first + 1:,}–{last:,} of {len(ids):,}", "tokens": records}
        )
    figures = [_figure(len(ids), "token"), _unknowns(tokenizer, np.asarray(ids))]
    return {"figures": figures, "notes": [], "pages": total, "parts": parts}
