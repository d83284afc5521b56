"""A pattern from a tokenizer.json, and its matches as the library finds them."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tokviz import limits
from tokviz.engine.config.dialect import Dialect
from tokviz.engine.patterns import cost, neighbours
from tokviz.engine.patterns.fancy import Fancy, FancyAsOniguruma
from tokviz.engine.patterns.oniguruma import Oniguruma
from tokviz.engine.patterns.parser import Parser
from tokviz.engine.patterns.search import LinearSearch, Spans, TimedSearch
from tokviz.engine.patterns.sets import NOTHING, CharSet, named
from tokviz.engine.patterns.translate import Translation
from tokviz.engine.patterns.tree import can_be_empty, walk
from tokviz.engine.unicode import Tables
from tokviz.errors import LimitError, quote

Matches = tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]
"""The number of matches in each text, and the start and end of each match within its own text."""


class Pattern:
    """A compiled pattern that finds the same matches as the library. An invalid one raises TokvizError.

    `syntax` is "oniguruma", "fancy_regex" or "literal".
    """

    def __init__(self, source: str, *, syntax: str, dialect: Dialect) -> None:
        self.source = source
        self._finder = (
            _Literal(source, dialect) if syntax == "literal" else _expression(source, syntax, dialect.unicode)
        )

    def separates(self, pair: str) -> bool:
        """Return whether it is certain that the search is independent on both sides of two characters.

        The matches before the second character then depend on nothing after it, and the other matches on
        nothing before it.
        """
        return self._finder.separates(pair)

    def can_contain(self, char: str) -> bool:
        """Return False if it is certain that no match has this character."""
        return self._finder.can_contain(char)

    def find(self, texts: Sequence[str]) -> Matches:
        """Return the number of matches in each text, then the starts and the ends of all the matches.

        The pattern "a" in ["aba", "a"] gives ([2, 1], [0, 2, 0], [1, 3, 1]). For speed, the texts are joined
        with a separator and searched in one pass. No match crosses the separator.
        """
        if len(texts) == 1:
            starts, ends = self._finder.spans(texts)
            return np.array([len(starts)], np.int64), starts, ends
        if not texts:
            return np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.int64)
        starts, ends = self._finder.spans(texts)
        widths = np.fromiter(map(len, texts), np.int64, len(texts)) + 1
        origins = widths.cumsum() - widths
        counts = np.diff(starts.searchsorted(origins), append=len(starts))
        shifts = origins.repeat(counts)
        return counts, starts - shifts, ends - shifts


class _Literal:
    """A search for a fixed string."""

    def __init__(self, source: str, dialect: Dialect) -> None:
        self._source = source
        self._dialect = dialect
        used = set(source)
        self._separator = next(char for char in map(chr, range(len(used) + 1)) if char not in used)

    def separates(self, pair: str) -> bool:
        return bool(self._source) and pair not in self._source

    def can_contain(self, char: str) -> bool:
        return char in self._source

    def spans(self, texts: Sequence[str]) -> Spans:
        text = self._separator.join(texts)
        if not self._source:
            places = np.arange(len(text) + 1 if self._dialect.empty_string_matches else 0)
            return places, places.copy()
        gaps = text.split(self._source)
        ends = (np.fromiter(map(len, gaps), np.int64, len(gaps) - 1) + len(self._source)).cumsum()
        return ends - len(self._source), ends


class _Expression:
    """A search for a regex. It is parsed at once, to report errors on loading, and compiled on first use."""

    def __init__(self, parser: Parser) -> None:
        self._source = parser.source
        self._check("characters", len(self._source), limits.MAX_PATTERN_CHARS)
        self._tree = parser.parse()
        self._space = named(r"\s", parser.unicode) or NOTHING
        self._check("parts after its repeats are expanded", cost.size(self._tree), limits.MAX_PATTERN_SIZE)
        self._separated: dict[str, bool] = {}  # An `lru_cache` here could not be pickled.

    def separates(self, pair: str) -> bool:
        if (found := self._separated.get(pair)) is None:
            if len(self._separated) >= 1024:
                self._separated.clear()
            found = self._separated[pair] = self._separates(pair)
        return found

    def _separates(self, pair: str) -> bool:
        try:
            return neighbours.only_reads_forward(self._tree) and not neighbours.can_read(self._tree, pair)
        except RecursionError:
            return False

    def can_contain(self, char: str) -> bool:
        return any(isinstance(node, CharSet) and ord(char) in node for node in walk(self._tree))

    def _check(self, what: str, count: int, limit: int) -> None:
        if count > limit:
            raise LimitError(f"the pattern {quote(self._source)} has over {limit:,} {what}; simplify it")

    @functools.cached_property
    def _compiled(self) -> tuple[Translation, LinearSearch | TimedSearch]:
        translation = Translation(self._tree)
        if cost.is_linear(self._tree, self._space):
            return translation, LinearSearch(translation.expression, can_be_empty=can_be_empty(self._tree))
        return translation, TimedSearch(translation.expression)

    def spans(self, texts: Sequence[str]) -> Spans:
        try:
            translation, search = self._compiled
        except RecursionError:
            raise LimitError(
                f"the pattern {quote(self._source)} is nested too deeply to compile; use fewer groups"
            ) from None
        text = translation.alphabet.convert(texts)
        try:
            return search.spans(text)
        except (TimeoutError, MemoryError) as error:
            seconds = limits.max_pattern_seconds(len(text), 0)
            spent = f"more than {seconds:.1f} s" if isinstance(error, TimeoutError) else "too much memory"
            raise LimitError(
                f"the pattern {quote(self._source)} needs {spent} for {len(text):,} characters, as it tries "
                "too many ways to match; simplify its repeats, or try a shorter text"
            ) from None


@functools.lru_cache(maxsize=128)
def _expression(source: str, syntax: str, unicode: Tables) -> _Expression:
    if syntax == "fancy_regex":
        return _Expression(Fancy(source))
    return _Expression(Oniguruma(source) if unicode == Oniguruma.unicode else FancyAsOniguruma(source))
