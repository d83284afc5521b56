"""The arguments of one `encode` call, as one record that every layer uses."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tokviz.errors import TokvizError, quote

#: A text, or the words of a pre-split text.
Text = str | Sequence[str]


@dataclass(frozen=True)
class EncodeInput:
    """A text or a pair of texts, and whether the template's special tokens are added."""

    text: Text
    pair: Text | None = None
    add_special_tokens: bool = True

    @property
    def texts(self) -> tuple[Text, ...]:
        """The text, followed by the pair if there is one."""
        return (self.text,) if self.pair is None else (self.text, self.pair)

    @cached_property
    def sources(self) -> tuple[str, ...]:
        """Every string to encode: each text, or each word of a pre-split text."""
        return tuple(source for text in self.texts for source in checked_strings(text))

    @property
    def first_count(self) -> int:
        """How many of the `sources` belong to the first text."""
        return 1 if isinstance(self.text, str) else len(self.text)

    def validate(self) -> None:
        """Raise TokvizError if the text or the pair cannot be encoded by any tokenizer."""
        _ = self.sources


def checked_strings(text: object) -> Sequence[str]:
    """Return a text as a list of strings. Raise TokvizError if it is not a valid text or list of words."""
    words = [text] if isinstance(text, str) else text
    if not isinstance(words, list | tuple) or not all(isinstance(word, str) for word in words):
        raise TokvizError(
            f"{quote(text)} is not a text. Give a string, or a list of strings for pre-split words."
        )
    try:
        "".join(words).encode()
    except UnicodeEncodeError as error:
        raise TokvizError(
            f"The text has a lone surrogate, U+{ord(error.object[error.start]):04X}, at {error.start}. "
            "It is half of a character and cannot be tokenized: remove it, or decode the text again."
        ) from None
    return words
