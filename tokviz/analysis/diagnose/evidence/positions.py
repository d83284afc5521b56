"""Explains offsets and word ids that differ although the ids match."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, product
from typing import Any

from tokviz.engine.encoding import Encoding
from tokviz.engine.stages.post_processors import trimmed
from tokviz.engine.text.token_columns import TokenSequence
from tokviz.errors import TokvizError, quote

Span = tuple[int, int]
_ITEM = re.compile(r"(?<!\w)(?:-?\d{1,18}|None|null|nil|undefined)")


@dataclass(frozen=True)
class FieldDifference:
    """A field of an encoding, such as `offsets`, that differs on the other side."""

    field: str
    message: str
    #: The causes that together give the other side's values exactly. Empty if none is known.
    causes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Convention:
    """One way in which another program computes offsets, with a function that converts ours to it."""

    cause: str
    sentence: str
    apply: Callable[[list[Span], list[str | None]], list[Span]]


def _in_units(size: Callable[[str], int]) -> Callable[[list[Span], list[str | None]], list[Span]]:
    def convert(spans: list[Span], texts: list[str | None]) -> list[Span]:
        before = {text: [0, *accumulate(map(size, text))] for text in set(texts) if text is not None}
        return [
            (a, b) if text is None else (before[text][min(a, len(text))], before[text][min(b, len(text))])
            for (a, b), text in zip(spans, texts, strict=True)
        ]

    return convert


def _trimmed(spans: list[Span], texts: list[str | None]) -> list[Span]:
    """Leave the whitespace at both ends out of each span. A span of only whitespace shrinks to its end."""
    found = []
    for (start, end), text in zip(spans, texts, strict=True):
        start = start if text is None else end - len(text[start:end].lstrip())
        found.append((start, end if text is None else start + len(text[start:end].rstrip())))
    return found


def _first_has_all(spans: list[Span], texts: list[str | None]) -> list[Span]:
    """Give a character that tokens share to the first token: `(0, 1), (0, 1)` gives `(0, 1), (1, 1)`."""
    previous = zip([(0, 0), *spans], [None, *texts], strict=False)
    return [
        (min(max(start, last[1]), end) if text is not None and text is last_text else start, end)
        for (start, end), text, (last, last_text) in zip(spans, texts, previous, strict=False)
    ]


def _last_has_all(spans: list[Span], texts: list[str | None]) -> list[Span]:
    """Give a character that tokens share to the last token: `(0, 1), (0, 1)` gives `(0, 0), (0, 1)`."""
    following = zip([*spans[1:], (0, 0)], [*texts[1:], None], strict=False)
    return [
        (start, max(min(end, later[0]), start) if text is not None and text is later_text else end)
        for (start, end), text, (later, later_text) in zip(spans, texts, following, strict=False)
    ]


_SHARED = (
    "Where tokens share a character, the other side gives it to the {} one, and an empty span to the rest."
)
_OVERLAPS = (
    _Convention("zero-width-offsets", _SHARED.format("first"), _first_has_all),
    _Convention("zero-width-offsets", _SHARED.format("last"), _last_has_all),
)
_UNITS = (
    _Convention(
        "offsets-in-bytes",
        "The other side counts offsets in UTF-8 bytes, not in code points.",
        _in_units(lambda char: len(char.encode())),
    ),
    _Convention(
        "offsets-in-utf16",
        "The other side counts offsets in UTF-16 units, not in code points.",
        _in_units(lambda char: 1 + (ord(char) > 0xFFFF)),
    ),
)


def _untrimmed(encoding: Encoding) -> list[Span]:
    columns = encoding.columns
    rows = zip(
        columns.source.tolist(), columns.source_start.tolist(), columns.source_end.tolist(), strict=True
    )
    return [
        (start, end) if source >= 0 else own
        for (source, start, end), own in zip(rows, encoding.offsets, strict=True)
    ]


def _trimmed_by_library(encoding: Encoding) -> list[Span]:
    """Return the offsets as they would be with `trim_offsets` on."""
    columns = trimmed(TokenSequence(encoding.columns), add_prefix_space=False).columns
    return list(zip(columns.start.tolist(), columns.end.tolist(), strict=True))


def _offset_variants(encoding: Encoding) -> Iterator[tuple[list[_Convention], list[Span]]]:
    """Yield each combination of conventions with the offsets that it gives, the shortest first."""
    texts = [encoding.sources[source] if source >= 0 else None for source in encoding.columns.source.tolist()]
    trims = "{} leaves the whitespace around a token out of its offsets, and {} does not (trim_offsets)."
    trimming = (
        _Convention("trimmed-offsets", trims.format("The other side", "this tokenizer"), _trimmed),
        _Convention(
            "trimmed-offsets",
            trims.format("This tokenizer", "the other side"),
            lambda *_: _untrimmed(encoding),
        ),
        _Convention(
            "trimmed-offsets",
            trims.format("The other side", "this tokenizer"),
            lambda *_: _trimmed_by_library(encoding),
        ),
    )
    choices = product(*((None, *group) for group in (trimming, _OVERLAPS, _UNITS)))
    for conventions in sorted(([each for each in choice if each] for choice in choices), key=len)[1:]:
        spans = list(encoding.offsets)
        for convention in conventions:
            spans = convention.apply(spans, texts)
        yield conventions, spans


def offsets_difference(encoding: Encoding, offsets: Sequence[Sequence[int]]) -> FieldDifference | None:
    """Return how the other side's offsets differ from the encoding's, or None if they are equal."""
    theirs = [tuple(span) if isinstance(span, list | tuple) else span for span in offsets]
    if theirs == encoding.offsets:
        return None
    if fitting := next(
        (conventions for conventions, spans in _offset_variants(encoding) if spans == theirs), None
    ):
        causes = tuple(sorted(each.cause for each in fitting))
        return FieldDifference("offsets", " ".join(each.sentence for each in fitting), causes)
    if _in_token_bytes(encoding) == theirs:
        message = "The other side counts offsets in UTF-8 bytes, and gives each token only its own bytes."
        return FieldDifference("offsets", message, ("offsets-in-bytes",))
    return plain_difference("offsets", encoding.offsets, theirs)


def _in_token_bytes(encoding: Encoding) -> list[Span]:
    """Return the spans that result from adding up the sizes of the tokens' own bytes."""
    read, is_written = encoding.tokenizer.spelling.read, (encoding.columns.source >= 0).tolist()
    sizes = [
        len(read(token).data) * written for token, written in zip(encoding.tokens, is_written, strict=True)
    ]
    rows = zip(accumulate(sizes), sizes, is_written, strict=True)
    return [(end - size, end) if written else (0, 0) for end, size, written in rows]


