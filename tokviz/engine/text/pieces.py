"""The text before the model: a list of pieces in which every character knows its source position.

Components work on plain strings, and see each distinct piece only once. This module copies their results to
all equal pieces, and keeps the source positions in arrays.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tokviz.engine.text.arrays import (
    Bools,
    Ints,
    Strings,
    counting,
    distinct,
    group_index,
    group_starts,
    ints,
    ranges,
    strings,
)
from tokviz.engine.unicode import Rewrite
from tokviz.errors import LimitError, TokvizError
from tokviz.limits import max_pipeline_chars


class Splits(NamedTuple):
    """The spans that were found in several texts, stored flat.

    If the first text has the spans (0, 1) and (2, 3) and the second has none, `counts` is [2, 0], `starts` is
    [0, 2] and `ends` is [1, 3].
    """

    counts: Ints
    starts: Ints
    ends: Ints


@dataclass(frozen=True)
class Pieces:
    """All the pieces of an input, as parallel arrays with one item for each piece."""

    #: The text of piece `p` is `unique_texts[text_index[p]]`, so equal pieces need no comparing.
    unique_texts: Strings
    text_index: Ints
    #: For each piece: its input text, its span there, and its id if it is an added token (else -1).
    source: Ints
    start: Ints
    end: Ints
    added: Ints
    #: Character `i` of piece `p` has its source span at index `char_offset[p] + i` of the next two arrays.
    char_offset: Ints
    char_start: Ints
    char_end: Ints
    max_chars: int

    @classmethod
    def of(cls, sources: Sequence[str]) -> "Pieces":
        """Return one piece for each source text."""
        lengths = ints(map(len, sources))
        zeros = np.zeros_like(lengths)
        if len(sources) == 1:
            numbers = counting(len(sources[0]) + 1)
            positions, ends = numbers[:-1], numbers[1:]
        else:
            positions = ranges(zeros, lengths)
            ends = positions + 1
        unique, text_index = distinct(sources)
        return cls(
            unique_texts=strings(unique),
            text_index=text_index,
            source=np.arange(len(sources)),
            start=zeros,
            end=lengths,
            added=zeros - 1,
            char_offset=group_starts(lengths),
            char_start=positions,
            char_end=ends,
            max_chars=max_pipeline_chars(len(positions)),
        )

    def __len__(self) -> int:
        return len(self.text_index)

    @cached_property
    def texts(self) -> Strings:
        return self.unique_texts[self.text_index]

    @cached_property
    def has_inserted(self) -> bool:
        """Whether some character has no source, because a step inserted it before a piece."""
        return bool((self.char_start == self.char_end).any())

    def check_size(self, chars: int) -> None:
        """Raise LimitError if a step would make the text longer than its limit."""
        if chars > self.max_chars:
            raise LimitError(
                f"the text grows past {self.max_chars:,} characters, the limit on growth for an input of "
                "this length; look for steps that multiply the text"
            )

    def group(self, chosen: Bools) -> tuple[list[str], list[str], Ints]:
        """Return the distinct texts of the chosen pieces, those of the rest, and an index for each piece.

        The index is the position of the piece's text in the two lists joined. For the pieces `a [CLS] b a`,
        with all but `[CLS]` chosen, the result is `["a", "b"]`, `["[CLS]"]` and `[0, 2, 1, 0]`.
        """
        size = len(self.unique_texts)
        keys = self.text_index + size * ~chosen
        used = np.zeros(2 * size, bool)
        used[keys] = True
        return (
            self.unique_texts[used[:size]].tolist(),
            self.unique_texts[used[size:]].tolist(),
            (used.cumsum() - 1)[keys],
        )

    def split(self, splitter: Callable[[list[str]], Splits]) -> "Pieces":
        """Replace each piece by the spans that `splitter` finds in it. Added tokens stay whole."""
        return self.split_and_label(lambda texts: (splitter(texts), None))

    def split_and_label(self, splitter: Callable[[list[str]], tuple[Splits, Ints | None]]) -> "Pieces":
        """Split as `split` does. The splitter also returns each span's id if it is an added token, or -1.

        Empty spans are dropped.
        """
        unique, kept, place = self.group(self.added < 0)
        (counts, starts, ends), labels = splitter(unique)
        if kept:
            ones = np.ones(len(kept), np.int64)
            counts, starts = np.concatenate([counts, ones]), np.concatenate([starts, ones - 1])
            ends = np.concatenate([ends, ints(map(len, kept))])
        whole = strings(unique + kept).repeat(counts).tolist()
        bounds = zip(whole, starts.tolist(), ends.tolist(), strict=True)
        unique_texts, text_index = distinct([text[a:b] for text, a, b in bounds])

        parent, span = group_index(counts[place]), ranges(group_starts(counts)[place], counts[place])
        filled = (ends > starts)[span]
        parent, span = parent[filled], span[filled]
        added = self.added[parent]
        if labels is not None:
            added[added < 0] = labels[span[added < 0]]
        offset = self.char_offset[parent]
        char_offset = offset + starts[span]
        return replace(
            self,
            unique_texts=strings(unique_texts),
            text_index=text_index[span],
            source=self.source[parent],
            start=self.char_start[char_offset],
            end=self.char_end[offset + ends[span] - 1],
            added=added,
            char_offset=char_offset,
        )

    def unsplit(self) -> "Pieces":
        """Return what `split` returns if it leaves each piece whole. No piece may be empty."""
        last = self.char_offset + ints(map(len, self.texts)) - 1
        return replace(self, start=self.char_start[self.char_offset], end=self.char_end[last])

    def without_empty(self) -> "Pieces":
        filled = (self.unique_texts != "")[self.text_index]
        columns = ("text_index", "source", "start", "end", "added", "char_offset")
        return replace(self, **{name: getattr(self, name)[filled] for name in columns})

    def rewrite(self, rewriter: Callable[[str], Rewrite], where: Bools | None = None) -> "Pieces":
        """Change the text of each piece, or of the pieces marked in `where`, except for added tokens."""
        return self.rewrite_all(lambda texts: list(map(rewriter, texts)), where)

    def rewrite_all(
        self, rewriter: Callable[[list[str]], list[Rewrite]], where: Bools | None = None
    ) -> "Pieces":
        """Change the texts as `rewrite` does, with one call for all the distinct texts."""
        unique, kept, place = self.group(self.added < 0 if where is None else where & (self.added < 0))
        return self._spread([*rewriter(unique), *((text, None) for text in kept)], place)

    def transform(self, rewriter: Callable[[str], Rewrite], *, only_changes: bool = False) -> "Pieces":
        """Change the texts as `rewrite` does, but copy how tokenizers 0.23 treats inserted characters.

        Characters that a step inserted before a piece have no source. tokenizers 0.23 rewrites the whole
        piece, but then puts the result after those characters, or panics if the result does not fit. The
        dialect calls this `rewrites_after_inserted_text`.
        """
        if not self.has_inserted:
            return self.rewrite(rewriter)
        results: list[Rewrite] = []
        for number, text in enumerate(self.texts):
            new, index = (text, None) if self.added[number] >= 0 else rewriter(text)
            untouched = self.added[number] >= 0 or (only_changes and new is text and index is None)
            results.append((new, index) if untouched else self._after_inserted(number, new, index))
        return self._spread(results, np.arange(len(self)))

    def _after_inserted(self, number: int, new: str, index: Ints | None) -> Rewrite:
        text = self.texts[number]
        chars = slice(self.char_offset[number], self.char_offset[number] + len(text))
        inserted = int((self.char_start[chars] == self.char_end[chars]).sum())
        if not inserted:
            return new, index
        if self.start[number] == self.end[number]:
            return new + text, np.full(len(new + text), -1)
        shifted = (np.arange(len(new)) if index is None else index) + inserted
        if len(new) and shifted[-1] >= len(text):
            raise TokvizError(
                "the library fails here, because an earlier step inserted text before the first character; "
                "use a Prepend normalizer with some text for that"
            )
        return text[:inserted] + new, np.concatenate([np.arange(inserted), shifted])

    def _spread(self, results: list[Rewrite], place: Ints) -> "Pieces":
        """Give piece `p` the text of `results[place[p]]`, and look up each new character's source position.

        If `"aé"` at source positions `[4, 5]` is rewritten to `("aÃ©", [0, 1, 1])`, its positions become `[4,
        5, 5]`.
        """
        new_texts = [text for text, _ in results]
        rewritten = replace(self, unique_texts=strings(new_texts), text_index=place)
        indexes = [index for _, index in results if index is not None]
        if not indexes:
            return rewritten
        lengths = ints(map(len, new_texts))
        counts, begins = lengths[place], group_starts(lengths)
        self.check_size(int(counts.sum()))
        flat = np.concatenate(indexes)
        if len(indexes) < len(results):
            moved, is_moved = flat, np.array([index is not None for _, index in results])
            flat = ranges(np.zeros_like(lengths), lengths)
            flat[is_moved.repeat(lengths)] = moved
        old = flat if len(results) == len(place) == 1 else flat[ranges(begins[place], counts)]
        chars = old + self.char_offset.repeat(counts)
        # With no old characters at all, every new one is `nowhere`.
        char_start, char_end = (
            a[chars] if len(a) else chars.copy() for a in (self.char_start, self.char_end)
        )
        if (nowhere := old < 0).any():
            char_start[nowhere] = char_end[nowhere] = self.start.repeat(counts)[nowhere]
        return replace(rewritten, char_offset=group_starts(counts), char_start=char_start, char_end=char_end)
