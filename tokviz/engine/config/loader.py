"""Turns the JSON objects of a tokenizer.json into components, and collects every error."""

from collections.abc import Iterator
from typing import Any

from tokviz.engine.config.component import C, Family
from tokviz.engine.config.dialect import DIALECT_OF_FORMAT, Dialect
from tokviz.formats.json.paths import Keys
from tokviz.formats.json.schema import FieldError, Format, choice_error, missing_error, type_error, validate
from tokviz.limits import MAX_SEQUENCE_NESTING


class Loader:
    """Reads components by the schema of one format. It adds each problem to `errors`, and never raises."""

    def __init__(self, format: Format, dialect: Dialect | None = None) -> None:
        self.format, self.dialect = format, dialect or DIALECT_OF_FORMAT[format]
        self.errors: list[FieldError] = []

    def trial(self) -> "Loader":
        """Return a copy of this loader with an empty list of errors, for an attempt that may fail."""
        return Loader(self.format, self.dialect)

    def types(self, family: Family[C]) -> dict[str, type[C]]:
        """Return the classes that this pipeline can name, by their JSON `type`."""
        return family.types(self.format, private=self.dialect.runtime != "tokenizers")

    def component(self, cls: type[C], raw: object, keys: Keys) -> C | None:
        """Validate the JSON object at `keys`, and return an instance of `cls`, or None if it is invalid."""
        if not isinstance(raw, dict):
            self.errors.append(type_error(keys, raw, "an object"))
            return None
        fields = {**raw, "format": self.format, "dialect": self.dialect, "keys": keys}
        before = len(self.errors)
        if self.format == "2.0":
            self.errors.extend(missing_error((*keys, name)) for name in cls.required_2 if name not in raw)
            fields |= {k: value for k, value in cls.defaults_2.items() if type(raw.get(k)) is not type(value)}
        component = validate(cls, fields, keys, self.errors)
        if component is not None:
            self.errors.extend(component.load_errors())
        return component if len(self.errors) == before else None

    def stage(self, family: Family[C], raw: object) -> tuple[C, ...]:
        """Return a stage's components in running order. Nested `Sequence`s become one flat list."""
        return () if raw is None else tuple(self._read(family, raw, (family.slot,)))

    def _read(self, family: Family[C], raw: object, keys: Keys) -> Iterator[C]:
        if not isinstance(raw, dict):
            self.errors.append(type_error(keys, raw, "an object"))
            return
        name, types = raw.get("type"), self.types(family)
        named = types.get(name) if isinstance(name, str) else None
        allows_sequence = self.format in family.sequence_formats
        is_sequence = name == "Sequence" and allows_sequence
        tries_shapes = self.format == "1.0" and (family.shape_first or not (named or is_sequence))
        if tries_shapes and (shaped := self._by_shape(family, raw, keys)):
            yield shaped
        elif named:
            yield from filter(None, [self.component(named, raw, keys)])
        elif is_sequence or (tries_shapes and family.slot == "normalizer" and family.members_key in raw):
            yield from self._read_members(family, raw, keys)
        elif name is None:
            self.errors.append(missing_error((*keys, "type")))
        else:
            names = [*types, *(["Sequence"] if allows_sequence else [])]
            self.errors.append(choice_error((*keys, "type"), name, names))

    def _by_shape(self, family: Family[C], raw: object, keys: Keys) -> C | None:
        """Return the first component whose fields match the JSON object `raw`. Its `type` key is ignored."""
        candidates = (self.trial().component(cls, raw, keys) for cls in family.classes if cls.known_by_shape)
        return next(filter(None, candidates), None)

    def _read_members(self, family: Family[C], raw: dict[str, Any], keys: Keys) -> Iterator[C]:
        members, place = raw.get(family.members_key), (*keys, family.members_key)
        if len(keys) // 2 + 1 > MAX_SEQUENCE_NESTING:
            problem = f"Sequences are nested deeper than the limit of {MAX_SEQUENCE_NESTING}; flatten them"
            self.errors.append(FieldError((family.slot,), "invalid", problem))
        elif isinstance(members, list):
            for index, member in enumerate(members):
                yield from self._read(family, member, (*place, index))
        elif self.format == "1.0":
            is_present = family.members_key in raw
            self.errors.append(type_error(place, members, "a list") if is_present else missing_error(place))
