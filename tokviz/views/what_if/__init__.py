"""Draws the effect of what-if edits."""
