"""A list of numbers that may be the token ids, and what its label says about that."""

import enum
import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

from tokviz.errors import TokvizError, quote
from tokviz.formats.json.schema import MAX_ID

EXAMPLE = "Give whole numbers, such as [101, 7592, 102] or 101 7592 102."

_ITEM = re.compile(r"[^\s,;|]+")
_SUFFIX = r"(?:_?[ui](?:8|16|32|64|size)|[uU]?[lL]{0,2}|n)"  # 101u32, 101UL, 101n
_WHOLE = re.compile(rf"(?P<decimal>[0-9]{{1,20}})(?:\.0*f?|{_SUFFIX})|0[xX](?P<hex>[0-9a-fA-F]{{1,16}})")
# np.savetxt prints every digit. A short form such as 1.0100e+02 may be rounded, so it is refused.
_SCIENTIFIC = re.compile(r"[0-9]\.[0-9]{10,30}e\+[0-9]{2}")
_NUMERIC = re.compile(rf"-?[0-9][0-9.]*(?:e[+-][0-9]+|f|{_SUFFIX})|0[xX][0-9a-fA-F]+|\.\.\.?|…")
_THOUSANDS = re.compile(r"[0-9]{1,3}(?:,[0-9]{3})+")

_NAMES_IDS = re.compile(r"\b(?:ids|tokens|(?:token|input) id)\b")
_NAMES_OTHER = re.compile(
    r"\b(?:types?|masks?|offsets?|spans?|positions?|pos|segments?|overflowing|start|stop|end|index|idx"
    r"|dims|shape|size|strides?|lengths?|len|count|n|num|number of|total|max|scores?|logprobs|logits|bytes"
    r"|eos|bos|pad|suppress|(?:words?|sequence|seq|request) ids?)\b|^pieces?$"
)


class Role(enum.Enum):
    """What a list contains according to its label: token ids, other numbers, or unknown."""

    IDS = enum.auto()
    OTHER = enum.auto()
    UNKNOWN = enum.auto()


@functools.lru_cache(maxsize=256)
def role_of(label: str) -> Role:
    """Return IDS for `input_ids` or `Token IDs`, OTHER for `TypeIDs`, and UNKNOWN for `data`."""
    label = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label)
    words = " ".join(re.findall(r"[a-z]+", label.lower()))
    if _NAMES_OTHER.search(words):
        return Role.OTHER
    return Role.IDS if _NAMES_IDS.search(words) else Role.UNKNOWN


@dataclass(frozen=True)
class Candidate:
    """A list of numbers that may be the token ids. Its items are still strings."""

    name: str
    items: Sequence[str]
    role: Role = Role.UNKNOWN
    bracket: str = ""
    """The opening bracket, if the list has one."""
    problem: str = ""
    """Why the list cannot be trusted, even if all its items are ids."""

    def ids(self) -> list[int]:
        if any(item == ".." or "..." in item or "…" in item for item in self.items):
            raise TokvizError(
                'This output was shortened with "...", so some ids are missing. Print ids.tolist() instead.'
            )
        if self.problem:
            raise TokvizError(self.problem)
        return [to_id(item, place) for place, item in enumerate(self.items, 1)]


def split_items(text: str) -> list[str]:
    return _ITEM.findall(text)


def is_numeric(item: str) -> bool:
    """Return whether an item is a number or an ellipsis. It need not be a valid id."""
    return item.isdecimal() or _NUMERIC.fullmatch(item) is not None


def looks_like_numbers(items: Sequence[str]) -> bool:
    """Return whether most items are numbers. A bad item in such a list is an error to report."""
    return 2 * sum(map(is_numeric, items)) > len(items)


def is_index(items: Sequence[str], *, first: Sequence[int] = (0, 1)) -> bool:
    """Return whether the items count upwards by one, from one of the numbers in `first`."""
    return any(all(item == str(number) for number, item in enumerate(items, start)) for start in first)


def thousands_problem(text: str) -> str:
    """Return an error message if a comma may be a thousands separator, as in `101 7,592 102`, or else ""."""
    parts = re.split(r",?[\s;]+", text.strip())
    grouped = [part for part in parts if "," in part]
    if len(grouped) > 0 and len(parts) > 1 and all(map(_THOUSANDS.fullmatch, grouped)):
        return f"{quote(grouped[0])} could be one id or several. Remove the comma, or put a space after it."
    return ""


def to_id(item: str, place: int) -> int:
    """Return the id that an item represents. `place` is its position, from 1, for the error message."""
    number = -1
    if whole := _WHOLE.fullmatch(item):
        number = int(whole["decimal"]) if whole["decimal"] else int(whole["hex"], 16)
    elif _SCIENTIFIC.fullmatch(item) and float(item).is_integer():
        number = int(float(item))
    if 0 <= number <= MAX_ID:
        return number
    if item == "-100":
        raise TokvizError(f"Item {place} is -100, which marks an ignored label. Give input_ids, not labels.")
    step = f"Ids run from 0 to {MAX_ID:,}." if re.fullmatch(r"-?[0-9]+", item) else EXAMPLE
    raise TokvizError(f"Item {place}, {quote(item, width=30)}, is not a token id. {step}")
