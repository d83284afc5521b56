"""Searches for a short text on which two tokenizers disagree."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tokviz.analysis.diff.blame import Aspect, Case
from tokviz.analysis.diff.config import ConfigDifference
from tokviz.analysis.diff.probes import batches, text_of
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.limits import MAX_COUNTEREXAMPLE_SECONDS

_LONGEST_FOR_TRUNCATION = 20_000


@dataclass(frozen=True)
class CounterexampleSearch:
    """The result of a search for a text on which A and B differ. `cut_short` means that time ran out."""

    #: The shortened text, or None. None does not prove that the tokenizers always agree.
    text: str | None
    aspect: Aspect | None
    characters_tried: int
    cut_short: bool

    @property
    def message(self) -> str:
        if self.text is not None:
            return f"They give different {self.aspect} for this text."
        ending = (
            f", when the limit of {MAX_COUNTEREXAMPLE_SECONDS:.0f} s was reached" if self.cut_short else ""
        )
        return (
            f"No text was found on which they disagree, after {self.characters_tried:,} characters of "
            f"likely texts{ending}. That does not prove that they always agree."
        )


def find_counterexample(
    a: Tokenizer, b: Tokenizer, differences: Sequence[ConfigDifference], *, first: str = ""
) -> CounterexampleSearch:
    """Search for a text on which A and B give different ids, or else differ in another way.

    The text `first` is tried before all others.
    """
    deadline = time.thread_time() + MAX_COUNTEREXAMPLE_SECONDS
    fallback: tuple[str, Aspect] | None = None
    tried, cut_short = 0, False
    only_decoding = bool(differences) and all(
        _affects_only_decoding(difference) for difference in differences
    )
    for text, size in _candidates(a, b, differences, first):
        tried += size
        aspect = Case(text).differs_in(a, b) if text else None
        if aspect == "ids" or (aspect and only_decoding):
            return CounterexampleSearch(_shrunk(a, b, text, aspect, deadline), aspect, tried, False)
        fallback = fallback or ((text, aspect) if aspect else None)
        if cut_short := time.thread_time() > deadline:
            break
    if fallback:
        return CounterexampleSearch(
            _shrunk(a, b, *fallback, time.thread_time() + 2), fallback[1], tried, cut_short
        )
    return CounterexampleSearch(None, None, tried, cut_short)


def _affects_only_decoding(difference: ConfigDifference) -> bool:
    return difference.stage == "decoder" or difference.path.endswith(".special")


def _candidates(
    a: Tokenizer, b: Tokenizer, differences: Sequence[ConfigDifference], first: str
) -> Iterator[tuple[str, int]]:
    """Yield texts to run through the whole pipeline, each with the number of characters tried to find it."""
    word = next(
        (text for token in a.model.vocabulary.ids if (text := text_of(a, token).strip()).isalpha()), "a"
    )
    lengths = [tok.truncation.max_length + 1 for tok in (a, b) if tok.truncation]
    whole = [first, "a", word, *(f"{word} " * n for n in sorted(lengths) if n < _LONGEST_FOR_TRUNCATION)]
    yield from ((text, len(text)) for text in whole)
    bare = [tok.without_length_limits() for tok in (a, b)]
    for texts in filter(None, batches(a, b, differences)):
        yield "", sum(map(len, texts))
        yield from ((text, 0) for text in _disagreeing(bare[0], bare[1], texts))


def _disagreeing(a: Tokenizer, b: Tokenizer, texts: list[str], depth: int = 0) -> Iterator[str]:
    """Yield the parts of the texts on which the tokenizers seem to disagree.

    All the texts are encoded as one pre-split input, which is much faster than encoding each separately.
    """
    try:
        x, y = (tok.encode(texts, add_special_tokens=False).columns for tok in (a, b))
        if np.array_equal(x.id, y.id) and np.array_equal(x.source, y.source):
            ids = x.id.tolist()
            moved = np.flatnonzero((x.start != y.start) | (x.end != y.end))
            if a.dialect.reports_offsets and b.dialect.reports_offsets and len(moved):
                yield texts[x.source[moved[0]]][max(x.start[moved[0]] - 30, 0) : x.end[moved[0]] + 30]
            if all(
                a.decode(ids, skip_special_tokens=s) == b.decode(ids, skip_special_tokens=s)
                for s in (True, False)
            ):
                return
            yield _first_decoded_differently(a, b, texts)
            return
    except TokvizError:
        if len(texts) == 1 or depth > 8:
            yield from texts[:4]
        else:
            yield from _disagreeing(a, b, texts[: len(texts) // 2], depth + 1)
            yield from _disagreeing(a, b, texts[len(texts) // 2 :], depth + 1)
        return
    size = min(len(x), len(y))
    unequal = np.flatnonzero((x.id[:size] != y.id[:size]) | (x.source[:size] != y.source[:size]))
    place = int(unequal[0]) if len(unequal) else size
    source, start = min((int(c.source[place]), int(c.source_start[place])) for c in (x, y) if place < len(c))
    # Try a short excerpt first: the file's truncation could remove the difference from a long text.
    yield from (texts[source][max(start - 30, 0) : start + 60], texts[source])


def _first_decoded_differently(a: Tokenizer, b: Tokenizer, texts: list[str]) -> str:
    """Return a short text that decodes differently, found by bisecting the batch and then the text."""

    def differs(part: list[str] | str) -> bool:
        case = Case(part, add_special_tokens=False)
        return case.outcome(a, "decoded text") != case.outcome(b, "decoded text")

    while len(texts) > 1 and (
        half := next(filter(differs, (texts[: len(texts) // 2], texts[len(texts) // 2 :])), None)
    ):
        texts = half
    text = " ".join(texts)
    while len(text) > 60 and (
        part := next(filter(differs, (text[: len(text) // 2], text[len(text) // 2 :])), None)
    ):
        text = part
    return text


def _shrunk(a: Tokenizer, b: Tokenizer, text: str, aspect: Aspect, deadline: float) -> str:
    def shows(candidate: str) -> bool:
        case = Case(candidate)
        return time.thread_time() < deadline + 5 and case.outcome(a, aspect) != case.outcome(b, aspect)

    return shrink(text, shows)


def shrink(text: str, shows: Callable[[str], bool]) -> str:
    """Return a shorter text for which `shows(text)` is still true, by removing ever smaller spans.

    At least one character remains.
    """
    size = len(text) // 2
    while size:
        start, before = 0, len(text)
        while start < len(text):
            shorter = text[:start] + text[start + size :]
            if shorter and shows(shorter):
                text = shorter
            else:
                start += size
        size = 1 if size == 1 and len(text) < before else size // 2
    return text
