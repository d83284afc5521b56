"""Draws the statistics of tokenizers on a corpus."""
