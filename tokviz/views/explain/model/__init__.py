"""Shows how the model split one word. Each kind of explanation has a presenter: see `base.py`."""

from tokviz.views.explain.model import bpe, unigram, wordlevel, wordpiece  # noqa: F401 (they register themselves)
