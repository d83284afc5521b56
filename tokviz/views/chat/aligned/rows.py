"""Splits an alignment into rows that are short enough to read side by side."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from tokviz.analysis.chat.differences import Block

#: A run of equal rows is folded if it is longer than this.
_LONGEST_UNFOLDED = 5


@dataclass(frozen=True)
class Row:
    blocks: tuple[Block, ...]
    #: The number of equal rows that are left out before this one.
    skipped: int = 0

    @property
    def same(self) -> bool:
        return all(block.same for block in self.blocks)


def split_into_rows(blocks: Iterable[Block], ends_line: Callable[[int], bool], width: int) -> list[Row]:
    """Return rows that end with a line that both sides share, or after about `width` items.

    `ends_line` takes an index of the first side.
    """
    rows, size = [], 0
    current: list[Block] = []
    for block in blocks:
        for piece in _pieces(block, ends_line, width):
            current.append(piece)
            size += max(piece.first[1] - piece.first[0], piece.second[1] - piece.second[0])
            if size >= width or (piece.same and ends_line(piece.first[1] - 1)):
                rows.append(Row(tuple(current)))
                current, size = [], 0
    return [*rows, Row(tuple(current))] if current else rows


def _pieces(block: Block, ends_line: Callable[[int], bool], width: int) -> Iterator[Block]:
    (a, a_end), (b, b_end) = block.first, block.second
    while a < a_end or b < b_end:
        ends = (at + 1 - a for at in range(a, min(a + width, a_end)) if ends_line(at))
        size = next(ends, width) if block.same else width
        yield Block(block.same, (a, a := min(a + size, a_end)), (b, b := min(b + size, b_end)))


def folded(rows: list[Row], is_plain: Callable[[Row], bool]) -> list[Row]:
    """Return the rows with the middle of each long run of `is_plain` rows replaced by one folded row."""
    kept: list[Row] = []
    for plain, group in itertools.groupby(rows, is_plain):
        run = list(group)
        if plain and len(run) > _LONGEST_UNFOLDED and len(run) < len(rows):
            run = [*run[:2], Row(run[-2].blocks, len(run) - 4), run[-1]]
        kept += run
    return kept
