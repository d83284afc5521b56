"""Keeps the result for the latest text, because the next result is built from it."""

from collections.abc import Callable
from typing import Generic, TypeVar

from tokviz.formats.encode_input import EncodeInput

T = TypeVar("T")


class Latest(Generic[T]):
    """One visitor's latest result. The page and the live route share it, so a text is computed only once.

    `build` gets an earlier result or None, and the new input. Any earlier result works, so no lock is needed.
    """

    def __init__(self, build: Callable[[T | None, EncodeInput], T]) -> None:
        self._build = build
        self._kept: tuple[EncodeInput, T] | None = None

    def of(self, given: EncodeInput) -> T:
        """Return the result for this input."""
        kept = self._kept
        if kept is None or kept[0] != given:
            self._kept = kept = (given, self._build(kept[1] if kept else None, given))
        return kept[1]
