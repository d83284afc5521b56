"""Draws a trace: the tokens, and the steps that led to them."""
