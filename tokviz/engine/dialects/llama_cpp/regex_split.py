r"""Splits text by one pattern of a named pre-tokenizer, as llama.cpp's `unicode_regex_split` does.

C++'s regex engine knows no Unicode classes. So if a pattern has one, llama.cpp first collapses the text: each
character outside ASCII becomes one character that represents its class. We do the same, and then search with
the engine's own `Pattern`. For `\p{L}+`, the text `é東!` is searched as `ªª!`.
"""

import functools
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from tokviz.engine.config.dialect import TOKENIZERS_0_23
from tokviz.engine.dialects.llama_cpp.unicode import CharMap, in_ranges, mapped, members
from tokviz.engine.patterns import Pattern
from tokviz.engine.stages.pre_tokenizers import PRE_TOKENIZERS, PreTokenizer, carry_through_matches
from tokviz.engine.text.arrays import group_index, ints, ranges
from tokviz.engine.text.boundary import Boundary
from tokviz.engine.text.pieces import Splits
from tokviz.engine.text.split_behavior import runs, split
from tokviz.engine.unicode import code_points
from tokviz.engine.unicode.points import CODE_SPACE
from tokviz.errors import TokvizError
from tokviz.formats.json.schema import FieldError

_REPRESENTATIVES = {"letter": "ª", "number": "²", "mark": "\u0300", "punctuation": "¡", "symbol": "¢"}
_NO_CLASS, _WHITESPACE, _HAN_LETTER, _UNASSIGNED_HAN = "\x81", "\v", "\u4e00", "\ufaff"
_HAN = (
    *((0x3400, 0x4DBF), (0x4E00, 0x9FFF), (0xF900, 0xFAFF)),
    *((0x20000, 0x2A6DF), (0x2A700, 0x2EBEF), (0x2F800, 0x2FA1F)),
)
#: What llama.cpp means by these parts of a pattern, in Oniguruma's syntax.
_MEANINGS = {
    **{rf"\p{{L{case}}}": r"\p{L}" for case in "ultmo"},
    r"\p{S}": r"[\p{S}&&[^~]]",
    r"\p{Han}": f"[{_HAN_LETTER}{_UNASSIGNED_HAN}]",
    r"\d": "[0-9]",
}


@PRE_TOKENIZERS.add
class RegexSplit(PreTokenizer):
    """Splits by one pattern of the pre-tokenizer that the file names. Each match becomes a word, and so does
    the text between two matches. llama.cpp does not tell upper case from lower case outside ASCII.
    """

    private = True

    #: The value of `tokenizer.ggml.pre` that the pattern belongs to. It is only shown.
    pre: str = ""
    pattern: str

    @cached_property
    def _compiled(self) -> Pattern:
        source = re.sub(r"\\p\{\w+\}|\\.", lambda match: _MEANINGS.get(match[0], match[0]), self.pattern)
        source = re.sub(r"(?<!\\)\$\Z", r"\\z", source)
        return Pattern(source, syntax="oniguruma", dialect=TOKENIZERS_0_23)

    def load_errors(self) -> Iterator[FieldError]:
        try:
            _ = self._compiled
        except TokvizError as error:
            yield self.load_error(str(error), "pattern")

    def find_words(self, texts: list[str]) -> Splits:
        return split(texts, Splits(*self._compiled.find(self._collapsed(texts))), "Isolated")

    def carry_pair(self, pair: str) -> Boundary | None:
        return carry_through_matches(self._compiled, pair, searched=self._collapsed([pair])[0])

    def _collapsed(self, texts: list[str]) -> list[str]:
        text = "".join(texts)
        if text.isascii():
            return texts
        text = mapped(text, _collapsing(classes=r"\p{" in self.pattern, han=r"\p{Han}" in self.pattern))
        return [text[start:end] for start, end in pairwise(accumulate(map(len, texts), initial=0))]


@functools.cache
def _collapsing(*, classes: bool, han: bool) -> CharMap:
    """Return a table that maps each non-ASCII code point to the character that represents its class.

    Without `classes` and `han`, only whitespace is mapped.
    """
    table = np.arange(CODE_SPACE, dtype=np.uint32)
    if classes:
        table[:] = ord(_NO_CLASS)
        for name, char in _REPRESENTATIVES.items():
            table[members(name)] = ord(char)
    if han:
        is_han = in_ranges(_HAN)
        table[is_han] = np.where(members("letter")[is_han], ord(_HAN_LETTER), ord(_UNASSIGNED_HAN))
    table[members("whitespace")] = ord(_WHITESPACE)
    table[:128] = np.arange(128)
    return table


@PRE_TOKENIZERS.add
class DigitGroups(PreTokenizer):
    """Splits after each group of three digits, counted from the end of the number: 1234567 gives 1, 234 and
    567. The first group stays with the text before it.
    """

    private = True

    def find_words(self, texts: list[str]) -> Splits:
        is_digit = members("number").take(code_points("".join(texts)))
        numbers = runs(texts, is_digit.astype(np.int64))
        groups = -(-(numbers.ends - numbers.starts) // 3)
        ends = numbers.ends.repeat(groups) + 3 * ranges(1 - groups, groups)
        counts = np.bincount(group_index(numbers.counts).repeat(groups), minlength=len(texts))
        return split(texts, Splits(ints(counts), ends, ends), "Isolated")
