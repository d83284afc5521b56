"""Decoders, which turn tokens back into text.

Each decoder maps a list of strings to a new list. The last decoder's list is joined.
"""

import re
from itertools import groupby
from typing import ClassVar

from tokviz.engine.config.component import Component, Family
from tokviz.engine.stages.pattern_field import PatternField
from tokviz.engine.stages.pre_tokenizers import ByteLevelOptions, MetaspaceOptions
from tokviz.engine.text.aligned_edits import replaced
from tokviz.engine.text.arrays import distinct, group_starts
from tokviz.engine.text.byte_level import from_alphabet, token_bytes
from tokviz.errors import LimitError, quote
from tokviz.formats.json.schema import Char, Count, Format


class Verbatim(str):
    """A string that later decoders must not change, such as the text of an added token."""


class Decoder(Component):
    #: The result is one string.
    joins: ClassVar[bool] = False
    #: After a token that ends with a letter, the result depends on no earlier token, and only grows.
    resumes: ClassVar[bool] = False

    def can_resume(self, *, is_joined: bool) -> bool:
        """Return whether a long list can be decoded in blocks. `is_joined`: an earlier step joins."""
        return self.resumes and not is_joined

    def apply(self, tokens: list[str], max_chars: int) -> list[str]:
        return self.decode(tokens)

    def decode(self, tokens: list[str]) -> list[str]:
        raise NotImplementedError

    def check_size(self, chars: int, max_chars: int) -> None:
        if chars > max_chars:
            raise LimitError(
                f"{self.path}: the text grows past {max_chars:,} characters, the limit on growth for these "
                "tokens; look for steps that multiply the text"
            )


DECODERS = Family[Decoder]("decoder", ("1.0", "2.0"))

# The library's integer parser also takes a plus sign.
_BYTE_TOKEN = re.compile(r"<0x([0-9A-Fa-f+][0-9A-Fa-f])>")
_CLEANUP = [
    *((f" {mark}", mark) for mark in ".?!,"),
    (" ' ", "'"),
    (" n't", "n't"),
    (" 'm", "'m"),
    (" do not", " don't"),
    *((f" {ending}", ending) for ending in ("'s", "'ve", "'re")),
]


def byte_of_token(token: str) -> int | None:
    """Return the value of a byte token, or None for any other token: `<0xE6>` gives 230."""
    match = _BYTE_TOKEN.fullmatch(token)
    return int(match[1], 16) if match else None


def _clean_up(text: str) -> str:
    for old, new in _CLEANUP:
        text = text.replace(old, new)
    return text


@DECODERS.add
class BPEDecoder(Decoder):
    """Turns the end-of-word suffix into a space."""

    known_by_shape = True

    suffix: str

    def decode(self, tokens: list[str]) -> list[str]:
        last = len(tokens) - 1
        return [token.replace(self.suffix, "" if i == last else " ") for i, token in enumerate(tokens)]


@DECODERS.add
class WordPiece(Decoder):
    """Joins each token that has the prefix to the token before it, and puts a space before the others."""

    known_by_shape = True
    resumes = True

    prefix: str
    cleanup: bool

    def decode(self, tokens: list[str]) -> list[str]:
        finish = _clean_up if self.cleanup else str
        texts = {
            token: finish(token.removeprefix(self.prefix) if token.startswith(self.prefix) else f" {token}")
            for token in set(tokens)
        }
        return [*map(finish, tokens[:1]), *map(texts.__getitem__, tokens[1:])]


@DECODERS.add
class CTC(Decoder):
    """Collapses repeated tokens and removes the padding token, as speech models need."""

    known_by_shape = True

    pad_token: str
    word_delimiter_token: str
    cleanup: bool

    def decode(self, tokens: list[str]) -> list[str]:
        texts = (token.replace(self.pad_token, "") for token, _ in groupby(tokens))
        if self.cleanup:
            texts = (_clean_up(text).replace(self.word_delimiter_token, " ") for text in texts)
        return list(filter(None, texts))


