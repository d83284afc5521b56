"""The byte-level alphabet: one visible character for each of the 256 bytes. A space is `Ġ`."""

import codecs

import numpy as np

from tokviz.engine.text.aligned_edits import utf8_sizes
from tokviz.engine.unicode import Rewrite

GPT2_PATTERN = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"

#: The bytes that can occur in valid UTF-8.
UTF8_BYTES = frozenset([*range(0xC0), *range(0xC2, 0xF5)])

_INVISIBLE = [*range(0x21), *range(0x7F, 0xA1), 0xAD]
#: Visible Latin-1 characters represent themselves. The other bytes get characters from U+0100 on.
ALPHABET = "".join(chr(256 + _INVISIBLE.index(byte) if byte in _INVISIBLE else byte) for byte in range(256))
_BYTE_OF_CHAR = {ord(char): byte for byte, char in enumerate(ALPHABET)}
# Python builds its fast kind of table only if the byte 0 is written as NUL.
_ENCODING = codecs.charmap_build("\0" + ALPHABET[1:])


def to_alphabet(data: bytes) -> str:
    """Return bytes as byte-level characters: the UTF-8 of `" é"` gives `ĠÃ©`."""
    return codecs.charmap_decode(data, "strict", ALPHABET)[0]


def from_alphabet(token: str) -> bytes | None:
    """Return the bytes that a token represents, or None if it has a character outside the alphabet."""
    try:
        data = codecs.charmap_encode(token.replace(ALPHABET[0], "\0"), "strict", _ENCODING)[0]
    except UnicodeEncodeError:
        return None
    return None if "\0" in token else data


def token_bytes(token: str) -> bytes:
    """Return a token's bytes as the ByteLevel decoder reads them.

    A token with a character outside the alphabet is taken as ordinary text.
    """
    return from_alphabet(token) or token.encode()


def all_in_alphabet(token: str) -> str:
    """Return the token with each character outside the alphabet rewritten as byte-level characters.

    tokenizers 1.0 reads the entries of a byte-level vocabulary in this way.
    """
    return "".join(char if ord(char) in _BYTE_OF_CHAR else to_alphabet(char.encode()) for char in token)


def rewrite_as_bytes(text: str) -> Rewrite:
    """Rewrite a text in byte-level characters: `"aé"` gives `"aÃ©"`, from positions `[0, 1, 1]`."""
    chars = to_alphabet(text.encode())
    return chars, None if len(chars) == len(text) else np.arange(len(text)).repeat(utf8_sizes(text))
