"""Draws the small views of the lessons."""
