"""Draws a parity check: one row for each program that can read a model."""
