"""Explains llama.cpp's BPE, in which a symbol need not be in the vocabulary."""

from collections.abc import Iterator
from functools import cached_property

from tokviz.engine.dialects.llama_cpp.bpe import GgufBPE
from tokviz.engine.explain.base import explains, listed
from tokviz.engine.explain.bpe import BpeExplanation
from tokviz.errors import counted


@explains(GgufBPE)
class GgufBpeExplanation(BpeExplanation):
    """The merges that llama.cpp made in one word."""

    @property
    def model(self) -> GgufBPE:
        assert isinstance(self.tokenizer.model, GgufBPE)
        return self.tokenizer.model

    @cached_property
    def _merged(self) -> list[str]:
        """The symbols after the last merge."""
        return list(self.model.merge(*self.model.symbols(self.word))[2])

    @property
    def summary(self) -> str:
        if self.taken_whole:
            line_breaks = "The word has only line breaks, and it is in the vocabulary: no merge ran."
            return super().summary if self.model.ignore_merges else line_breaks
        symbols = len(self.symbol_ids)
        return (
            f"{counted(symbols, 'starting symbol')} and {counted(symbols - len(self._merged), 'merge')} "
            f"give {counted(len(self.ids), 'token')}."
        )

    def _fallback_notes(self) -> Iterator[str]:
        model = self.model
        absent = [symbol for symbol in self._merged if symbol not in model.vocabulary.ids]
        if covered := [symbol for symbol in absent if None not in model.byte_ids(symbol)]:
            yield f"Not in the vocabulary: {listed(covered)}; after merging, each is written as UTF-8 bytes."
        if lost := [symbol for symbol in absent if None in model.byte_ids(symbol)]:
            yield f"Not in the vocabulary: {listed(lost)}; after merging, each byte with no token is dropped."
        if self.tokenizer.byte_level and " " in self.word:
            yield "This vocabulary stores a space as Ġ: give the word in that form."
        if model.ignore_merges and self.word:
            yield "ignore_merges is on, but the whole word is not in the vocabulary, so the merges run."
