"""SentencePiece's word model and character model, which only look pieces up."""

from tokviz.engine.dialects.sentencepiece.model import PieceModel
from tokviz.engine.dialects.sentencepiece.normalizers import SPACE_MARKER
from tokviz.engine.models.base import MODELS
from tokviz.engine.text.arrays import Bools
from tokviz.engine.unicode import code_points


@MODELS.add
class SentencePieceWord(PieceModel):
    """Splits the text before each ▁, and looks each word up whole. A run of unknown words is one piece."""

    splits_words = False

    def pieces(self, part: str) -> list[str]:
        return [part]

    def _separates(self, text: str) -> Bools:
        is_marker: Bools = code_points(text)[1:] == ord(SPACE_MARKER)
        return is_marker


@MODELS.add
class SentencePieceChar(PieceModel):
    """Looks up each character, or a whole user-defined piece. A run of unknown characters is one piece."""

    def pieces(self, part: str) -> list[str]:
        return self.user_defined.split(part)
