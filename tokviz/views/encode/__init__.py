"""Draws the tokens of an encoding."""
