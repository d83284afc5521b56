"""Text as an array of code points, and the library's way of aligning a rewritten text with the old one."""

import numpy as np
from numpy.typing import NDArray

from tokviz.engine.text.arrays import AnyInts

CODE_SPACE = 0x110000

Rewrite = tuple[str, NDArray[np.int64] | None]
"""A new text, and for each of its characters a position in the old one: None stands for 0, 1, 2…"""


def code_points(text: str) -> NDArray[np.uint32]:
    """The text as a read-only array."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def from_code_points(points: AnyInts) -> str:
    return points.astype("<u4", copy=False).tobytes().decode("utf-32-le", "surrogatepass")


def align(consumed: AnyInts) -> NDArray[np.int64] | None:
    """Old positions from how many old characters each new one consumes: [1, 0, 2, 1] gives [0, 0, 1, 3].

    The library only counts, so marks that trade places do not take their positions with them.
    """
    if (consumed[:-1] == 1).all() and consumed[-1:].all():
        return None
    index: NDArray[np.int64] = consumed.cumsum(dtype=np.int64)
    index -= np.maximum(consumed, 1)
    return index
