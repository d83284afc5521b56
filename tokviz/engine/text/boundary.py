"""Safe boundaries: places in a text where an edit on one side cannot change the result on the other side.

A place is safe only if every component says so. Its `carry` method gets the characters around the place, and
returns the characters that it makes of them, or None. With `Lowercase` and then `Whitespace`, `"The| Cat"`
becomes `"the| cat"` and then `CUT`.
"""

from collections.abc import Callable
from dataclasses import dataclass

from tokviz.engine.unicode import Rewrite


@dataclass(frozen=True)
class Boundary:
    """A place inside one piece, and the characters that are certain to be before and after it.

    They stay the same however the text outside them is changed.
    """

    before: str
    after: str

    @property
    def text(self) -> str:
        return self.before + self.after

    @property
    def pair(self) -> str:
        """The two characters that meet at the boundary."""
        return self.before[-1] + self.after[0]

    def trimmed(self, start: int, end: int) -> "Boundary | None":
        """Return the boundary with only `text[start:end]` around it, or None if a side has nothing left."""
        place = len(self.before)
        return around(self.before[start:], self.after[: max(end - place, 0)])

    def stripped(self, chars: str) -> "Boundary | None":
        """Return the boundary without `chars` at its outer ends, or None if a side has nothing left."""
        return around(self.before.lstrip(chars), self.after.rstrip(chars))

    def mapped(self, rewriter: Callable[[str], Rewrite]) -> "Boundary | None":
        """Return the boundary after a step that rewrites each character on its own."""
        return around(rewriter(self.before)[0], rewriter(self.after)[0])


#: A boundary between two pieces. Pre-tokenizers and models work on each piece alone, so it stays safe.
CUT = Boundary("", "")


def around(before: str, after: str) -> Boundary | None:
    """Return the boundary between two texts, or None if one of them is empty."""
    return Boundary(before, after) if before and after else None
