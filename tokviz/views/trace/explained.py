"""Adds explanations to a trace's view for files and notebooks, where a click cannot reach Python."""

import json

from tokviz.analysis.explain.span import pick_example_word
from tokviz.engine.trace import Trace
from tokviz.views.core.paging import Axis
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record
from tokviz.views.explain.model.view import ExplanationViews

EXPORTED_BYTES, NOTEBOOK_BYTES = 3_000_000, 200_000
_PARTS_OF_A_WORD = 12
_WORD_CHARS = 20_000


def with_explanations(view: View, trace: Trace, *, budget: int = EXPORTED_BYTES) -> View:
    """Return `view` with an explanation of each distinct word, in order, until `budget` bytes are used."""
    axis, words = Axis.of(trace.sources), trace.words
    parts = view.payload["parts"]
    assert isinstance(parts, list)
    last = max((token.get("end", 0) for part in parts for token in part["tokens"]), default=0)
    starts, ends = axis.place(words.sequences, words.starts), axis.place(words.sequences, words.ends)
    numbers: dict[tuple[str, int], int] = {}
    explanations: list[Record] = []
    places = []
    for index in (starts < last).nonzero()[0].tolist():
        key = words.texts[index], int(words.ids[index])
        if key not in numbers and budget > 0 and len(key[0]) <= _WORD_CHARS:
            views = ExplanationViews(trace.tokenizer.explain(words[index]))
            numbers[key] = len(explanations)
            explanations.append(views.payload(pages=_PARTS_OF_A_WORD))
            budget -= len(json.dumps(explanations[-1], separators=(",", ":")))
        if key in numbers:
            place = [int(starts[index]), int(ends[index]), numbers[key]]
            places.append(place + _part_starts(trace, index, explanations[place[2]], axis))
    first = pick_example_word(trace)
    payload = {
        **view.payload,
        "panels": [{"key": "explain", "title": "Explain", "explains": True}],
        "explanations": explanations,
        "words": places,
        "firstWord": int(axis.bases[first.sequence]) + first.start if first else 0,
    }
    return View("trace/explained", payload, view.title)


def _part_starts(trace: Trace, index: int, explanation: Record, axis: Axis) -> list[int]:
    """Return where each of `explanation["parts"]`, except the first, starts in the joined input texts."""
    if len(explanation["parts"]) < 2:
        return []
    word = trace.words[index]
    assert word.positions is not None and word.sequence is not None
    positions = word.positions
    if trace.tokenizer.model.reads_bytes:
        positions = positions.repeat([len(char.encode()) for char in word.text])
    return [int(axis.bases[word.sequence] + positions[part["start"]]) for part in explanation["parts"][1:]]