@DECODERS.add
class Replace(PatternField, Decoder):
    """Replaces every match of a pattern in each token by a fixed text, usually ▁ by a space."""

    known_by_shape = True

    content: str

    def can_resume(self, *, is_joined: bool) -> bool:
        return not is_joined and bool(self.literal)

    def apply(self, tokens: list[str], max_chars: int) -> list[str]:
        unique, place = distinct(tokens)
        counts, starts, ends = self.find(unique)
        self.check_size(int(counts[place].sum()) * len(self.content), max_chars)
        if self.literal:
            texts = [token.replace(self.literal, self.content) for token in unique]
        else:
            bounds = zip(unique, group_starts(counts).tolist(), counts.cumsum().tolist(), strict=True)
            texts = [replaced(token, starts[a:b], ends[a:b], self.content)[0] for token, a, b in bounds]
        return list(map(texts.__getitem__, place.tolist()))


@DECODERS.add
class Strip(Decoder):
    """Removes a character from the start or the end of each token, usually the space that encoding added."""

    known_by_shape = True

    content: Char
    start: Count
    stop: Count

    def can_resume(self, *, is_joined: bool) -> bool:
        return not self.stop and not self.content.isalpha()

    def decode(self, tokens: list[str]) -> list[str]:
        return list(map(self._strip, tokens))

    def _strip(self, token: str) -> str:
        size = len(token)
        head = min(size - len(token.lstrip(self.content)), self.start)
        tail = min(size - len(token.rstrip(self.content)), self.stop)
        if head + tail > size or tail == size < self.stop:
            problem = f"the library fails when it has to strip more than all of {quote(token)}"
            raise self.encode_error(f"{problem}; set this to 0", "stop")
        return token[head : size - tail]


@DECODERS.add
class Fuse(Decoder):
    """Joins all tokens into one string."""

    joins = resumes = True

    def decode(self, tokens: list[str]) -> list[str]:
        return ["".join(tokens)]


@DECODERS.add
class ByteFallback(Decoder):
    """Turns each run of byte tokens, such as <0xE6>, back into the characters that they encode."""

    resumes = True

    def decode(self, tokens: list[str]) -> list[str]:
        values = {token: byte for token in set(tokens) if (byte := byte_of_token(token)) is not None}
        texts: list[str] = []
        for are_bytes, group in groupby(tokens, values.__contains__):
            run = list(group)
            texts += _read_bytes(bytes(map(values.__getitem__, run))) if are_bytes else run
        return texts


def _read_bytes(data: bytes) -> list[str]:
    try:
        return [data.decode()]
    except UnicodeDecodeError:
        return ["\ufffd"] * len(data)  # one invalid byte replaces the whole run, as in the library


@DECODERS.add
class ByteLevel2(Decoder):
    """Turns each byte-level character back into its byte, and reads the bytes as UTF-8."""

    type = "ByteLevel"
    joins = resumes = True
    formats: ClassVar[tuple[Format, ...]] = ("2.0",)

    def decode(self, tokens: list[str]) -> list[str]:
        data = from_alphabet("".join(tokens)) or b"".join(map(token_bytes, tokens))
        return [data.decode(errors="replace")]


@DECODERS.add
class ByteLevel(ByteLevelOptions, ByteLevel2):
    """Turns each byte-level character back into its byte, and reads the bytes as UTF-8."""

    formats = ("1.0",)


@DECODERS.add
class Metaspace(MetaspaceOptions, Decoder):
    """Turns the space marker, usually ▁, back into a space, and drops the markers of the first token."""

    resumes = True

    def decode(self, tokens: list[str]) -> list[str]:
        first = " " if self.prepend_scheme == "never" else ""
        return [token.replace(self.replacement, " " if i else first) for i, token in enumerate(tokens)]
