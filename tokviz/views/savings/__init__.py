"""The views of new tokens and their savings."""
