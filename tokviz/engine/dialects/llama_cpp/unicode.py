"""llama.cpp's Unicode tables. scripts/derive_llama_cpp_tables.py writes them."""

import functools
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.text.arrays import Bools
from tokviz.engine.unicode import Tables, char_class, code_points
from tokviz.engine.unicode.points import CODE_SPACE, from_code_points
from tokviz.engine.unicode.tables import stored

_TABLES: Tables = "llama.cpp-9222"
#: The result for each code point.
CharMap = NDArray[np.uint32]


def members(name: str) -> Bools:
    """Return one flag for each code point, which is true for members of a class such as "letter"."""
    return char_class(name, _TABLES).table


def in_ranges(ranges: Iterable[tuple[int, int]]) -> Bools:
    """Return one flag for each code point, which is true inside the ranges. A range includes its end."""
    table = np.zeros(CODE_SPACE, bool)
    for first, last in ranges:
        table[first : last + 1] = True
    return table


@functools.cache
def char_map(name: str) -> CharMap:
    """Return the mapping "lowercase" or "nfd". In llama.cpp, both give one character for each character."""
    table = np.arange(CODE_SPACE, dtype=np.uint32)
    for first, length, result, step in stored("mappings", _TABLES)[name]:
        table[first : first + length] = result + step * np.arange(length)
    return table


def mapped(text: str, table: CharMap) -> str:
    return from_code_points(table.take(code_points(text)))
