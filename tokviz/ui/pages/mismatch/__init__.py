"""The Mismatch page."""
