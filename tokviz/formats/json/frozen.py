"""Read-only JSON values, which tokenizers can share safely."""

from typing import Any, NoReturn

# These tables have up to a million entries. Only the table is frozen, because each entry would cost time.
_FROZEN_SHALLOWLY = ("vocab", "merges")


def _refuse(*args: object, **kwargs: object) -> NoReturn:
    raise TypeError("A tokenizer's JSON is read-only. Use tok.edit(path, value), or change a deep copy.")


class FrozenDict(dict[str, Any]):
    """A dict that cannot be changed. A copy of it is an ordinary dict."""

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


class FrozenList(list[Any]):
    """A list that cannot be changed. A copy of it is an ordinary list."""

    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def freeze(value: Any, *, shallow: bool = False) -> Any:
    """Return a read-only copy of a JSON value. Parts that are already read-only are shared, not copied."""
    if isinstance(value, FrozenDict | FrozenList):
        return value
    if isinstance(value, list):
        return FrozenList(value if shallow else map(freeze, value))
    if isinstance(value, dict):
        members = ((key, freeze(item, shallow=key in _FROZEN_SHALLOWLY)) for key, item in value.items())
        return FrozenDict(value if shallow else members)
    return value
