"""Page records: what a visitor has entered or chosen on one page, as plain data."""

import contextlib
import json
from collections.abc import Mapping
from typing import Any, ClassVar, Self, TypeVar, cast

from pydantic import BaseModel, ValidationError

from tokviz.errors import TokvizError

#: Marks a field that share links neither contain nor set: `file: Annotated[RawFile | None, PRIVATE] = None`.
PRIVATE = object()

_LINKED = "$link"


class PageState(BaseModel):
    """The base class for what a visitor has entered or chosen on one page or section.

    `state.get` returns the visitor's instance. Give every field a default. The record's `key` and its field
    names are stored in share links and in browsers, so they must never change. A field can contain JSON
    values, dataclasses and `bytes`. Stored values are untrusted, so never use `Path`.
    """

    key: ClassVar[str]

    def __init_subclass__(cls, *, key: str, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.key = key

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> tuple[Self, list[str]]:
        """Return the record with these stored values, and the names of the fields that were invalid."""
        record, invalid = cls(), []
        for name in cls.model_fields:
            source = stored if name in cls._private_fields() else stored.get(_LINKED, stored)
            if name not in source or record._set(name, value := source[name]):
                continue
            invalid.append(name)
            if isinstance(value, dict):  # such as uploads by name, of which one was not kept
                record._set(name, {key: item for key, item in value.items() if cls()._set(name, {key: item})})
        return record, invalid

    def _set(self, name: str, value: object) -> bool:
        """Set a field to a stored value. Return False if the value is invalid."""
        try:
            setattr(self, name, getattr(self.model_validate({name: value}), name))
        except (ValidationError, TokvizError, TypeError):
            return False
        return True

    @classmethod
    def _private_fields(cls) -> set[str]:
        return {name for name, field in cls.model_fields.items() if PRIVATE in field.metadata}

    def for_link(self) -> dict[str, Any]:
        """Return the fields that a share link contains, as JSON values."""
        return self.model_dump(mode="json", exclude=self._private_fields(), exclude_defaults=True)

    def reset(self, *names: str) -> None:
        """Set these fields back to their defaults."""
        for name in names:
            setattr(self, name, getattr(type(self)(), name))


R = TypeVar("R", bound=PageState)


class Records:
    """All page records of one visitor.

    A page's module is imported only when the page opens. Until then its record stays a plain dictionary.
    """

    def __init__(self) -> None:
        self._by_key: dict[str, PageState | dict[str, Any]] = {}

    def get(self, kind: type[R]) -> tuple[R, list[str]]:
        """Return the record of this class, and the names of stored fields that were just found invalid."""
        record = self._by_key.get(kind.key, {})
        if not isinstance(record, dict):
            return cast(R, record), []
        read, invalid = kind.read(record)
        self._by_key[kind.key] = read
        return read, invalid

    def dump(self) -> dict[str, dict[str, Any]]:
        """Return the values of all records by key. A file's content is left as `bytes`."""
        return {
            key: record if isinstance(record, dict) else record.model_dump(exclude_defaults=True)
            for key, record in self._by_key.copy().items()
        }

    def without_files(self) -> dict[str, dict[str, Any]]:
        """Return the values of all records by key, except private fields and fields that contain a file."""
        return {
            key: _json_members(record) if isinstance(record, dict) else record.for_link()
            for key, record in self._by_key.items()
        }

    def put(self, key: str, values: Mapping[str, Any]) -> None:
        """Replace a record with values that `dump` returned."""
        self._by_key[key] = dict(values)

    def put_linked(self, key: str, values: Mapping[str, Any]) -> None:
        """Replace a record with the values in a share link. Its private fields do not change."""
        self.put(key, {**self.dump().get(key, {}), _LINKED: values.get(_LINKED, values)})


def _json_members(values: Mapping[str, Any]) -> dict[str, Any]:
    members = {}
    for name, value in values.items():
        with contextlib.suppress(TypeError):
            members[name] = json.loads(json.dumps(value))
    return members
