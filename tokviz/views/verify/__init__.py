"""Draws the result of running a golden file."""
