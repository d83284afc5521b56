"""A vocabulary as a table: search it, inspect one token, or compare it with another vocabulary."""

from tokviz.analysis.vocabulary.listing import Listing, vocabulary
from tokviz.analysis.vocabulary.overlap import VocabularyComparison, compare_vocabularies

__all__ = ["Listing", "VocabularyComparison", "compare_vocabularies", "vocabulary"]
