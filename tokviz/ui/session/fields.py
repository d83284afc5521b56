"""Converts the fields of a dataclass to plain values, and back."""

import functools
from collections.abc import Collection, Mapping
from typing import Any, get_type_hints

from pydantic import TypeAdapter


@functools.cache
def _adapters(kind: type, skip: Collection[str]) -> dict[str, TypeAdapter[Any]]:
    return {name: TypeAdapter(hint) for name, hint in get_type_hints(kind).items() if name not in skip}


def dump_fields(record: object, *, skip: tuple[str, ...]) -> dict[str, Any]:
    """Return a copy of each field that is not in `skip`, made of dictionaries, lists and scalars."""
    kind: type = type(record)
    adapters = _adapters(kind, skip)
    return {name: adapter.dump_python(getattr(record, name)) for name, adapter in adapters.items()}


def read_fields(kind: type, values: Mapping[str, Any], *, skip: tuple[str, ...]) -> dict[str, Any]:
    """Return the typed value of each field that `values` has. Raises ValueError if a value is invalid."""
    adapters = _adapters(kind, skip)
    return {
        name: adapter.validate_python(values[name]) for name, adapter in adapters.items() if name in values
    }
