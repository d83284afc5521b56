"""Draws the explanations of a selected span of text."""
