"""Aligns two rendered conversations: first their texts, then their tokens."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from rapidfuzz.distance import Indel, Levenshtein

from tokviz.analysis.chat.markers import MARKER
from tokviz.analysis.chat.result import Chat, Range
from tokviz.display import Displayable

#: Texts are aligned by whole markers and words, so that a change never starts inside one.
_UNIT = re.compile(rf"{MARKER.pattern}|\w+|.", re.DOTALL)


@dataclass(frozen=True)
class Block:
    """A range of each of two aligned sequences, and whether the two ranges are equal.

    The blocks of an alignment cover both sequences in order. A range may be empty.
    """

    same: bool
    first: Range
    second: Range


@dataclass(frozen=True)
class ChatComparison(Displayable):
    """The differences in text and tokens between two renderings of one conversation."""

    first: Chat
    second: Chat
    #: The alignment of the texts, in code points.
    text_blocks: tuple[Block, ...]
    #: The alignment of the tokens. Two tokens are the same if they cover the same text and are both trained
    #: on or both not. Their ids may differ, because two vocabularies number their tokens differently.
    token_blocks: tuple[Block, ...]

    @property
    def same_text(self) -> bool:
        return self.first.text == self.second.text

    @property
    def same_ids(self) -> bool:
        return self.first.ids == self.second.ids

    @property
    def same(self) -> bool:
        """Whether the texts, the ids and the labels are all equal."""
        return self.same_text and self.same_ids and self.first.labels == self.second.labels


def compare_chats(first: Chat, second: Chat) -> ChatComparison:
    return ChatComparison(
        first, second, align_texts(first.text, second.text), tuple(align(_tokens(first), _tokens(second)))
    )


def align_texts(first: str, second: str) -> tuple[Block, ...]:
    units = [_UNIT.findall(text) for text in (first, second)]
    left, right = (list(accumulate(map(len, side), initial=0)) for side in units)
    blocks: list[Block] = []
    for each in align(*units):
        block = Block(
            each.same,
            (left[each.first[0]], left[each.first[1]]),
            (right[each.second[0]], right[each.second[1]]),
        )
        if not block.same and len(blocks) > 1 and first[slice(*blocks[-1].first)] == " ":
            before = blocks[-2]  # one space between two changes is easier to read as part of one change
            block = Block(False, (before.first[0], block.first[1]), (before.second[0], block.second[1]))
            del blocks[-2:]
        blocks.append(block)
    return tuple(blocks)


def align(first: Sequence[Hashable], second: Sequence[Hashable]) -> Iterator[Block]:
    """Align two sequences, and yield their equal and their different blocks in order."""
    numbers: dict[Hashable, int] = {}
    left, right = ([numbers.setdefault(item, len(numbers)) for item in side] for side in (first, second))
    at = (0, 0)
    for a, b, size in _matches(left, right):
        if at != (a, b):
            yield Block(False, (at[0], a), (at[1], b))
        if size:
            yield Block(True, (a, a + size), (b, b + size))
        at = (a + size, b + size)


def _matches(left: list[int], right: list[int]) -> list[tuple[int, int, int]]:
    # Indel keeps the most items but needs a bit for each pair. Levenshtein's memory is linear.
    metric = Indel if len(left) * len(right) < 10**9 else Levenshtein
    return [(m.a, m.b, m.size) for m in metric.opcodes(left, right).as_matching_blocks()]


def _tokens(chat: Chat) -> list[tuple[str, int]]:
    texts = (chat.text[start:end] for start, end in chat.encoding.offsets)
    return list(zip(texts, chat.assistant_mask, strict=True))
