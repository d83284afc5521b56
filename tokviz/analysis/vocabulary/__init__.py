"""A vocabulary as a table: search it, look at one token, or set it beside another vocabulary."""

from tokviz.analysis.vocabulary.overlap import VocabularyComparison, compare_vocabularies

__all__ = ["VocabularyComparison", "compare_vocabularies"]
