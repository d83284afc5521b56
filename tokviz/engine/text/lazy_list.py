"""The base class of sequences that build an item only when it is read."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import TypeVar, overload

T = TypeVar("T")
_SHOWN = 8


class LazyList(Sequence[T]):
    """A sequence that slices, compares and prints like a list. A subclass defines `__len__` and `_item`."""

    @abstractmethod
    def _item(self, index: int) -> T:
        """Return the item at an index, which may be negative. Raise IndexError if there is none."""

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        if isinstance(index, slice):
            return list(map(self._item, range(len(self))[index]))
        return self._item(index)

    def __iter__(self) -> Iterator[T]:
        return map(self._item, range(len(self)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"[{', '.join(map(repr, self[:_SHOWN]))}{', …' if len(self) > _SHOWN else ''}]"
