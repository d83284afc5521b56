"""Finds a text that produces a token, or proves that no text can."""
