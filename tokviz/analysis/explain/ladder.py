"""Shows a text at every level: graphemes, code points, bytes, byte-level characters, tokens and ids."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate

import regex

from tokviz.analysis.explain.span import TracedSpan
from tokviz.display import Displayable
from tokviz.engine.text.byte_level import from_alphabet, to_alphabet
from tokviz.engine.tokenizer import Tokenizer
from tokviz.formats.sources.resolve import Source
from tokviz.runtimes.load import as_tokenizer

# The most characters by which a span may grow on each side to include whole graphemes and tokens.
_MARGIN = 32
_GRAPHEME = regex.compile(r"\X")
_CONTROLS = {"\0": "NULL", "\t": "TAB", "\n": "LINE FEED", "\r": "CARRIAGE RETURN", "\x1b": "ESCAPE"}


@dataclass(frozen=True)
class CodePoint:
    """One code point of the text."""

    char: str
    #: The text that the normalizers turn it into.
    normalized: str

    @property
    def name(self) -> str:
        kinds = {"Cc": "control", "Co": "private use"}
        fallback = _CONTROLS.get(self.char) or kinds.get(unicodedata.category(self.char), "no name known")
        return unicodedata.name(self.char, fallback)

    @property
    def utf8(self) -> bytes:
        return self.char.encode()

    @property
    def letters(self) -> str:
        """The code point's UTF-8 bytes, written in byte-level characters."""
        return to_alphabet(self.utf8)


@dataclass(frozen=True)
class Rung:
    """One token of a ladder, and the range [start, end) of the text's UTF-8 bytes that it comes from."""

    token: str
    id: int
    start: int
    end: int


@dataclass(frozen=True)
class Ladder(Displayable):
    """One text at three levels, which the Ladder panel shows: graphemes, code points and tokens."""

    tokenizer: Tokenizer = field(repr=False)
    text: str
    graphemes: tuple[str, ...]
    code_points: tuple[CodePoint, ...] = field(repr=False)
    tokens: tuple[Rung, ...]

    @property
    def ids(self) -> list[int]:
        return [rung.id for rung in self.tokens]


def ladder(tok: Tokenizer | Source, text: str, *, span: tuple[int, int] | None = None) -> Ladder:
    """Return the graphemes, code points and tokens of a text, or of its `span`.

    The span is extended to whole graphemes and tokens.
    """
    return ladder_of(TracedSpan.of(as_tokenizer(tok), text, span))


def ladder_of(span: TracedSpan) -> Ladder:
    span = _whole_graphemes(_whole_tokens(_whole_graphemes(span)))
    text = span.text
    points = tuple(map(CodePoint, text, _normalized(span)))
    return Ladder(span.trace.tokenizer, text, tuple(_GRAPHEME.findall(text)), points, tuple(_rungs(span)))


def _whole_graphemes(span: TracedSpan) -> TracedSpan:
    low, high = max(0, span.start - _MARGIN), span.end + _MARGIN
    bounds = [low, *(match.end() for match in _GRAPHEME.finditer(span.source, low, high))]
    start = max(bound for bound in bounds if bound <= span.start)
    return replace(span, start=start, end=min(bound for bound in bounds if bound >= span.end))


def _whole_tokens(span: TracedSpan) -> TracedSpan:
    start = int(span.tokens.source_start.min(initial=span.start))
    end = int(span.tokens.source_end.max(initial=span.end))
    return replace(span, start=max(start, span.start - _MARGIN), end=min(end, span.end + _MARGIN))


def _normalized(span: TracedSpan) -> list[str]:
    """Return the normalized text of each code point in the span."""
    steps = [step for step in span.trace.encoding_steps if step.stage in ("input", "normalizer")]
    forms = [""] * len(span.text)
    for part in span.slices(steps[-1].pieces):
        for char, position in zip(part.text, part.positions, strict=True):
            forms[min(max(position - span.start, 0), len(forms) - 1)] += char
    return forms


def _rungs(span: TracedSpan) -> Iterator[Rung]:
    """Yield each token with its byte range.

    Tokens that share a character all have that character's offsets. If their bytes add up to the source's
    bytes, each gets its own range: "é" as `Ã` + `©` gives [0, 1) and [1, 2).
    """
    tokenizer, tokens, data = span.trace.tokenizer, span.tokens, span.text.encode()
    bytes_before = [0, *accumulate(len(char.encode()) for char in span.text)]
    starts, ends = (
        [bytes_before[min(max(position - span.start, 0), len(span.text))] for position in row.tolist()]
        for row in (tokens.source_start, tokens.source_end)
    )
    groups: list[list[Rung]] = []
    for rung in map(Rung, tokens.token.tolist(), tokens.id.tolist(), starts, ends):
        if groups and (rung.start < groups[-1][-1].end or groups[-1][-1].start == groups[-1][-1].end):
            groups[-1].append(rung)
        else:
            groups.append([rung])
    for group in groups:
        token_bytes = [_bytes_of(tokenizer, rung.token) for rung in group]
        start, end = group[0].start, group[-1].end
        if b"".join(token_bytes) == data[start:end] and all(token_bytes):
            bounds = list(accumulate(map(len, token_bytes), initial=start))
            yield from (replace(rung, start=bounds[n], end=bounds[n + 1]) for n, rung in enumerate(group))
        else:
            yield from group


def _bytes_of(tokenizer: Tokenizer, token: str) -> bytes:
    return (from_alphabet(token) if tokenizer.byte_level else None) or tokenizer.spelling.read(token).data
