"""The regular expressions in a tokenizer.json.

A parser for each regex syntax (`oniguruma`, `fancy`) builds one kind of `tree`. `translate` writes that tree
in Python's syntax, `cost` decides whether it needs a time limit, and `search` runs it. `Pattern` joins these
steps.
"""

from tokviz.engine.patterns.pattern import Matches, Pattern

__all__ = ["Matches", "Pattern"]
