"""The base class of all pipeline components, and the registry of each stage's components."""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar, Generic, TypeVar, cast

from pydantic import InstanceOf

from tokviz.engine.config.dialect import Dialect
from tokviz.engine.config.stages import STAGES, Stage
from tokviz.engine.text.boundary import Boundary
from tokviz.engine.text.pieces import Pieces
from tokviz.errors import TokvizError
from tokviz.formats.json.paths import Keys, format_path
from tokviz.formats.json.schema import FieldError, Format, Spec


class Component(Spec):
    """The base class of the objects that do a stage's work, such as the normalizer `Lowercase`.

    A subclass's fields are the schema of its JSON object. Users see the first paragraph of its docstring.
    """

    type: ClassVar[str]
    formats: ClassVar[tuple[Format, ...]] = ("1.0", "2.0")
    #: The `tokenizers` library has no such component. Only the pipelines of other runtimes can contain it.
    private: ClassVar[bool] = False
    #: In format 1.0, any object with the right fields is this component, whatever its `type` says.
    known_by_shape: ClassVar[bool] = False
    #: Format 2.0 uses these values where the field is absent or has another type.
    defaults_2: ClassVar[Mapping[str, object]] = {}
    #: The fields that only format 2.0 requires.
    required_2: ClassVar[tuple[str, ...]] = ()

    format: Format
    dialect: InstanceOf[Dialect]
    #: The component's place in the file.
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
        """The first paragraph of the class's docstring, which says what the component does."""
        return _first_paragraph(type(self))

    @property
    def space_marker(self) -> str:
        """The character that this component writes in place of a space, such as `▁`, or "".

        Only the private components, which no ordinary tokenizer.json can name, override this property.
        """
        return ""

    def carry(self, boundary: Boundary) -> Boundary | None:
        """Return a safe boundary as it is after this step, or None if it may not be safe here.

        To return a boundary is to promise that the result on each side of it depends only on the text on that
        side and on the boundary's own characters. A component that promises nothing is always run whole.
        """
        return None

    def reaches_far(self, before: Pieces, after: Pieces) -> bool:
        """Return whether this step, in making `after` from `before`, met a quirk that breaks that promise."""
        return False

    @classmethod
    def option_names(cls) -> list[str]:
        """Return the JSON keys that this component reads."""
        return [name for name in cls.model_fields if name not in Component.model_fields]

    def load_errors(self) -> Iterator[FieldError]:
        """Yield the reasons why the library refuses this component, although its fields have valid types."""
        return iter(())

    def load_error(self, problem: str, *keys: str | int) -> FieldError:
        """Return a `FieldError` that refuses the file because of the field at `keys` in this component."""
        return FieldError((*self.keys, *keys), "invalid", problem)

    def encode_error(self, problem: str, *keys: str | int) -> TokvizError:
        """Return the error to raise for an input on which the library fails."""
        return TokvizError(str(self.load_error(problem, *keys)))


@cache
def _first_paragraph(cls: type) -> str:
    return " ".join((inspect.getdoc(cls) or "").split("\n\n")[0].split())


C = TypeVar("C", bound=Component)
D = TypeVar("D", bound=Component)


@dataclass(frozen=True)
class Family(Generic[C]):
    """The registry of the component classes that one stage can contain."""

    slot: Stage
    #: The formats in which this stage can be a `Sequence`.
    sequence_formats: tuple[Format, ...] = ()
    #: In format 1.0, the library matches an object's fields before it looks at its `type`.
    shape_first: bool = False
    classes: list[type[C]] = field(default_factory=list)

    @property
    def members_key(self) -> str:
        """The key under which a `Sequence` of this stage lists its members."""
        return STAGES[self.slot].members_key

    def add(self, cls: type[D]) -> type[D]:
        """Register a component class. Use this method as a decorator."""
        self.classes.append(cast(type[C], cls))
        return cls

    def types(self, format: Format, *, private: bool = False) -> dict[str, type[C]]:
        """Return the classes that a file of this format can name, by their JSON `type`."""
        return {
            cls.type: cls for cls in self.classes if format in cls.formats and (private or not cls.private)
        }
