"""What all components share, and how a stage's JSON becomes a flat list of them."""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar, cast

from tokviz.errors import TokvizError
from tokviz.formats.json.paths import Keys, format_path
from tokviz.formats.json.schema import (
    FieldError,
    Format,
    Spec,
    choice_error,
    missing_error,
    type_error,
    validate,
)
from tokviz.limits import MAX_SEQUENCE_NESTING


class Component(Spec):
    """One JSON object of the pipeline. Its fields are the schema, and its docstring is what users read."""

    type: ClassVar[str]
    formats: ClassVar[tuple[Format, ...]] = ("1.0", "2.0")
    #: Format 1.0 takes any object with the right fields for this component, whatever its `type` says.
    known_by_shape: ClassVar[bool] = False
    #: Format 2.0 uses these values where the field is absent or of another type.
    defaults_2: ClassVar[Mapping[str, object]] = {}
    #: Fields that only format 2.0 insists on.
    required_2: ClassVar[tuple[str, ...]] = ()

    format: Format
    keys: Keys

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if "type" not in cls.__dict__:
            cls.type = cls.__name__

    @property
    def path(self) -> str:
        return format_path(self.keys)

    @property
    def summary(self) -> str:
        """The first paragraph of the docstring."""
        return " ".join((inspect.getdoc(self) or "").split("\n\n")[0].split())

    @classmethod
    def option_names(cls) -> list[str]:
        """The JSON keys that this component reads."""
        return [name for name in cls.model_fields if name not in Component.model_fields]

    def load_errors(self) -> Iterator[FieldError]:
        """Reasons for the library to refuse values that have the right types."""
        return iter(())

    def load_error(self, problem: str, *keys: str | int) -> FieldError:
        return FieldError((*self.keys, *keys), "invalid", problem)

    def encode_error(self, problem: str, *keys: str | int) -> TokvizError:
        """The error for a text on which the library fails."""
        return TokvizError(str(self.load_error(problem, *keys)))


C = TypeVar("C", bound=Component)
D = TypeVar("D", bound=Component)


def read_component(
    cls: type[C], raw: object, keys: Keys, format: Format, faults: list[FieldError]
) -> C | None:
    """Validate one JSON object as `cls`, or add to `faults` why it is not one."""
    if not isinstance(raw, dict):
        faults.append(type_error(keys, raw, "an object"))
        return None
    fields = {**raw, "format": format, "keys": keys}
    before = len(faults)
    if format == "2.0":
        faults.extend(missing_error((*keys, name)) for name in cls.required_2 if name not in raw)
        fields |= {
            k: default for k, default in cls.defaults_2.items() if type(raw.get(k)) is not type(default)
        }
    component = validate(cls, fields, keys, faults)
    if component is not None:
        faults.extend(component.load_errors())
    return component if len(faults) == before else None


@dataclass(frozen=True)
class Family(Generic[C]):
    """The components that may stand in one slot of the file."""

    slot: str
    #: The key under which a `Sequence` lists its members, and the formats that allow one.
    members_key: str = ""
    sequence_formats: tuple[Format, ...] = ()
    #: In format 1.0 the library tries shapes before it looks at `type` at all.
    shape_first: bool = False
    classes: list[type[C]] = field(default_factory=list)

    def add(self, cls: type[D]) -> type[D]:
        """Register a component class; use as a decorator."""
        self.classes.append(cast(type[C], cls))
        return cls

    def types(self, format: Format) -> dict[str, type[C]]:
        return {cls.type: cls for cls in self.classes if format in cls.formats}

    def read(self, raw: object, format: Format, faults: list[FieldError]) -> tuple[C, ...]:
        """The slot's components in running order, with `Sequence`s flattened."""
        return () if raw is None else tuple(self._read(raw, (self.slot,), format, faults))

    def _read(self, raw: object, keys: Keys, format: Format, faults: list[FieldError]) -> Iterator[C]:
        if not isinstance(raw, dict):
            faults.append(type_error(keys, raw, "an object"))
            return
        name, types = raw.get("type"), self.types(format)
        named = types.get(name) if isinstance(name, str) else None
        is_sequence = name == "Sequence" and format in self.sequence_formats
        tries_shapes = format == "1.0" and (self.shape_first or not (named or is_sequence))
        if tries_shapes and (shaped := self._by_shape(raw, keys)):
            yield shaped
        elif is_sequence:
            yield from self._read_members(raw, keys, format, faults)
        elif named:
            yield from filter(None, [read_component(named, raw, keys, format, faults)])
        elif format == "1.0" and self.slot == "normalizer" and self.members_key in raw:
            yield from self._read_members(raw, keys, format, faults)
        elif name is None:
            faults.append(missing_error((*keys, "type")))
        else:
            names = [*types, *(["Sequence"] if format in self.sequence_formats else [])]
            faults.append(choice_error((*keys, "type"), name, names))

    def _by_shape(self, raw: object, keys: Keys) -> C | None:
        candidates = (read_component(cls, raw, keys, "1.0", []) for cls in self.classes if cls.known_by_shape)
        return next(filter(None, candidates), None)

    def _read_members(
        self, raw: dict[str, Any], keys: Keys, format: Format, faults: list[FieldError]
    ) -> Iterator[C]:
        members, place = raw.get(self.members_key), (*keys, self.members_key)
        depth = len(keys) // 2 + 1
        if depth > MAX_SEQUENCE_NESTING:
            problem = f"Sequences are nested deeper than the limit of {MAX_SEQUENCE_NESTING}; flatten them"
            faults.append(FieldError((self.slot,), "invalid", problem))
        elif isinstance(members, list):
            for index, member in enumerate(members):
                yield from self._read(member, (*place, index), format, faults)
        elif format == "1.0":
            faults.append(
                type_error(place, members, "a list") if self.members_key in raw else missing_error(place)
            )
