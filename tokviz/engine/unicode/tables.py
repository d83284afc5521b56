"""Reads the stored Unicode tables on first use. scripts/derive_unicode_tables.py writes them."""

import functools
import json
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.text.arrays import Bools
from tokviz.engine.unicode.points import CODE_SPACE

#: A set of Unicode tables, named after the program that it was derived from.
Tables = Literal["tokenizers-0.23", "tokenizers-1.0", "llama.cpp-9222"]


@functools.cache
def stored(name: str, unicode: Tables) -> Any:
    return json.loads((Path(__file__).parent / "data" / unicode / f"{name}.json").read_bytes())


def edges(runs: str) -> NDArray[np.int64]:
    """Return the code points at which the ranges of a stored set start and stop.

    A set is stored as the distances between those code points: "48 10" gives [48, 58], the digits.
    """
    return np.array(runs.split(), np.int64).cumsum()


def membership(runs: str) -> Bools:
    """Return one flag for each code point, which is true for members of a stored set."""
    lengths = np.diff(edges(runs), prepend=0, append=CODE_SPACE)
    return (np.arange(len(lengths)) % 2).astype(np.bool_).repeat(lengths)
