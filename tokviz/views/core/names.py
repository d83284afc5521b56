"""Short names for tokenizers, files and models. Different names still look different."""

import re
from collections.abc import Sequence
from itertools import takewhile

from tokviz.engine.tokenizer import Tokenizer

_ALGORITHMS = ("BPE", "Unigram", "WordPiece")


def algorithm_name(tokenizer: Tokenizer) -> str:
    """Return the usual name of the model's algorithm. For example, tiktoken's RankBPE is "BPE"."""
    bases = {base.__name__ for base in type(tokenizer.model).__mro__}
    return next((name for name in _ALGORITHMS if name in bases), tokenizer.model.type)


def short_names(names: Sequence[str], width: int) -> list[str]:
    """Return each name in at most `width` characters, or the whole names if two would then look the same.

    A long name keeps its start, and the part in which it differs from the most similar other name:
    "acme-base-checkpoint-1000.json" beside "acme-base-checkpoint-2000.json" -> "acme-…1000.json" (width 15).
    """
    # The owner in a Hub id is dropped first.
    bare = [re.sub(r"^[\w.-]+/(?=[^/]+$)", "", name) if len(name) > width else name for name in names]
    for forms in (bare, names):
        short = [_shortened(name, set(forms) - {name}, width) for name in forms]
        if len(set(short)) == len(set(names)):
            return short
    return list(names)


def _shortened(name: str, others: set[str], width: int) -> str:
    if len(name) <= width:
        return name
    shared = max((len(list(takewhile(bool, map(str.__eq__, name, other)))) for other in others), default=0)
    head = width // 3
    if shared < head:
        return f"{name[:head]}…{name[head + 1 - width :]}"
    # Start at the word that differs, unless that word is very long.
    start = max(len(re.sub(r"[^\W_]+\Z", "", name[:shared])), shared - head, head)
    rest, room = name[start:], width - head - 1
    return f"{name[:head]}…{name[-room:] if len(rest) <= room else rest[: room - 1] + '…'}"
