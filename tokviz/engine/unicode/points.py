"""Text as an array of code points, and the alignment of a rewritten text with the original."""

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.text.arrays import AnyInts

CODE_SPACE = 0x110000

Rewrite = tuple[str, NDArray[np.int64] | None]
"""A new text, and the original position of each of its characters. None means 0, 1, 2…"""


def code_points(text: str) -> NDArray[np.uint32]:
    """Return the code points of `text` as a read-only array."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def from_code_points(points: AnyInts) -> str:
    return points.astype("<u4", copy=False).tobytes().decode("utf-32-le", "surrogatepass")


def align(consumed: AnyInts) -> NDArray[np.int64] | None:
    """Return the original position of each new character, or None if the positions are 0, 1, 2…

    `consumed` is the number of original characters that each new character replaces: [1, 0, 2, 1] gives [0,
    0, 1, 3]. The library only counts characters, so reordered marks do not keep their positions.
    """
    if (consumed[:-1] == 1).all() and consumed[-1:].all():
        return None
    index: NDArray[np.int64] = consumed.cumsum(dtype=np.int64)
    index -= np.maximum(consumed, 1)
    return index
