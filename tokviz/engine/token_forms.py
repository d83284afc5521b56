"""Says what a stored token means: `Ġthe` and `▁the` are both " the", and `##ing` continues a word."""

from dataclasses import dataclass

from tokviz.engine.pipeline_parts import PipelineParts
from tokviz.engine.stages import decoders, normalizers, piece_normalizers, pre_tokenizers
from tokviz.engine.text.byte_level import token_bytes

_METASPACES = (pre_tokenizers.Metaspace, piece_normalizers.Metaspace, decoders.Metaspace)


@dataclass(frozen=True)
class TokenMeaning:
    """The bytes that one stored token represents, and whether the token continues or ends a word."""

    #: The text in UTF-8, without prefix or suffix. A byte-level token may be only part of a character.
    data: bytes
    #: The token has the continuation prefix.
    continues: bool = False
    #: The token is a byte token such as `<0xE6>`.
    is_byte: bool = False
    #: The token has the end-of-word suffix.
    ends_word: bool = False


@dataclass(frozen=True)
class TokenConventions:
    """How one tokenizer's vocabulary writes spaces, bytes and parts of words."""

    byte_level: bool
    byte_tokens: bool
    space_marker: str
    prefix: str
    suffix: str
    #: The added tokens, which mean exactly their own text.
    literal: frozenset[str]

    @classmethod
    def of(cls, parts: PipelineParts) -> "TokenConventions":
        model, components = parts.model, parts.components
        return cls(
            byte_level=model.reads_bytes
            or any(isinstance(c, pre_tokenizers.ByteLevel | normalizers.ByteLevel) for c in components),
            byte_tokens=model.uses_byte_fallback
            or any(isinstance(c, decoders.ByteFallback) for c in components),
            space_marker=_space_marker(parts),
            prefix=model.subword_prefix,
            suffix=model.word_suffix,
            literal=frozenset(parts.added.ids),
        )

    def read(self, token: str) -> TokenMeaning:
        """Return what a token in stored form means."""
        if self.byte_tokens and (byte := decoders.byte_of_token(token)) is not None:
            return TokenMeaning(bytes([byte]), is_byte=True)
        if token in self.literal:
            return TokenMeaning(token.encode())
        continues = bool(self.prefix) and token.startswith(self.prefix) and token != self.prefix
        token = token.removeprefix(self.prefix) if continues else token
        ends_word = bool(self.suffix) and token.endswith(self.suffix)
        token = token.removesuffix(self.suffix)
        data = token_bytes(token) if self.byte_level else token.encode()
        if self.space_marker:
            data = data.replace(self.space_marker.encode(), b" ")
        return TokenMeaning(data, continues, ends_word=ends_word)

    def read_all(self, tokens: list[str]) -> tuple[list[str], dict[int, TokenMeaning]]:
        """Return each token's text, and by index the meanings of the tokens that may be more than a text.

        This is much faster than `read`. A byte of an incomplete character is a `surrogateescape` surrogate.
        """
        texts = tokens
        if self.byte_level:
            texts = [token_bytes(token).decode(errors="surrogateescape") for token in tokens]
        marker, literal, suffix = self.space_marker, self.literal, self.suffix
        texts = [text.replace(marker, " ") for text in texts] if marker else list(texts)
        prefixes = tuple(filter(None, ("<0x", self.prefix)))
        meanings = {
            index: self.read(token)
            for index, token in enumerate(tokens)
            if token.startswith(prefixes) or token in literal or (suffix and token.endswith(suffix))
        }
        for index, meaning in meanings.items():
            texts[index] = meaning.data.decode(errors="surrogateescape")
        return texts, meanings


def _space_marker(parts: PipelineParts) -> str:
    """Return the character that represents a space in the vocabulary, such as `▁`, or "" if none does."""
    for component in parts.components:
        if component.space_marker:
            return component.space_marker
        if isinstance(component, _METASPACES):
            return component.replacement
        if (
            isinstance(component, normalizers.Replace)
            and component.literal == " "
            and len(component.content) == 1
        ):
            return component.content
        if isinstance(component, decoders.Replace) and component.content == " " and component.literal == "▁":
            return component.literal
    return ""
