"""The models, which split one word into tokens of a vocabulary. Importing a module registers its model."""

from tokviz.engine.models.base import MODELS, SAME_SPAN, Model, Subwords
from tokviz.engine.models.bpe import BPE
from tokviz.engine.models.loading import model_type_by_shape, read_model
from tokviz.engine.models.priority_bpe import PriorityBPE
from tokviz.engine.models.unigram import Unigram
from tokviz.engine.models.vocabulary import Vocabulary
from tokviz.engine.models.wordlevel import WordLevel
from tokviz.engine.models.wordpiece import WordPiece

__all__ = [
    "BPE",
    "MODELS",
    "SAME_SPAN",
    "Model",
    "PriorityBPE",
    "Subwords",
    "Unigram",
    "Vocabulary",
    "WordLevel",
    "WordPiece",
    "model_type_by_shape",
    "read_model",
]
