"""Draws how the model split one word."""
