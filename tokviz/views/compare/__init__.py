"""Draws two tokenizers side by side."""
