"""Draws the findings of a check."""
