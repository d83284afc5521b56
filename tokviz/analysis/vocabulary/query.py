"""A search in a vocabulary: what to look for, and how to sort the results."""

import difflib
from collections.abc import Collection
from dataclasses import dataclass

from tokviz import limits
from tokviz.analysis.vocabulary.characters import SCRIPTS
from tokviz.analysis.vocabulary.table import KINDS
from tokviz.errors import LimitError, TokvizError, quote

MODES = {
    "any": "Anything",
    "text": "Text",
    "stored": "Stored form",
    "id": "Id or range",
    "regex": "Regex",
    "stored-regex": "Regex, stored",
}
LISTS = {
    "longest": "Longest",
    "numbers": "Numbers",
    "whitespace": "Whitespace runs",
    "partial": "Partial characters",
    "unreachable": "Unreachable",
    "special": "Special and added",
    "bytes": "Single bytes",
    "other-scripts": "Other scripts",
}
SORTS = ("id", "token", "text", "bytes", "length", "script", "kind", "rank", "score")

#: The lowest and the highest value, both included. None means that there is no upper limit.
Span = tuple[int, int | None]


@dataclass(frozen=True)
class Query:
    """The text, filters and order of a search. Invalid values raise `TokvizError`."""

    text: str = ""
    mode: str = "any"
    ignore_case: bool = False
    kind: str | None = None
    script: str | None = None
    length: Span | None = None
    ids: Span | None = None
    #: One of LISTS.
    only: str | None = None
    #: One of SORTS. None puts the best matches first, or the longest tokens in the lists about length.
    sort: str | None = None
    descending: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise TokvizError(f'{quote(self.text)} is not a string. To find an id, give it as one: "262".')
        if len(self.text) > limits.MAX_SEARCH_CHARS:
            raise LimitError(
                f"The search has {len(self.text):,} characters, and the limit is "
                f"{limits.MAX_SEARCH_CHARS:,}. Search for a part of it."
            )
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) is not None or name == "mode":
                object.__setattr__(self, name, _chosen(name, value, choices))
        for name in ("length", "ids"):
            object.__setattr__(self, name, _span(name, getattr(self, name)))


_CHOICES: dict[str, Collection[str]] = {
    "mode": MODES,
    "kind": KINDS,
    "script": SCRIPTS,
    "only": LISTS,
    "sort": SORTS,
}


def _chosen(name: str, value: object, choices: Collection[str]) -> str:
    """Return the choice that `value` names, ignoring case and punctuation: "Word-Start" -> "word start"."""
    by_key = {_simplified(choice): choice for choice in choices}
    if (key := _simplified(str(value))) in by_key:
        return by_key[key]
    close = difflib.get_close_matches(key, by_key, n=1)
    hint = f"Did you mean {quote(by_key[close[0]])}?" if close else f"Choose from: {', '.join(choices)}."
    noun = {"only": "list", "sort": "column"}.get(name, name)
    raise TokvizError(f"{quote(value)} is not a {noun}. {hint}")


def _simplified(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))


def _span(name: str, value: object) -> Span | None:
    match value:
        case None:
            return None
        case (int() as low, int() | None as high):
            return low, high
    raise TokvizError(f"{name}={quote(value)} should be a number, or the lowest and highest: (3, 5).")
