"""Marks, measures and aligns whole columns of terminal text, fast enough for every token of a vocabulary."""

from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache
from itertools import repeat

import numpy as np
from numpy.typing import NDArray
from rich.cells import cell_len, get_character_cell_size

from tokviz.analysis.vocabulary.packed_strings import PackedStrings
from tokviz.engine.text.arrays import AnyInts, Ints, ints
from tokviz.engine.unicode.points import CODE_SPACE, from_code_points
from tokviz.views.core.marks import visible, visible_bytes

#: A longer cell is printed whole, but the column is not widened for it.
_WIDEST = 24
#: The zero-width joiner and the emoji selector change the width of their neighbours.
_JOINERS = (0x200D, 0xFE0F)
#: A large vocabulary has more characters than rich's own cache holds.
_character_width = cache(get_character_cell_size)


def aligned(columns: Sequence[Sequence[str]], right: Container[int] = ()) -> Iterator[str]:
    """Return a line for each row, with the cells padded. The columns in `right` are right-aligned."""
    padded = [_padded(cells, str.rjust if n in right else str.ljust) for n, cells in enumerate(columns)]
    return map(str.rstrip, map("  ".join, zip(*padded, strict=True)))


def _padded(cells: Sequence[str], justify: Callable[[str, int], str]) -> Iterator[str]:
    if "".join(cells).replace("…", ".").isascii():  # then each character takes one column
        return map(justify, cells, repeat(min(max(map(len, cells)), _WIDEST)))
    sizes = terminal_widths(cells)
    return map(justify, cells, (min(sizes.max(), _WIDEST) - sizes + ints(map(len, cells))).tolist())


def terminal_widths(cells: Sequence[str]) -> Ints:
    """Return how many terminal columns each cell takes. The cells must have no control characters."""
    packed = PackedStrings(list(cells))
    places = np.flatnonzero(packed.points > ord("~"))
    points, owners = packed.points[places], packed.starts.searchsorted(places, "right") - 1
    extra = np.bincount(owners, _map_points(_character_width, points) - 1, len(cells))
    sizes: Ints = packed.lengths + extra.astype(np.int64)
    for index in set(owners[np.isin(points, _JOINERS)].tolist()):
        sizes[index] = cell_len(cells[index])
    return sizes


def visible_all(texts: list[str]) -> list[str]:
    """Return each text as `visible_bytes` shows it. A `surrogateescape` surrogate stands for its byte."""
    packed, space = PackedStrings(texts), visible(" ")
    needs_mark = _map_points(lambda char: char != " " and visible(char) != char, packed.points)
    cells = [text.replace(" ", space) for text in texts]
    for index in np.flatnonzero(packed.reduce(np.maximum, needs_mark)).tolist():
        cells[index] = visible_bytes(texts[index].encode(errors="surrogateescape"))
    return cells


def _map_points(function: Callable[[str], int], points: AnyInts) -> NDArray[np.int8]:
    """Return `function(character)` for each code point. It is called once for each distinct character."""
    table = np.zeros(CODE_SPACE, np.int8)
    table[points] = 1
    used = np.flatnonzero(table)
    table[used] = list(map(function, from_code_points(used)))
    return table[points]
