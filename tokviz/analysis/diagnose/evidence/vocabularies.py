"""Finds the vocabularies in which some ids represent a text.

A well-known vocabulary is stored as one byte for each id: a hash of the token. That is enough to check ids
against a text, with no download. scripts/derive_diagnosis_data.py writes the file.
"""

import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import regex

from tokviz.analysis.diagnose.given_ids import bytes_of_ids
from tokviz.analysis.diagnose.replay import Replay
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.encode_input import EncodeInput

FILE = Path(__file__).parents[1] / "data" / "vocabulary-hashes.npz"
#: The hashes of a token that is only whitespace, and of a special or unknown token.
BLANK, SPECIAL = 0, 1
_LONGEST_TOKEN = 40
_MOST_CHECKED = 200
#: A match is reported only if its chance for unrelated ids is below this.
_HIGHEST_CHANCE = 1e-3
_MARKER = regex.compile(rb"<[^<>]{1,40}>|\[[^\[\]]{1,20}\]")


def _comparable(data: bytes) -> bytes:
    return b"".join(data.lower().split())


def token_hash(data: bytes) -> int:
    """Return a one-byte hash of a token's text, ignoring whitespace and the case of ASCII letters."""
    data = _comparable(data)
    return 2 + zlib.crc32(data) % 254 if data else BLANK


@cache
def _tables() -> dict[str, bytes]:
    with np.load(FILE) as stored:
        return {name: stored[name].tobytes() for name in stored.files}


def _spells(hashes: list[int], text: bytes) -> bool:
    """Return whether the text can be divided into tokens with these hashes. A long text's end is skipped."""
    starts = {0}
    for wanted in hashes[:_MOST_CHECKED]:
        if wanted == SPECIAL:
            starts |= {match.end() for start in starts if (match := _MARKER.match(text, start))}
        elif wanted != BLANK:
            spans = ((a, b) for a in starts for b in range(a + 1, min(a + _LONGEST_TOKEN, len(text)) + 1))
            starts = {b for a, b in spans if token_hash(text[a:b]) == wanted}
    return len(text) in starts or (bool(starts) and len(hashes) > _MOST_CHECKED)


def well_known_vocabularies(tokenizer: Tokenizer, given: EncodeInput, ids: Sequence[int]) -> list[str]:
    """Return the names of the well-known vocabularies in which the ids represent the input text.

    Return no names if the ids represent that text in this tokenizer's own vocabulary.
    """
    text = _comparable("".join(given.sources).encode())
    if all(tokenizer.id_to_token(id) is not None for id in ids):
        added = tokenizer.added.by_id
        own = [
            SPECIAL if id in added and added[id].special else token_hash(bytes_of_ids(tokenizer, [id]))
            for id in ids[: 2 * _MOST_CHECKED]
        ]
        if _spells(own, text):
            return []
    found = []
    for name, table in _tables().items():
        if max(ids, default=len(table)) < len(table):
            hashes = [table[id] for id in ids if table[id] != BLANK]
            count = min(sum(each != SPECIAL for each in hashes), _MOST_CHECKED)
            chance = min(len(text), _LONGEST_TOKEN) ** max(count - 1, 0) / 254**count
            found += [name] if chance < _HIGHEST_CHANCE and _spells(hashes, text) else []
    return found


def replay_with(other: Tokenizer, given: EncodeInput, ids: Sequence[int]) -> Replay | None:
    """Return the replay in which another tokenizer gives the ids, whatever its special tokens and padding."""
    with suppress(TokvizError):
        for tokenizer in dict.fromkeys((other, other.without_length_limits())):
            start = Replay.of(tokenizer, given)
            for special in (given.add_special_tokens, not given.add_special_tokens):
                if (replay := replace(start, add_special_tokens=special)).ids.tolist() == list(ids):
                    return replay
    return None


def shares_vocabulary(a: Tokenizer, b: Tokenizer, ids: Sequence[int]) -> bool:
    """Return whether two tokenizers have the same token for each of the ids."""
    return all(a.id_to_token(id) == b.id_to_token(id) for id in set(ids))
