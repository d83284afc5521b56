"""From what a reader sees down to ids: graphemes, code points, bytes, byte-level letters, tokens."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate

import regex

from tokviz.analysis.explain.span import TracedSpan
from tokviz.display import Displayable
from tokviz.engine.text.byte_level import from_alphabet, to_alphabet
from tokviz.engine.tokenizer import Tokenizer, as_tokenizer
from tokviz.formats.sources.resolve import Source

# How far a stretch may grow to take in whole graphemes and tokens.
_MARGIN = 32
_GRAPHEME = regex.compile(r"\X")
_CONTROLS = {"\0": "NULL", "\t": "TAB", "\n": "LINE FEED", "\r": "CARRIAGE RETURN", "\x1b": "ESCAPE"}


@dataclass(frozen=True)
class CodePoint:
    char: str
    #: What the normalizers made of it.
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
        """Its bytes as a byte-level vocabulary spells them."""
        return to_alphabet(self.utf8)


@dataclass(frozen=True)
class Rung:
    """A token, and the bytes [start, end) of the ladder's text that it comes from."""

    token: str
    id: int
    start: int
    end: int


@dataclass(frozen=True)
class Ladder(Displayable):
    tokenizer: Tokenizer = field(repr=False)
    text: str
    graphemes: tuple[str, ...]
    code_points: tuple[CodePoint, ...] = field(repr=False)
    tokens: tuple[Rung, ...]

    @property
    def ids(self) -> list[int]:
        return [rung.id for rung in self.tokens]


def ladder(tok: Tokenizer | Source, text: str, *, span: tuple[int, int] | None = None) -> Ladder:
    """Every form of a text, or of its `span`, which grows to hold whole graphemes and tokens."""
    return ladder_of(TracedSpan.of(as_tokenizer(tok), text, span))


def ladder_of(stretch: TracedSpan) -> Ladder:
    stretch = _whole_graphemes(_whole_tokens(_whole_graphemes(stretch)))
    text = stretch.text
    points = tuple(map(CodePoint, text, _normalized(stretch)))
    return Ladder(
        stretch.trace.tokenizer, text, tuple(_GRAPHEME.findall(text)), points, tuple(_rungs(stretch))
    )


def _whole_graphemes(stretch: TracedSpan) -> TracedSpan:
    low, high = max(0, stretch.start - _MARGIN), stretch.end + _MARGIN
    cuts = [low, *(match.end() for match in _GRAPHEME.finditer(stretch.source, low, high))]
    start = max(cut for cut in cuts if cut <= stretch.start)
    return replace(stretch, start=start, end=min(cut for cut in cuts if cut >= stretch.end))


def _whole_tokens(stretch: TracedSpan) -> TracedSpan:
    start = int(stretch.tokens.source_start.min(initial=stretch.start))
    end = int(stretch.tokens.source_end.max(initial=stretch.end))
    return replace(stretch, start=max(start, stretch.start - _MARGIN), end=min(end, stretch.end + _MARGIN))


def _normalized(stretch: TracedSpan) -> list[str]:
    steps = [step for step in stretch.trace.steps if step.stage in ("input", "normalizer")]
    forms = [""] * len(stretch.text)
    for part in stretch.slices(steps[-1].pieces):
        for char, position in zip(part.text, part.positions, strict=True):
            forms[min(max(position - stretch.start, 0), len(forms) - 1)] += char
    return forms


def _rungs(stretch: TracedSpan) -> Iterator[Rung]:
    """Tokens that share a character are placed byte by byte, if they spell exactly the source's bytes."""
    tokenizer, tokens, data = stretch.trace.tokenizer, stretch.tokens, stretch.text.encode()
    bytes_before = [0, *accumulate(len(char.encode()) for char in stretch.text)]
    starts, ends = (
        [bytes_before[min(max(position - stretch.start, 0), len(stretch.text))] for position in row.tolist()]
        for row in (tokens.source_start, tokens.source_end)
    )
    groups: list[list[Rung]] = []
    for rung in map(Rung, tokens.token.tolist(), tokens.id.tolist(), starts, ends):
        if groups and (rung.start < groups[-1][-1].end or groups[-1][-1].start == groups[-1][-1].end):
            groups[-1].append(rung)
        else:
            groups.append([rung])
    for group in groups:
        spellings = [_bytes_of(tokenizer, rung.token) for rung in group]
        start, end = group[0].start, group[-1].end
        if b"".join(spellings) == data[start:end] and all(spellings):
            cuts = list(accumulate(map(len, spellings), initial=start))
            yield from (replace(rung, start=cuts[n], end=cuts[n + 1]) for n, rung in enumerate(group))
        else:
            yield from group


def _bytes_of(tokenizer: Tokenizer, token: str) -> bytes:
    return (from_alphabet(token) if tokenizer.byte_level else None) or tokenizer.spelling.read(token).data
