"""Vocabulary: every token, to search, sort and look into."""

from tokviz.ui.pages.vocabulary import browse

browse()
