"""Text on its way to the model: pieces whose every character knows where it came from.

Components work on plain strings, once for each distinct piece. This module spreads their results over all
the pieces and keeps the source positions, in arrays.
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


class Cuts(NamedTuple):
    """Stretches of several texts: how many each text has, and the bounds of all of them in order."""

    counts: Ints
    starts: Ints
    ends: Ints


@dataclass(frozen=True)
class Pieces:
    #: Piece `p` reads `table[entry[p]]`, so that equal pieces are found without comparing their texts.
    table: Strings
    entry: Ints
    #: For each piece: its input text, its span there, and its id if it is an added token (else -1).
    source: Ints
    start: Ints
    end: Ints
    added: Ints
    #: Character `i` of piece `p` comes from `char_start[base[p] + i]` to `char_end[base[p] + i]`.
    base: Ints
    char_start: Ints
    char_end: Ints
    max_chars: int

    @classmethod
    def of(cls, sources: Sequence[str]) -> "Pieces":
        lengths = ints(map(len, sources))
        zeros = np.zeros_like(lengths)
        positions = ranges(zeros, lengths)
        unique, entry = distinct(sources)
        return cls(
            table=strings(unique),
            entry=entry,
            source=np.arange(len(sources)),
            start=zeros,
            end=lengths,
            added=zeros - 1,
            base=group_starts(lengths),
            char_start=positions,
            char_end=positions + 1,
            max_chars=max_pipeline_chars(len(positions)),
        )

    def __len__(self) -> int:
        return len(self.entry)

    @cached_property
    def texts(self) -> Strings:
        return self.table[self.entry]

    def check_size(self, chars: int) -> None:
        if chars > self.max_chars:
            raise LimitError(
                f"the text grows past {self.max_chars:,} characters, the limit on growth for an input of "
                "this length; look for steps that multiply the text"
            )

    def group(self, chosen: Bools) -> tuple[list[str], list[str], Ints]:
        """The distinct texts of the chosen pieces and of the others, and each piece's place in both."""
        size = len(self.table)
        keys = self.entry + size * ~chosen
        used = np.zeros(2 * size, bool)
        used[keys] = True
        return self.table[used[:size]].tolist(), self.table[used[size:]].tolist(), (used.cumsum() - 1)[keys]

    def cut(self, cutter: Callable[[list[str]], Cuts]) -> "Pieces":
        """Replace each piece that is not an added token by the stretches that `cutter` finds in it."""
        return self.cut_and_label(lambda texts: (cutter(texts), None))

    def cut_and_label(self, cutter: Callable[[list[str]], tuple[Cuts, Ints | None]]) -> "Pieces":
        """As `cut`, where the cutter also says which stretches are added tokens. Empty ones are dropped."""
        unique, kept, place = self.group(self.added < 0)
        (counts, starts, ends), labels = cutter(unique)
        if kept:
            ones = np.ones(len(kept), np.int64)
            counts, starts = np.concatenate([counts, ones]), np.concatenate([starts, ones - 1])
            ends = np.concatenate([ends, ints(map(len, kept))])
        whole = strings(unique + kept).repeat(counts).tolist()
        bounds = zip(whole, starts.tolist(), ends.tolist(), strict=True)
        table, entry = distinct([text[a:b] for text, a, b in bounds])

        parent, cut = group_index(counts[place]), ranges(group_starts(counts)[place], counts[place])
        filled = (ends > starts)[cut]
        parent, cut = parent[filled], cut[filled]
        added = self.added[parent]
        if labels is not None:
            added[added < 0] = labels[cut[added < 0]]
        offset = self.base[parent]
        base = offset + starts[cut]
        return replace(
            self,
            table=strings(table),
            entry=entry[cut],
            source=self.source[parent],
            start=self.char_start[base],
            end=self.char_end[offset + ends[cut] - 1],
            added=added,
            base=base,
        )

    def without_empty(self) -> "Pieces":
        filled = (self.table != "")[self.entry]
        columns = ("entry", "source", "start", "end", "added", "base")
        return replace(self, **{name: getattr(self, name)[filled] for name in columns})

    def rewrite(self, rewriter: Callable[[str], Rewrite], where: Bools | None = None) -> "Pieces":
        """Change the text of each piece that is not an added token."""
        return self.rewrite_all(lambda texts: list(map(rewriter, texts)), where)

    def rewrite_all(
        self, rewriter: Callable[[list[str]], list[Rewrite]], where: Bools | None = None
    ) -> "Pieces":
        unique, kept, place = self.group(self.added < 0 if where is None else where & (self.added < 0))
        return self._spread([*rewriter(unique), *((text, None) for text in kept)], place)

    def transform(self, rewriter: Callable[[str], Rewrite], *, only_changes: bool = False) -> "Pieces":
        """As `rewrite`, with a quirk of `tokenizers` 0.23 for text that was inserted before a piece.

        Such characters cover no source. The library rewrites the whole piece, but then puts the result
        behind them, or panics if it does not fit.
        """
        if not (self.char_start == self.char_end).any():
            return self.rewrite(rewriter)
        results: list[Rewrite] = []
        for number, text in enumerate(self.texts):
            new, index = (text, None) if self.added[number] >= 0 else rewriter(text)
            untouched = self.added[number] >= 0 or (only_changes and new is text and index is None)
            results.append((new, index) if untouched else self._behind_inserted(number, new, index))
        return self._spread(results, np.arange(len(self)))

    def _behind_inserted(self, number: int, new: str, index: Ints | None) -> Rewrite:
        text = self.texts[number]
        chars = slice(self.base[number], self.base[number] + len(text))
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
        new_texts = [text for text, _ in results]
        rewritten = replace(self, table=strings(new_texts), entry=place)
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
        chars = old + self.base.repeat(counts)
        # With no old characters at all, every new one is `nowhere`.
        char_start, char_end = (
            a[chars] if len(a) else chars.copy() for a in (self.char_start, self.char_end)
        )
        if (nowhere := old < 0).any():
            char_start[nowhere] = char_end[nowhere] = self.start.repeat(counts)[nowhere]
        return replace(rewritten, base=group_starts(counts), char_start=char_start, char_end=char_end)
