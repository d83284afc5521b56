"""Draws why two tokenizers differ."""
