"""Validate JSON objects into typed values, and report every error with its path."""

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tokviz.errors import TokvizError, quote
from tokviz.formats.json.paths import Keys, format_path

Format = Literal["1.0", "2.0"]
Json = dict[str, Any]

MAX_ID = 2**32 - 1
Id = Annotated[int, Field(ge=0, le=MAX_ID)]
Count = Annotated[int, Field(ge=0, lt=2**64)]
Char = Annotated[str, Field(min_length=1, max_length=1)]

FieldErrorKind = Literal["missing", "type", "range", "choice", "unknown-key", "invalid"]


class Spec(BaseModel):
    """The base class of JSON schemas. As in the library, types must match and unknown keys are ignored."""

    model_config = ConfigDict(strict=True, frozen=True, defer_build=True)


@dataclass(frozen=True)
class FieldError:
    """One reason why the library refuses a file, with the JSON path of the wrong field."""

    keys: Keys
    kind: FieldErrorKind
    problem: str
    suggestion: str | None = None

    @property
    def path(self) -> str:
        return format_path(self.keys)

    def __str__(self) -> str:
        hint = "" if self.suggestion is None else f"; did you mean {quote(self.suggestion)}?"
        return f"{self.path}: {self.problem}{hint}"


class InvalidTokenizerError(TokvizError):
    """The error for a file that `tokenizers` would refuse to load. It lists every reason."""

    def __init__(self, errors: Iterable[FieldError]) -> None:
        self.faults = tuple(errors)
        lines = [str(error) for error in self.faults[:5]]
        if len(self.faults) > len(lines):
            lines.append(f"… and {len(self.faults) - len(lines):,} more")
        super().__init__(
            "\n".join([*lines, "`tokviz check` lists every error, with a fix where there is one."])
        )


def closest(word: object, choices: Iterable[str]) -> str | None:
    """Return the choice that is most like `word`, or None: "removed" gives "Removed"."""
    folded = {choice.lower().replace("_", ""): choice for choice in choices}
    matches = difflib.get_close_matches(str(word)[:100].lower().replace("_", ""), folded, n=1)
    return folded[matches[0]] if matches else None


def choice_error(keys: Keys, value: object, choices: list[str]) -> FieldError:
    return FieldError(
        keys, "choice", f"{quote(value)} is not one of {', '.join(choices)}", closest(value, choices)
    )


def type_error(keys: Keys, value: object, expected: str) -> FieldError:
    return FieldError(keys, "type", f"{quote(value)} should be {expected}")


def missing_error(keys: Keys) -> FieldError:
    return FieldError(keys, "missing", "this required field is missing")


S = TypeVar("S", bound=Spec)


def validate(spec: type[S], value: object, keys: Keys, errors: list[FieldError]) -> S | None:
    """Return `value` as an instance of the schema `spec`. If it is invalid, add to `errors` and return None.

    `keys` is the value's JSON path, for the messages.
    """
    try:
        return spec.model_validate(value)
    except ValidationError as error:
        errors.extend(_field_error(keys, detail) for detail in error.errors(include_url=False))
        return None


_EXPECTED = {
    "bool_type": "true or false",
    "int_type": "a whole number",
    "float_type": "a number",
    "string_type": "a string",
    "list_type": "a list",
    "tuple_type": "a list",
    "dict_type": "an object",
    "model_type": "an object",
    "string_too_long": "exactly one character",
    "string_too_short": "exactly one character",
}
_BOUNDS = {"ge": "at least", "le": "at most", "lt": "below"}


def _field_error(parent: Keys, detail: Mapping[str, Any]) -> FieldError:
    keys, kind, value = (*parent, *detail["loc"]), detail["type"], detail["input"]
    context = detail.get("ctx", {})
    if kind == "missing":
        return missing_error(keys)
    if kind == "literal_error":
        return choice_error(keys, value, re.findall(r"'([^']*)'", context["expected"]))
    if kind in _EXPECTED:
        return type_error(keys, value, _EXPECTED[kind])
    for name, words in _BOUNDS.items():
        if name in context:
            return FieldError(keys, "range", f"{quote(value)} should be {words} {context[name]:,}")
    return FieldError(keys, "invalid", f"{quote(value)} {context.get('error', 'is not valid here')}")
