"""Makes and opens share links."""
