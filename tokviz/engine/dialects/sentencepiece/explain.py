"""Explains SentencePiece's models in SentencePiece's terms."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from tokviz.engine.dialects.sentencepiece.bpe import ScoreBPE
from tokviz.engine.dialects.sentencepiece.lookup import SentencePieceChar, SentencePieceWord
from tokviz.engine.dialects.sentencepiece.model import PieceModel
from tokviz.engine.dialects.sentencepiece.unigram import SentencePieceUnigram
from tokviz.engine.explain import BpeExplanation, Explanation, UnigramExplanation
from tokviz.engine.explain.base import explains, listed
from tokviz.engine.models.unigram import UNKNOWN_PENALTY
from tokviz.errors import counted


def _unknown_notes(model: PieceModel, texts: Iterable[str]) -> Iterator[str]:
    if missing := [text for text in texts if text not in model.matchable]:
        fate = (
            "byte fallback writes each as UTF-8 bytes"
            if model.byte_fallback
            else "a run is one unknown piece"
        )
        yield f"No piece matches {listed(missing)}; {fate}."


def _control_notes(model: PieceModel, text: str) -> Iterator[str]:
    controls = (model.vocab[id][0] for id in model.control_ids)
    if typed := [piece for piece in controls if piece in text and piece not in model.matchable]:
        yield f"A control piece never matches text, so this is ordinary text here: {listed(typed)}."


def _user_defined(model: PieceModel, tokens: list[str]) -> list[str]:
    return [token for token in tokens if token in model.user_defined.strings]


@explains(ScoreBPE)
class ScoreBpeExplanation(BpeExplanation):
    """The merges that SentencePiece's BPE made in a text."""

    @property
    def model(self) -> ScoreBPE:
        assert isinstance(self.tokenizer.model, ScoreBPE)
        return self.tokenizer.model

    @cached_property
    def _merged(self) -> list[str]:
        parts = self.model.split_into_parts([self.word])[0]
        return [piece for part in parts for piece in self.model.merged_pieces(part)]

    @cached_property
    def _unused(self) -> list[str]:
        return [piece for piece in self._merged if len(piece) > 1 and piece not in self.model.matchable]

    @property
    def summary(self) -> str:
        if self._unused:
            return f"Merging, and then splitting the unused pieces, gives {counted(len(self.ids), 'token')}."
        return super().summary

    @cached_property
    def notes(self) -> list[str]:
        model, notes = self.model, []
        if len(self.symbol_ids) > len(self.ids):
            notes.append("A pair's rank is the place of its piece's score: rank 0 has the highest score.")
        if whole := _user_defined(model, self.tokens):
            notes.append(f"A user-defined piece starts whole and never merges: {listed(whole)}.")
        if self._unused:
            notes.append(
                f"After merging, an unused piece is split into its parts again: {listed(self._unused)}."
            )
        final = (text for piece in self._merged for text in model.resplit(piece))
        return [*notes, *_unknown_notes(model, final), *_control_notes(model, self.word)]


@explains(SentencePieceUnigram)
class PieceUnigramExplanation(UnigramExplanation):
    """The paths that SentencePiece's Unigram considered for a text."""

    @property
    def model(self) -> SentencePieceUnigram:
        assert isinstance(self.tokenizer.model, SentencePieceUnigram)
        return self.tokenizer.model

    @cached_property
    def notes(self) -> list[str]:
        model = self.model
        penalty = f"Such a character scores {UNKNOWN_PENALTY:g} below the lowest normal piece."
        notes = [f"{note} {penalty}" for note in _unknown_notes(model, self._parts())]
        if whole := _user_defined(model, self.tokens):
            notes.append(f"A user-defined piece scores 0.1 for each byte after its first: {listed(whole)}.")
        if close := model.close_parts(self.word):
            notes.append(
                f"Two paths nearly tie in {listed(close)}. The scores of the whole text are added as 32-bit "
                "floats, so other text before it can change which path wins."
            )
        return [*notes, *_control_notes(model, self.word)]


@explains(SentencePieceWord)
@explains(SentencePieceChar)
class LookupExplanation(Explanation):
    """What the word model or the character model looked up in a text."""

    @cached_property
    def _texts(self) -> list[str]:
        model = self.tokenizer.model
        assert isinstance(model, PieceModel)
        return model.split_pieces(self.word)

    @property
    def summary(self) -> str:
        unit = "word" if isinstance(self.tokenizer.model, SentencePieceWord) else "symbol"
        return f"Looking up {counted(len(self._texts), unit)} gives {counted(len(self.ids), 'token')}."

    @property
    def notes(self) -> list[str]:
        model = self.tokenizer.model
        assert isinstance(model, PieceModel)
        return [*_unknown_notes(model, self._texts), *_control_notes(model, self.word)]
