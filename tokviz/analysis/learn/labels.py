"""Copies labels from words to their subwords, as token classification needs."""

import re
from collections.abc import Iterable, Sequence

#: The label that PyTorch's cross-entropy loss skips.
IGNORED = "-100"

_LABELLED = re.compile(r"(.+)/([A-Z][\w$-]*)")


def read_labelled(text: str) -> tuple[list[str], list[str]]:
    """Return the words and labels of a text: "Ada/B-PER wrote" -> ["Ada", "wrote"], ["B-PER", "O"]."""
    pairs = [(m[1], m[2]) if (m := _LABELLED.fullmatch(item)) else (item, "O") for item in text.split()]
    return [word for word, _ in pairs], [label for _, label in pairs]


def align(word_ids: Iterable[int | None], labels: Sequence[str], *, every_subword: bool) -> list[str]:
    """Return a label for each token. The first subword of a word gets the word's label.

    Later subwords get `IGNORED` or, with `every_subword`, the word's label with B- changed to I-.
    """
    aligned, previous = [], None
    for word in word_ids:
        if word is None:
            aligned.append(IGNORED)
        elif word != previous:
            aligned.append(labels[word])
        else:
            aligned.append(re.sub("^B-", "I-", labels[word]) if every_subword else IGNORED)
        previous = word
    return aligned
