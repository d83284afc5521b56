"""The library's regular expressions: each dialect is parsed to one tree, which Python's engines then run."""

from tokviz.engine.patterns.pattern import Matches, Pattern

__all__ = ["Matches", "Pattern"]
