"""The view of a BPE training run, which `training.js` replays in the browser."""

from collections.abc import Iterator

from tokviz.analysis.learn.training import Training
from tokviz.engine.text.byte_level import token_bytes
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record, spelled

_SHOWN_BYTES = 700
_LABEL_CHARS = 48


def training_view(training: Training) -> View:
    tokenizer = training.tokenizer()
    labels = [token[:_LABEL_CHARS] for token in training.vocabulary]
    excerpt = list(_excerpt(training))
    payload = {
        "vocabulary": [{"stored": label, **spelled(tokenizer, label)} for label in labels],
        "rounds": [
            {"tokens": round_.tokens, "leaders": [[*pair, count] for pair, count in round_.leaders]}
            for round_ in training.rounds
        ],
        "words": excerpt,
        "isWhole": sum(len(word["bytes"]) for word in excerpt) == training.rounds[0].tokens,
    }
    return View("learn/training", payload, "Training BPE")


def _excerpt(training: Training) -> Iterator[Record]:
    """Yield the first words of the training text, up to `_SHOWN_BYTES` bytes in total."""
    room = _SHOWN_BYTES
    for word in training.words:
        if room <= 0:
            return
        stored = word[:room]
        yield {"stored": stored, "bytes": list(token_bytes(stored)), "joins": training.joins(word)[:room]}
        room -= len(stored)
