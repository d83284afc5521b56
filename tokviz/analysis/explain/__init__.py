"""Explains a selected span of text: why it is not one token, and how it becomes ids."""
