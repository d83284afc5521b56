"""The ids that the user gave, and what can be learned from them without a replay."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from tokviz.engine.decoding import checked_ids
from tokviz.engine.text.arrays import Ints
from tokviz.engine.tokenizer import Tokenizer
from tokviz.formats.ids import parse_ids

MARKER = re.compile(r"<(?!0x..>)[^<>\s]*\w[^<>\s]*>|\[[^\[\]\s]*[A-Za-z][^\[\]\s]+\]")


def read_ids(ids: Any) -> list[int]:
    """Return the ids in a list, an array, a tensor, an encoding, or the printed form of one."""
    if isinstance(ids, str):
        return parse_ids(ids)
    ids = ids.get("input_ids", ids) if isinstance(ids, Mapping) else getattr(ids, "ids", ids)
    ids = ids.tolist() if hasattr(ids, "tolist") else ids
    is_batch_of_one = isinstance(ids, list | tuple) and len(ids) == 1 and isinstance(ids[0], list | tuple)
    return list(checked_ids(ids[0] if is_batch_of_one else ids))


def common_prefix(a: Ints, b: Ints) -> int:
    """Return how many leading ids are equal: `[1, 2, 3]` and `[1, 2, 9]` give 2."""
    size = min(len(a), len(b))
    differs = a[:size] != b[:size]
    return int(differs.argmax()) if differs.any() else size


def run_length(ids: Ints) -> int:
    """Return how often the first id repeats at the start: `[7, 7, 3, 7]` gives 2."""
    return common_prefix(ids, np.broadcast_to(ids[:1], ids.shape))


class GivenIds:
    """The ids from the other program, which the search tries to reproduce."""

    def __init__(self, tokenizer: Tokenizer, ids: Ints) -> None:
        self.tokenizer, self.ids = tokenizer, ids

    def is_marker(self, id: int) -> bool:
        """Return whether a template might add this token: it is special, or looks like `<|de|>`."""
        token, added = self.tokenizer.id_to_token(id) or "", self.tokenizer.added.by_id.get(id)
        if id == self.tokenizer.unk_id and "unk" in token.lower():
            return False
        return bool(added and added.special) or MARKER.fullmatch(token) is not None

    def is_pad(self, id: int) -> bool:
        """Return whether the id is a padding token, judging by its name, such as `[PAD]`."""
        return self.is_marker(id) and "pad" in (self.tokenizer.id_to_token(id) or "").lower()

    def unpadded(self, replay_tokenizer: Tokenizer) -> Ints:
        """Return the ids without the padding that this tokenizer would add."""
        padding = replay_tokenizer.padding
        if padding is None:
            return self.ids
        step = -1 if padding.direction == "Right" else 1
        ids = self.ids[::step]
        return ids[run_length(ids) if len(ids) and ids[0] == padding.pad_id else 0 :][::step]

    def markers_at_start(self, ids: Ints, most: int = 16) -> list[int]:
        """Return the leading ids for which `is_marker` is true."""
        found: list[int] = []
        for id in ids[:most].tolist():
            if not self.is_marker(id):
                break
            found.append(id)
        return found

    @cached_property
    def evidence(self) -> int:
        """The number of distinct non-special ids near the start. With few, a cause can match by chance."""
        return sum(not self.is_marker(id) for id in set(self.ids[:2000].tolist()))


def bytes_of_ids(tokenizer: Tokenizer, ids: Iterable[int]) -> bytes:
    """Return the bytes that the tokens represent, joined in order."""
    read = tokenizer.spelling.read
    return b"".join(read(tokenizer.id_to_token(id) or "").data for id in ids)


def spelled_text(tokenizer: Tokenizer, ids: Iterable[int]) -> str:
    """Return the text that the tokens represent, with special tokens, and with no decoder's clean-up."""
    spelling = tokenizer.spelling
    has_markers = spelling.byte_level or spelling.space_marker or spelling.suffix
    keeps_spaces = has_markers or not tokenizer.parts.pre_tokenizers
    pieces = []
    for meaning in (spelling.read(tokenizer.id_to_token(id) or "") for id in ids):
        starts_word = not (keeps_spaces or meaning.continues)
        pieces.append(b" " * starts_word + meaning.data + b" " * meaning.ends_word)
    text = b"".join(pieces).decode(errors="replace")
    return text.removesuffix(" ") if spelling.suffix else text
