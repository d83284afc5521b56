"""llama.cpp's WPM, which is its WordPiece for BERT models, with the steps that prepare the text."""

import functools
from collections.abc import Iterator

import numpy as np

from tokviz.engine.dialects.llama_cpp.unicode import char_map, in_ranges, mapped, members
from tokviz.engine.models import MODELS, WordPiece
from tokviz.engine.stages.normalizers import NORMALIZERS, CharNormalizer
from tokviz.engine.stages.pre_tokenizers import PRE_TOKENIZERS, CharPreTokenizer, PreTokenizer
from tokviz.engine.text.aligned_edits import prepended, without
from tokviz.engine.text.arrays import Bools
from tokviz.engine.text.pieces import Pieces, Splits
from tokviz.engine.text.split_behavior import runs
from tokviz.engine.unicode import Rewrite, code_points
from tokviz.formats.json.schema import Count, FieldError

_CHINESE = (
    *((0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x2A6DF)),
    *((0x2A700, 0x2B81F), (0x2B920, 0x2CEAF), (0x2F800, 0x2FA1F)),
)


@NORMALIZERS.add
class BaseCharacters(CharNormalizer):
    """Replaces each character by the first character of its NFD form: é becomes e, and 한 becomes ᄒ. An
    accent that is a separate character stays.
    """

    private = True

    def normalize(self, text: str) -> Rewrite:
        return text if text.isascii() else mapped(text, char_map("nfd")), None


@NORMALIZERS.add
class RemoveControls(CharNormalizer):
    """Removes control and format characters, private-use characters and U+FFFD. Whitespace stays."""

    private = True

    def normalize(self, text: str) -> Rewrite:
        return without(text, _removed().take(code_points(text)))


@NORMALIZERS.add
class ToLower(CharNormalizer):
    """Turns each letter into one lower-case letter. llama.cpp does this even for a cased BERT model."""

    private = True

    def normalize(self, text: str) -> Rewrite:
        return text.lower() if text.isascii() else mapped(text, char_map("lowercase")), None


@PRE_TOKENIZERS.add
class WordSplit(CharPreTokenizer):
    """Splits at whitespace. Each punctuation mark, ASCII symbol and Chinese character is its own word."""

    private = True

    def find_words(self, texts: list[str]) -> Splits:
        points = code_points("".join(texts))
        is_alone = _isolated().take(points)
        return runs(texts, np.where(members("whitespace").take(points), 0, 1 + is_alone), is_alone)


@PRE_TOKENIZERS.add
class PhantomSpace(PreTokenizer):
    """Puts ▁ before each word. A GGUF vocabulary marks the start of a word with ▁, and has no ## prefix."""

    private = True

    @property
    def space_marker(self) -> str:
        return "▁"

    def apply(self, pieces: Pieces) -> Pieces:
        return pieces.rewrite(lambda text: prepended(self.space_marker, text))


@MODELS.add
class WPM(WordPiece):
    """Takes the longest token that starts the word, and repeats that on the rest. If any part has no match,
    the whole word becomes the unknown token. A word may have any length.
    """

    private = True

    continuing_subword_prefix: str = ""
    max_input_chars_per_word: Count | None = None

    def load_errors(self) -> Iterator[FieldError]:
        return iter(())


@functools.cache
def _removed() -> Bools:
    return members("control") & ~members("whitespace") | in_ranges([(0xFFFD, 0xFFFD)])


@functools.cache
def _isolated() -> Bools:
    return members("punctuation") | members("symbol") & in_ranges([(0, 0x7E)]) | in_ranges(_CHINESE)
