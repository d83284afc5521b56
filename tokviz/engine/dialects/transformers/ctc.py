"""The steps of transformers' Wav2Vec2CTCTokenizer that the `tokenizers` library does not have."""

from itertools import groupby

from tokviz.engine.stages.decoders import DECODERS, Decoder
from tokviz.engine.stages.normalizers import NORMALIZERS, Normalizer
from tokviz.engine.text.arrays import group_index, ints
from tokviz.engine.unicode import Rewrite


@NORMALIZERS.add
class Uppercase(Normalizer):
    """Upper-cases the text. For a CTC vocabulary of capital letters, `do_lower_case` turns this on."""

    private = True

    def normalize(self, text: str) -> Rewrite:
        upper = text.upper()
        return upper, None if len(upper) == len(text) else group_index(ints(len(c.upper()) for c in text))


@DECODERS.add
class CTCCollapse(Decoder):
    """Collapses repeated tokens, removes the blank token, turns the word delimiter into a space, and strips
    whitespace from both ends.
    """

    private = True

    pad_token: str | None
    word_delimiter_token: str | None
    replacement: str
    lowercase: bool

    def decode(self, tokens: list[str]) -> list[str]:
        kept = (token for token, _ in groupby(tokens) if token != self.pad_token)
        text = "".join(self.replacement if token == self.word_delimiter_token else token for token in kept)
        return [text.strip().lower() if self.lowercase else text.strip()]
