"""Draws the diagnosis of mismatched ids."""
