"""The steps of SentencePiece's decoding, in the order in which they run.

A step marks its result as `Verbatim` if later steps must not change it: a ▁ that comes from bytes stays a ▁.
"""

import codecs
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby
from typing import Any

from tokviz.engine.dialects.sentencepiece import normalizers
from tokviz.engine.dialects.sentencepiece.normalizers import SPACE_MARKER
from tokviz.engine.models.vocabulary import BYTE_TOKENS
from tokviz.engine.stages.decoders import DECODERS, Decoder, Verbatim
from tokviz.engine.stages.normalizers import Normalizer
from tokviz.engine.text.pieces import Pieces
from tokviz.formats.json.schema import FieldError

_BYTE_OF_PIECE = {piece: byte for byte, piece in enumerate(BYTE_TOKENS)}
# Python writes one U+FFFD for an incomplete character, and SentencePiece writes one for each of its bytes.
_EACH_BYTE = "tokviz.replace_each_byte"
codecs.register_error(_EACH_BYTE, lambda error: ("\ufffd", error.start + 1))


@DECODERS.add
class UnknownSurface(Decoder):
    """Writes unk_surface in place of each unknown piece. The text that the piece replaced is lost."""

    private = True
    resumes = True

    unk_piece: str
    unk_surface: str

    def decode(self, tokens: list[str]) -> list[str]:
        surface = Verbatim(self.unk_surface)
        return [surface if t == self.unk_piece and type(t) is not Verbatim else t for t in tokens]


@DECODERS.add
class BytePieces(Decoder):
    """Reads each run of byte pieces, such as <0xE6>, as UTF-8. Each byte that is not part of a whole
    character becomes U+FFFD.
    """

    private = True
    resumes = True

    def decode(self, tokens: list[str]) -> list[str]:
        texts: list[str] = []
        for are_bytes, run in groupby(tokens, lambda t: t in _BYTE_OF_PIECE and type(t) is not Verbatim):
            if are_bytes:
                texts.append(Verbatim(bytes(map(_BYTE_OF_PIECE.__getitem__, run)).decode(errors=_EACH_BYTE)))
            else:
                texts += run
        return texts


@DECODERS.add
class RemoveDummyPrefix(Decoder):
    """Removes one ▁ from the start of the first piece, because encoding removes or adds a space there."""

    private = True
    resumes = True

    #: If the first piece is only a ▁, the next piece loses its ▁ too.
    remove_extra_whitespaces: bool = False

    def decode(self, tokens: list[str]) -> list[str]:
        texts = list(tokens)
        for index, token in enumerate(tokens):
            if type(token) is not Verbatim:
                texts[index] = token.removeprefix(SPACE_MARKER)
            if texts[index] or (token and not self.remove_extra_whitespaces):
                break
        return texts


@DECODERS.add
class UnescapeWhitespaces(Decoder):
    """Replaces each ▁ in the pieces by a space."""

    private = True
    resumes = True

    def decode(self, tokens: list[str]) -> list[str]:
        return [t if type(t) is Verbatim else t.replace(SPACE_MARKER, " ") for t in tokens]


@DECODERS.add
class Denormalizer(Decoder):
    """Joins the pieces, and replaces characters by a second table in the model's file."""

    private = True

    name: str = ""
    precompiled_charsmap: str
    add_dummy_prefix: bool = False
    remove_extra_whitespaces: bool = False
    escape_whitespaces: bool = False

    @cached_property
    def _steps(self) -> list[Normalizer]:
        place: dict[str, Any] = {"format": self.format, "dialect": self.dialect, "keys": self.keys}
        escape = self.escape_whitespaces
        steps = (
            (True, normalizers.CharacterMap(precompiled_charsmap=self.precompiled_charsmap, **place)),
            (
                self.remove_extra_whitespaces,
                normalizers.RemoveExtraWhitespaces(escape_whitespaces=escape, **place),
            ),
            (self.add_dummy_prefix, normalizers.AddDummyPrefix(**place)),
            (escape, normalizers.EscapeWhitespaces(**place)),
        )
        return [step for is_on, step in steps if is_on]

    def load_errors(self) -> Iterator[FieldError]:
        return self._steps[0].load_errors()

    def decode(self, tokens: list[str]) -> list[str]:
        pieces = Pieces.of(["".join(tokens)]).without_empty()
        for step in self._steps:
            pieces = step.apply(pieces)
        return ["".join(pieces.texts)]
