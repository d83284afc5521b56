"""Explains how a model split one word. Every decision comes from the log of the model's own run.

Importing a module registers its explanation for a model, with `@explains(ModelClass)`.
"""

from tokviz.engine.explain.base import Explanation, Untouched
from tokviz.engine.explain.bpe import BpeExplanation
from tokviz.engine.explain.llama_cpp import GgufBpeExplanation
from tokviz.engine.explain.unigram import UnigramExplanation
from tokviz.engine.explain.wordlevel import WordLevelExplanation
from tokviz.engine.explain.wordpiece import WordPieceExplanation

__all__ = [
    "BpeExplanation",
    "Explanation",
    "GgufBpeExplanation",
    "UnigramExplanation",
    "Untouched",
    "WordLevelExplanation",
    "WordPieceExplanation",
]
