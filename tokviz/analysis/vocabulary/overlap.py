"""Compares two vocabularies by the meaning of their tokens, to tell whether B can reuse A's embeddings."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from tokviz.analysis.vocabulary.characters import SCRIPTS
from tokviz.analysis.vocabulary.matching import partners
from tokviz.analysis.vocabulary.table import Row, Table
from tokviz.display import Displayable
from tokviz.engine.text.arrays import Bools, Ints
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError, counted, quote
from tokviz.formats.sources.resolve import Source
from tokviz.runtimes.load import as_tokenizer

Verdict = Literal["identical", "extended", "reduced", "shifted", "reordered", "partial", "disjoint"]
GROUPS = {"same_id": "Same id", "moved": "Another id", "only_a": "Only in A", "only_b": "Only in B"}


@dataclass(frozen=True)
class ScriptOverlap:
    """The numbers of shared and unshared tokens in one script."""

    script: str
    shared: int
    only_a: int
    only_b: int


@dataclass(frozen=True, eq=False)
class VocabularyComparison(Displayable):
    """How many tokens two vocabularies share, and under which ids. `shared` is `same_id + moved`."""

    size_a: int
    size_b: int
    shared: int
    same_id: int
    moved: int
    only_a: int
    only_b: int
    #: B's id minus A's, if that is one number for all ordinary shared tokens from A's id `shift_from` on.
    shift: int | None
    shift_from: int | None
    #: How many special or added tokens do not follow the shift.
    shift_exceptions: int
    by_script: tuple[ScriptOverlap, ...] = field(repr=False)
    tables: tuple[Table, Table] = field(repr=False)
    #: For each row of A, its row in B or -1.
    partners: Ints = field(repr=False)

    @property
    def same(self) -> bool:
        """Whether both have the same tokens under the same ids."""
        return not (self.moved or self.only_a or self.only_b)

    @property
    def verdict(self) -> Verdict:
        if self.same:
            return "identical"
        if not self.shared:
            return "disjoint"
        if self.shift is not None:
            return "shifted"
        if not self.moved and not (self.only_a and self.only_b):
            return "extended" if self.only_b else "reduced"
        return "partial" if self.only_b else "reordered"

    @property
    def headline(self) -> str:
        """The answer to "can B reuse A's embeddings?" in a few words."""
        share = self.shared / max(self.size_b, 1)
        most = share >= 0.9
        return {
            "identical": "Yes, as they are",
            "extended": f"Yes, with {counted(self.only_b, 'new row')}",
            "reduced": "Yes, as they are",
            "shifted": f"{'Yes' if most else 'In part'}, after shifting the ids by {self.shift or 0:+,}",
            "reordered": "Yes, after reordering the rows",
            "partial": f"{'Mostly' if most else 'Only in part'}: {_percent(share)} of B's tokens are in A",
            "disjoint": "No",
        }[self.verdict]

    @property
    def message(self) -> str:
        """The reason for the verdict, and what to do with the embeddings."""
        if self.same:
            return f"Both have the same {counted(self.shared, 'token')} under the same ids."
        if not self.shared:
            return "The two have no token in common."
        new = f"B has {counted(self.only_b, 'token')} that A lacks, whose rows must be trained."
        unused = f"A has {counted(self.only_a, 'token')} that B does not use."
        parts = [self._about_shared(), new if self.only_b else "", unused if self.only_a else ""]
        return " ".join(filter(None, parts))

    def _about_shared(self) -> str:
        if not self.moved:
            return f"Every shared token ({self.shared:,}) has the same id in both."
        if self.shift is None:
            which = f"{self.moved:,} under another id" if self.same_id else "none under the same id"
            return f"They share {counted(self.shared, 'token')}, {which}: copy the rows by the id map."
        start = f"From A's id {self.shift_from:,} on, a" if self.shift_from else "A"
        but = f", except for {counted(self.shift_exceptions, 'special or added token')}"
        return (
            f"{start} shared token's id in B is its id in A {'plus' if self.shift > 0 else 'minus'} "
            f"{abs(self.shift):,}{but if self.shift_exceptions else ''}."
        )

    @cached_property
    def id_map(self) -> dict[int, int]:
        """A map from A's id to B's id, for every shared token."""
        (a, b), rows = self.tables, np.flatnonzero(self.partners >= 0)
        return dict(zip(a.ids[rows].tolist(), b.ids[self.partners[rows]].tolist(), strict=True))

    def places(self, group: str) -> tuple[Ints, Ints]:
        """Return the row indexes in A's and B's tables of a group such as "moved". -1 means no token."""
        if group not in (*GROUPS, "shared"):
            raise TokvizError(f"{quote(group)} is not a group. Choose from shared, {', '.join(GROUPS)}.")
        (a, b), shared = self.tables, self.partners >= 0
        if group == "only_b":
            rows = np.flatnonzero(~_taken(self.partners, len(b)))
            return np.full(len(rows), -1), rows
        rows = np.flatnonzero(~shared if group == "only_a" else shared)
        if group in ("same_id", "moved"):
            rows = rows[(a.ids[rows] == b.ids[self.partners[rows]]) == (group == "same_id")]
        return rows, self.partners[rows]

    def pairs(self, group: str, *, limit: int | None = None) -> Iterator[tuple[Row | None, Row | None]]:
        """Return (row in A, row in B) for the group "shared", "same_id", "moved", "only_a" or "only_b"."""
        in_a, in_b = (
            [None] * len(rows[:limit]) if (rows < 0).any() else table.rows(rows[:limit])
            for table, rows in zip(self.tables, self.places(group), strict=True)
        )
        return zip(in_a, in_b, strict=True)

    def summary(self) -> dict[str, object]:
        """Return everything except the id map, as plain values for JSON."""
        names = ("verdict", "same", "headline", "message", "size_a", "size_b", "shared", *GROUPS)
        names += ("shift", "shift_from", "shift_exceptions")
        return {name: getattr(self, name) for name in names} | {
            "by_script": list(map(asdict, self.by_script))
        }


def compare_vocabularies(a: Tokenizer | Source, b: Tokenizer | Source) -> VocabularyComparison:
    """Compare two vocabularies by meaning: `Ġthe`, `▁the` and WordPiece's `the` are the same token."""
    first, second = (Table(as_tokenizer(side)) for side in (a, b))
    return compare_tables(first, second)


