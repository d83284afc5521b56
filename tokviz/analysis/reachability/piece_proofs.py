"""Proves that one of SentencePiece's models never chooses a piece. The reasoning is in `model_proofs.py`."""

from tokviz.analysis.reachability.model_proofs import (
    NOT_UTF8,
    ModelProver,
    UnreachableProof,
    in_model,
    model_prover,
)
from tokviz.engine.dialects.sentencepiece.bpe import ScoreBPE
from tokviz.engine.dialects.sentencepiece.lookup import SentencePieceChar, SentencePieceWord
from tokviz.engine.dialects.sentencepiece.model import PieceModel
from tokviz.engine.dialects.sentencepiece.unigram import SentencePieceUnigram
from tokviz.engine.stages.decoders import byte_of_token
from tokviz.engine.text.byte_level import UTF8_BYTES
from tokviz.errors import quote

#: How far the 32-bit total of a long text can move a path's score, for each character.
_ROUNDING_A_CHARACTER = 0.01


class _PieceProver(ModelProver[PieceModel]):
    def matches_despite_duplicate(self, token: str, id: int) -> bool:
        return self.model.matchable.get(token) == id != self.model.vocabulary.ids[token]

    def may_come_from_fallback(self, token: str) -> bool:
        byte = self._byte(token)
        return byte is not None and byte in UTF8_BYTES and not self._has_own_piece(byte)

    def find(self, token: str, id: int) -> UnreachableProof | None:
        model = self.model
        if not token:
            return super().find(token, id)
        ids, _, texts = model.tokenize(token)
        if id in ids:
            return None
        if (byte := self._byte(token)) is not None:
            return in_model(f"{quote(chr(byte))} has its own piece.") if byte < 128 else NOT_UTF8
        if id in model.unused_ids:
            return in_model("It is marked as unused.", "model.unused_ids")
        return self._split_otherwise(token, id, list(texts))

    def _byte(self, token: str) -> int | None:
        return byte_of_token(token) if self.model.byte_fallback else None

    def _has_own_piece(self, byte: int) -> bool:
        return byte < 128 and chr(byte) in self.model.matchable

    def _split_otherwise(self, token: str, id: int, texts: list[str]) -> UnreachableProof | None:
        """Return a proof that the model never chooses a piece, because it splits its text into `texts`.

        Return None if the scores are so close that rounding could decide.
        """
        model = self.model
        if isinstance(model, SentencePieceUnigram):
            path = [model.matchable.get(text) for text in model.pieces(token)]
            lead = (
                sum(model.scores.unknown if i is None else model.scores[i] for i in path) - model.scores[id]
            )
            is_clear = lead > _ROUNDING_A_CHARACTER * len(token)
            return in_model(f"Its parts {quote(texts)} always score higher together.") if is_clear else None
        if isinstance(model, ScoreBPE):
            return in_model(f"Merging its characters always stops at {quote(texts)}.")
        return in_model(f"The model always splits it into {quote(model.split_pieces(token))}.")


for _model in (ScoreBPE, SentencePieceUnigram, SentencePieceWord, SentencePieceChar):
    model_prover.register(_model, _PieceProver)