def _word_id_variants(encoding: Encoding) -> Iterator[tuple[str, str, list[int | None]]]:
    ours, sources = encoding.word_ids, encoding.columns.source.tolist()
    yield (
        "word-ids-from-one",
        "The other side numbers the words from 1, not from 0.",
        [None if word is None else word + 1 for word in ours],
    )
    # A token belongs to the last whitespace-separated word that starts before the token's end.
    starts = [
        [0, *accumulate(not b.isspace() and a.isspace() for a, b in zip(f" {text}", text, strict=False))]
        for text in encoding.sources
    ]
    ends = encoding.columns.source_end.tolist()
    by_spaces = [
        None if source < 0 else max(starts[source][end] - 1, 0)
        for source, end in zip(sources, ends, strict=True)
    ]
    sentence = (
        "The other side numbers the words between whitespace, and this tokenizer its pre-tokenizer's words."
    )
    yield "words-by-whitespace", sentence, by_spaces
    numbers = {
        key: index
        for index, key in enumerate(
            dict.fromkeys(k for k in zip(sources, ours, strict=True) if k[1] is not None)
        )
    }
    running = [numbers.get(key) for key in zip(sources, ours, strict=True)]
    yield (
        "word-ids-continue",
        "The other side goes on counting words in the second text, and does not start at 0.",
        running,
    )


def word_ids_difference(encoding: Encoding, word_ids: Sequence[int | None]) -> FieldDifference | None:
    """Return how the other side's word ids differ from the encoding's, or None. The id -1 means no word."""
    theirs = [None if word == -1 else word for word in word_ids]
    if theirs == encoding.word_ids:
        return None
    for cause, sentence, values in _word_id_variants(encoding):
        if values == theirs:
            return FieldDifference("word_ids", sentence, (cause,))
    return plain_difference("word_ids", encoding.word_ids, theirs)


def plain_difference(name: str, ours: Sequence[Any], theirs: Sequence[Any]) -> FieldDifference:
    """Return the first difference between two unequal lists, with no cause."""
    if len(ours) != len(theirs):
        return FieldDifference(name, f"{name} has {len(theirs):,} entries there, and {len(ours):,} here.")
    index, (x, y) = next(
        (i, pair) for i, pair in enumerate(zip(theirs, ours, strict=True)) if pair[0] != pair[1]
    )
    return FieldDifference(name, f"{name}[{index}] is {quote(x)} there, and {quote(y)} here.")


def _numbers(name: str, value: Any) -> list[int | None]:
    """Return the numbers in a nested list, an array, or the printed form of one. None stays None."""
    if isinstance(value, str):
        listed = value[value.find("[") : value.rfind("]")] if "[" in value else value
        if "..." in listed or "…" in listed:
            raise TokvizError(f"The {name} were shortened with an ellipsis. Print the whole list.")
        return [int(item) if item[-1].isdigit() else None for item in _ITEM.findall(listed)]
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple) and not any(isinstance(item, str) for item in value):
        return [number for item in value for number in _numbers(name, item)]
    if value is None or type(value) is int:
        return [value]
    raise TokvizError(f"The {name} contain {quote(value)}. Give a list with only whole numbers.")


def field_differences(encoding: Encoding, offsets: Any, word_ids: Any) -> tuple[FieldDifference, ...]:
    """Return how the other side's offsets and word ids differ from the encoding's.

    Each is a list, an array, the printed form of one, or None to skip it.
    """
    found = []
    if offsets is not None:
        numbers = _numbers("offsets", offsets)
        bounds = [number for number in numbers if number is not None]
        if len(bounds) % 2 or bounds != numbers or (not bounds and len(encoding)):
            raise TokvizError("Each offset needs a start and an end, as in [(0, 5), (5, 11)].")
        found.append(offsets_difference(encoding, list(zip(bounds[::2], bounds[1::2], strict=True))))
    if word_ids is not None:
        found.append(word_ids_difference(encoding, _numbers("word ids", word_ids)))
    return tuple(filter(None, found))
