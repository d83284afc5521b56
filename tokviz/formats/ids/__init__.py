"""Read token ids as programs print them.

`cleanup` removes the syntax of each language. `brackets`, `columns` and `lines` then find every list of
numbers, with its label. This module keeps the lists that may be the token ids, and never guesses among them.
"""

import re
from dataclasses import dataclass, field

from tokviz.errors import TokvizError, counted, quote
from tokviz.formats.ids import cleanup
from tokviz.formats.ids.brackets import bracketed_lists
from tokviz.formats.ids.candidate import EXAMPLE, Candidate, Role, split_items, to_id
from tokviz.formats.ids.columns import llama_cpp_ids, table_columns
from tokviz.formats.ids.lines import bare_lists

_SHOWN_IDS = 8
_SHOWN_LISTS = 6


@dataclass(frozen=True)
class IdList:
    """A list of ids that was found in a text."""

    name: str
    """Where the list was found, such as `input_ids` or `column 2`. It may be empty."""
    ids: list[int] = field(repr=False)

    def __str__(self) -> str:
        """Describe the list: `3 ids from input_ids: [101, 7592, 102]`."""
        shown: list[int | str] = [*self.ids]
        if len(shown) > _SHOWN_IDS:
            shown[_SHOWN_IDS - 2 : -2] = ["…"]
        source = f" from {self.name}" if self.name else ""
        return f"{counted(len(self.ids), 'id')}{source}: [{', '.join(map(str, shown))}]"


class SeveralListsError(TokvizError):
    """The text has several lists, and more than one of them could be the token ids."""

    def __init__(self, lists: list[IdList], remedy: str = "Give only the list for your text.") -> None:
        lines = [f"  {number}. {each}" for number, each in enumerate(lists[:_SHOWN_LISTS], 1)]
        lines += ["  …"] * (len(lists) > _SHOWN_LISTS)
        super().__init__(
            "\n".join([f"There are {len(lists):,} lists that could be the ids:", *lines, remedy])
        )


def parse_ids(text: str) -> list[int]:
    """Return the ids in a text that has one list of them. `"tensor([[101, 102]])"` gives `[101, 102]`."""
    lists = find_id_lists(text)
    if len(lists) > 1:
        raise SeveralListsError(lists)
    return lists[0].ids


def find_id_lists(text: str) -> list[IdList]:
    """Return the lists that could be the token ids: at least one, and more if the user has to choose."""
    text = cleanup.without_surroundings(text)
    if not text:
        raise TokvizError(f"There are no ids. {EXAMPLE}")
    found = _candidates(text)
    named = [each for each in found if each.role is Role.IDS]
    likely = named or [each for each in found if each.role is Role.UNKNOWN]
    if not likely:
        raise _no_ids(text, found)
    lists: dict[tuple[int, ...], IdList] = {}
    for candidate in [each for each in likely if each.items or each.problem] or likely:
        ids = candidate.ids()
        lists.setdefault(tuple(ids), IdList(candidate.name, ids))
    return list(lists.values())


def _candidates(text: str) -> list[Candidate]:
    if found := llama_cpp_ids(text):
        return found
    bracketed, outside = bracketed_lists(cleanup.simplified(text))
    # The brackets in a table of tokens are only tokens, or offsets such as (0, 5).
    if all(each.bracket == "(" and each.role is not Role.IDS for each in bracketed):
        found = table_columns(text)
    found = found or [*bracketed, *bare_lists(outside)]
    lengths = {str(len(each.items)) for each in found if len(each.items) > 1}
    return [each for each in found if not _is_count(each, lengths)]


def _is_count(candidate: Candidate, lengths: set[str]) -> bool:
    """Return whether the candidate is only the length of another list, as in `Tokens: 4` or `(4)`."""
    if len(candidate.items) != 1 or not lengths:
        return False
    return candidate.bracket == "(" or (not candidate.bracket and candidate.items[0] in lengths)


def _no_ids(text: str, found: list[Candidate]) -> TokvizError:
    if names := list(dict.fromkeys(each.name for each in found)):
        return TokvizError(
            f"The numbers are labelled {quote(names, width=120)}, so they are not token ids. "
            "Give input_ids, or the list of ids without a label."
        )
    if "Encoding(num_tokens=" in text:
        return TokvizError("A printed Encoding does not show its ids. Print encoding.ids instead.")
    for place, item in enumerate(split_items(re.sub(r"[\[\](){}]", " ", text)), 1):
        to_id(item, place)  # raises an error that names the first item that is not an id
    return TokvizError(f"No list of ids was found in {quote(text)}. {EXAMPLE}")
