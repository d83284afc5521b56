"""Draws a vocabulary, one token's card, and the overlap of two vocabularies."""
