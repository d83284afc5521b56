"""The byte-level alphabet: 256 visible letters, one for each byte, so that a space is `Ġ`."""

import codecs

import numpy as np

from tokviz.engine.text.aligned_edits import utf8_sizes
from tokviz.engine.unicode import Rewrite

GPT2_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"

#: The bytes that some text has in UTF-8.
UTF8_BYTES = frozenset([*range(0xC0), *range(0xC2, 0xF5)])

_INVISIBLE = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
#: Visible Latin-1 characters stand for themselves; the other bytes get letters from U+0100 on.
ALPHABET = "".join(chr(256 + _INVISIBLE.index(byte) if byte in _INVISIBLE else byte) for byte in range(256))
_BYTE_OF_LETTER = {ord(letter): byte for byte, letter in enumerate(ALPHABET)}


def to_alphabet(data: bytes) -> str:
    """`b" é"` in UTF-8 gives `ĠÃ©`."""
    return codecs.charmap_decode(data, "strict", ALPHABET)[0]


def from_alphabet(token: str) -> bytes | None:
    """The bytes that a token spells, or None if it has a character outside the alphabet."""
    try:
        return codecs.charmap_encode(token, "strict", _BYTE_OF_LETTER)[0]
    except UnicodeEncodeError:
        return None


def token_bytes(token: str) -> bytes:
    """What the ByteLevel decoder makes of a token: one with a foreign character stays as it is."""
    return from_alphabet(token) or token.encode()


def all_in_alphabet(token: str) -> str:
    """Spell in letters whatever a token has outside the alphabet, as version 1.0 reads a vocabulary."""
    return "".join(char if ord(char) in _BYTE_OF_LETTER else to_alphabet(char.encode()) for char in token)


def spelled_in_bytes(text: str) -> Rewrite:
    letters = to_alphabet(text.encode())
    return letters, None if len(letters) == len(text) else np.arange(len(text)).repeat(utf8_sizes(text))
