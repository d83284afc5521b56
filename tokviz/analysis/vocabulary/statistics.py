"""Counts a vocabulary's tokens by script, kind and length, and shows where they are in the range of ids."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tokviz.analysis.vocabulary.characters import SCRIPTS
from tokviz.analysis.vocabulary.table import KINDS, Table
from tokviz.engine.text.arrays import Bools, Ints

#: Tokens of this length and more are counted together.
LONG = 20
UNUSED = "Unused ids"
_BINS = 64


@dataclass(frozen=True)
class Lane:
    """One row of the id chart: how many tokens of one group lie in each range of ids.

    `script` or `only` is the search filter that selects the group.
    """

    name: str
    counts: tuple[int, ...]
    script: str | None = None
    only: str | None = None


@dataclass(frozen=True)
class VocabularyStatistics:
    """The data for the charts of a vocabulary."""

    size: int
    #: The number of tokens in each script, the most common first.
    scripts: dict[str, int]
    kinds: dict[str, int]
    lengths: dict[int, int]
    #: The first and last id of each range of unused ids.
    gaps: tuple[tuple[int, int], ...]
    #: Bin `n` of each lane counts the ids in [edges[n], edges[n + 1]).
    edges: tuple[int, ...]
    lanes: tuple[Lane, ...]


def vocabulary_statistics(table: Table) -> VocabularyStatistics:
    ids = table.ids[np.diff(table.ids, prepend=-1) > 0]
    end = int(ids[-1]) + 1 if len(ids) else 1
    edges = np.append(np.arange(0, end, -(-end // _BINS)), end)
    before = np.append(-1, ids)[:-1]
    wide = ids - before > 1
    gaps = tuple(zip((before[wide] + 1).tolist(), (ids[wide] - 1).tolist(), strict=True))
    scripts = _tally(table.scripts, SCRIPTS)
    lanes = _lanes(table, edges)
    if gaps:
        lanes.append(Lane(UNUSED, tuple((np.diff(edges) - np.diff(ids.searchsorted(edges))).tolist())))
    lengths = np.bincount(np.minimum(table.texts.lengths, LONG)).tolist()
    by_length = {length: count for length, count in enumerate(lengths) if count}
    kinds = _tally(table.kinds, list(KINDS))
    return VocabularyStatistics(
        len(table), scripts, kinds, by_length, gaps, tuple(edges.tolist()), tuple(lanes)
    )


def _tally(codes: Ints, names: Sequence[str]) -> dict[str, int]:
    """Count each name, the most common first: codes [1, 1, 0] and names "ab" -> {"b": 2, "a": 1}."""
    counts = np.bincount(codes).tolist()
    return {names[n]: counts[n] for n in sorted(range(len(counts)), key=lambda n: -counts[n]) if counts[n]}


def _lanes(table: Table, edges: Ints) -> list[Lane]:
    def histogram(chosen: Bools) -> tuple[int, ...]:
        return tuple(np.diff(table.ids[chosen].searchsorted(edges)).tolist())

    lanes = [
        Lane("Special, added", histogram(table.is_special | table.is_added), only="special"),
        Lane("Single bytes", histogram(table.single_bytes), only="bytes"),
    ]
    lanes += [Lane(SCRIPTS[n], histogram(table.scripts == n), script=SCRIPTS[n]) for n in table.main_scripts]
    lanes.append(Lane("Other scripts", histogram(table.in_other_scripts), only="other-scripts"))
    return [lane for lane in lanes if any(lane.counts)]
