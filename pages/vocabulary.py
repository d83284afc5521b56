"""Vocabulary: every token, to search, sort and look into."""

from tokviz.ui.vocabulary import browse

browse()