def compare_tables(a: Table, b: Table) -> VocabularyComparison:
    found = partners(a, b)
    rows_a = np.flatnonzero(found >= 0)
    rows_b = found[rows_a]
    moves = b.ids[rows_b] - a.ids[rows_a]
    ordinary = ~((a.is_special | a.is_added)[rows_a] | (b.is_special | b.is_added)[rows_b])
    shared, moved = len(moves), int(np.count_nonzero(moves))
    counts = (len(a), len(b), shared, shared - moved, moved, len(a) - shared, len(b) - shared)
    shift = _constant_shift(a.ids[rows_a], moves, ordinary)
    return VocabularyComparison(*counts, *shift, _by_script(a, b, found), (a, b), found)


def _constant_shift(ids: Ints, moves: Ints, ordinary: Bools) -> tuple[int | None, int | None, int]:
    """Return (shift, first shifted id, number of exceptions) if later ids all move by the same amount.

    This happens when tokens are inserted or removed at one position. Special tokens often keep their ids, so
    only `ordinary` tokens decide. Ids [0, 1, 2, 3] with moves [0, 0, 5, 5] -> (5, 2, 0).
    """
    moved = np.flatnonzero(ordinary & (moves != 0))
    if len(moved) < 2:
        return None, None, 0
    first, shift = moved[0], int(moves[moved[0]])
    if (moves[first:][ordinary[first:]] != shift).any():
        return None, None, 0
    start = int(ids[first]) if ordinary[:first].any() else 0
    return shift, start, int(np.count_nonzero(moves != np.where(ids >= start, shift, 0)))


def _taken(found: Ints, size: int) -> Bools:
    """Return a flag for each of B's `size` tokens, which is true if A has a matching token in `found`."""
    taken = np.zeros(size, bool)
    taken[found[found >= 0]] = True
    return taken


def _by_script(a: Table, b: Table, found: Ints) -> tuple[ScriptOverlap, ...]:
    groups = (a.scripts[found >= 0], a.scripts[found < 0], b.scripts[~_taken(found, len(b))])
    counts = np.array([np.bincount(group, minlength=len(SCRIPTS)) for group in groups]).T
    order = np.argsort(-counts.sum(axis=1), kind="stable").tolist()
    return tuple(ScriptOverlap(SCRIPTS[n], *counts[n].tolist()) for n in order if counts[n].any())


def _percent(share: float) -> str:
    """Format a share as a percentage that is never rounded to 0% or 100%."""
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.0%}"
