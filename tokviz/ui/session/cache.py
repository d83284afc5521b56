"""A bounded cache of the values computed from each file. All visitors share it.

Pages use it through `Entry.tokenizer` and `Entry.derived`. The cache identifies a file only by its content,
so it cannot tell one visitor what another has opened, or under which name.
"""

import threading
import weakref
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from tokviz import limits
from tokviz.formats.sources.bundle import Bundle

T = TypeVar("T")

_ITEMS_OF_ONE_PAGE = 8  # a page needs up to this many values at once, so they are never evicted for size


ANONYMOUS = "The file"  # the name of every shared bundle

_bundles: weakref.WeakValueDictionary[str, Bundle] = weakref.WeakValueDictionary()
_bundles_lock = threading.Lock()


def share(bundle: Bundle) -> Bundle:
    """Return the single copy of this bundle that all visitors share. The copy has a neutral name."""
    shared = Bundle(ANONYMOUS, bundle.files, reading=bundle.reading)
    digest = bundle.digest  # hashing takes time, so it is done once, and outside the lock
    vars(shared)["digest"] = digest
    with _bundles_lock:
        return _bundles.setdefault(digest, shared)


@dataclass
class _Item:
    size: int
    lock: threading.Lock = field(default_factory=threading.Lock)
    built: bool = False
    value: Any = None


class Cache:
    """A thread-safe cache of values computed from tokenizer files, with a limit on their total size.

    When it is full, it drops all values of the least recently used file. Each file also has a limit on its
    number of values.
    """

    def __init__(self, max_bytes: int, *, max_items_per_file: int = 48) -> None:
        self._max_bytes = max_bytes
        self._max_items = max_items_per_file
        self._files: OrderedDict[str, OrderedDict[Hashable, _Item]] = OrderedDict()
        self._lock = threading.Lock()
        self.size = 0

    def get(self, digest: str, key: Hashable, build: Callable[[], T], *, size: int) -> T:
        """Return the value under `key` for the file `digest`, and call `build` if it is not cached.

        `size` estimates its bytes. If several threads ask at once, one builds the value and the others wait.
        """
        item = self._reserve(digest, key, size)
        with item.lock:
            if not item.built:
                item.value = build()
                item.built = True
        return cast(T, item.value)

    def find(self, digest: str, key: Hashable) -> Any:
        """Return the value under `key` for the file `digest`, or None if it is not cached."""
        with self._lock:
            item = self._files.get(digest, OrderedDict()).get(key)
            return item and item.value

    def keep_latest(self, files: int) -> None:
        """Drop the values of all files but this many, starting with the least recently used."""
        with self._lock:
            while len(self._files) > files:
                self._drop_oldest_file()

    def _reserve(self, digest: str, key: Hashable, size: int) -> _Item:
        with self._lock:
            items = self._files.setdefault(digest, OrderedDict())
            self._files.move_to_end(digest)
            if key not in items:
                items[key] = _Item(size)
                self.size += size
            items.move_to_end(key)
            self._evict(items)
            return items[key]

    def _evict(self, in_use: OrderedDict[Hashable, _Item]) -> None:
        while len(in_use) > self._max_items:
            self.size -= in_use.popitem(last=False)[1].size
        while self.size > self._max_bytes and len(self._files) > 1:
            self._drop_oldest_file()
        while self.size > self._max_bytes and len(in_use) > _ITEMS_OF_ONE_PAGE:
            self.size -= in_use.popitem(last=False)[1].size

    def _drop_oldest_file(self) -> None:
        _, items = self._files.popitem(last=False)
        self.size -= sum(item.size for item in items.values())


CACHE = Cache(limits.MAX_CACHE_BYTES)
