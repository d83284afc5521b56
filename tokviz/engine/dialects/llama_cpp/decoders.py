"""The steps of llama.cpp's `llama_detokenize`."""

import codecs
import re
from functools import cached_property

from tokviz.engine.stages.decoders import DECODERS, Decoder, Verbatim
from tokviz.engine.text.byte_level import from_alphabet


@DECODERS.add
class TokenToPiece(Decoder):
    """Turns each token into its text, by its type. A normal token gets its spaces or bytes back, a byte token
    gives one byte, a control or user-defined token stays as it is, and an unused token gives nothing.
    """

    private = True
    resumes = True

    #: Normal tokens are written in byte-level characters. Otherwise they have ▁ for a space.
    byte_level: bool
    byte_tokens: list[str] = []  # noqa: RUF012
    unused_tokens: list[str] = []  # noqa: RUF012

    @cached_property
    def _typed(self) -> dict[str, bytes]:
        return {token: _byte(token) for token in self.byte_tokens} | dict.fromkeys(self.unused_tokens, b"")

    def decode(self, tokens: list[str]) -> list[str]:
        """Return one text for each token. A character that has several tokens goes to the last of them."""
        known = {token: self._bytes(token) for token in set(tokens)}
        reader = codecs.getincrementaldecoder("utf-8")(errors="replace")
        texts = [reader.decode(t.encode() if isinstance(t, Verbatim) else known[t]) for t in tokens]
        if texts:
            texts[-1] += reader.decode(b"", final=True)
        return texts

    def _bytes(self, token: str) -> bytes:
        if token in self._typed:
            return self._typed[token]
        if not self.byte_level:
            return token.replace("▁", " ").encode()
        return from_alphabet(token) or b"".join(
            from_alphabet(char) or f"[UNK_BYTE_0x{char.encode().hex()}{token}]".encode() for char in token
        )


def _byte(token: str) -> bytes:
    """Return the byte of a byte token. llama.cpp reads only the fourth and fifth characters."""
    digits = re.match("[0-9A-Fa-f]+", token[3:5])
    return bytes([int(digits[0], 16) if digits else 0])


@DECODERS.add
class RemoveSpacePrefix(Decoder):
    """Removes one space from the start of the first token. If the first token is BOS, the space after it
    stays.
    """

    private = True
    resumes = True

    def decode(self, tokens: list[str]) -> list[str]:
        return [token.removeprefix(" ") for token in tokens[:1]] + tokens[1:]


@DECODERS.add
class CleanSpaces(Decoder):
    """Removes a space before ? ! . , and before 's 'm 're 've, and the spaces around a lone apostrophe."""

    private = True

    def decode(self, tokens: list[str]) -> list[str]:
        text = re.sub(" (?=[?!.,])", "", "".join(tokens)).replace(" ' ", "'")
        return [re.sub(" (?='(?:s|m|re|ve))", "", text)]
