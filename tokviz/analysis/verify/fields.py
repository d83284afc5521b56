"""Compares the other fields of a golden case, such as tokens and offsets, once its ids are known to match."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate, zip_longest
from typing import Any

from tokviz.engine.encoding import Encoding
from tokviz.engine.stages.post_processors import trimmed
from tokviz.engine.text.token_columns import TokenSequence
from tokviz.errors import TokvizError, quote
from tokviz.formats.golden.cases import GoldenCase

_UNITS: dict[str, tuple[str, Callable[[str], int]]] = {
    "offsets-in-bytes": ("UTF-8 bytes", lambda char: len(char.encode())),
    "offsets-in-utf16": ("UTF-16 units", lambda char: 1 + (ord(char) > 0xFFFF)),
}


@dataclass(frozen=True)
class FieldFailure:
    """A field whose value in the file differs from ours. `cause` names the reason, if it is known."""

    field: str
    message: str
    cause: str | None = None


def field_failures(case: GoldenCase, encoding: Encoding) -> Iterator[FieldFailure]:
    """Yield a failure for each field of the case that the encoding does not match."""
    for name, expected in case.fields.items():
        if name != "decoded" and expected not in list(_accepted_values(name, encoding)):
            yield (
                _offsets_failure(expected, encoding)
                if name == "offsets"
                else _failure(name, expected, encoding)
            )


def decoded_text_matches(case: GoldenCase, encoding: Encoding) -> bool:
    """Return whether the ids decode to the case's decoded text, if the case has one.

    Golden files do not say whether special tokens were skipped, so both results are accepted.
    """
    try:
        return "decoded" not in case.fields or any(
            encoding.tokenizer.decode(case.ids, skip_special_tokens=skip) == case.fields["decoded"]
            for skip in (True, False)
        )
    except TokvizError:
        return False


def _accepted_values(name: str, encoding: Encoding) -> Iterator[list[Any]]:
    """Yield each value that counts as correct for the field `name`."""
    if name != "tokens":
        yield getattr(encoding, name)
        return
    # Many files look up the tokens by id, or leave out the template's tokens and the padding.
    for tokens in (encoding.tokens, list(map(encoding.tokenizer.id_to_token, encoding.ids))):
        yield tokens
        yield [
            token for token, special in zip(tokens, encoding.special_tokens_mask, strict=True) if not special
        ]


def _failure(name: str, expected: list[Any], encoding: Encoding) -> FieldFailure:
    actual = getattr(encoding, name)
    if len(actual) != len(expected):
        return FieldFailure(
            name, f"{name} has {len(expected):,} entries in the file, and {len(actual):,} here."
        )
    index, (x, y) = next(
        (i, pair) for i, pair in enumerate(zip_longest(expected, actual)) if pair[0] != pair[1]
    )
    return FieldFailure(name, f"{name}[{index}] is {quote(x)} in the file, and {quote(y)} here.")


def _offsets_failure(expected: list[Any], encoding: Encoding) -> FieldFailure:
    """Describe wrong offsets, and name the cause if they use another unit or trim spaces differently."""
    columns = encoding.columns
    for cause, (unit, size) in _UNITS.items():
        before = [[0, *accumulate(map(size, source))] for source in encoding.sources]
        spans = zip(columns.source.tolist(), encoding.offsets, strict=True)
        converted = [
            tuple(before[source][min(at, len(before[source]) - 1)] for at in span) if source >= 0 else span
            for source, span in spans
        ]
        if converted == expected:
            return FieldFailure("offsets", f"The file counts offsets in {unit}, not in code points.", cause)
    untrimmed = list(zip(columns.source_start.tolist(), columns.source_end.tolist(), strict=True))
    if expected in (untrimmed, _trimmed_offsets(encoding)):
        side = "The tokenizer" if expected == untrimmed else "The file"
        message = (
            f"{side} trims spaces from offsets, and the other does not: see post_processor.trim_offsets."
        )
        return FieldFailure("offsets", message, "trimmed-offsets")
    return _failure("offsets", expected, encoding)


def _trimmed_offsets(encoding: Encoding) -> list[tuple[int, int]]:
    """Return the offsets as they would be with `trim_offsets` on."""
    columns = trimmed(TokenSequence(encoding.columns), add_prefix_space=False).columns
    return list(zip(columns.start.tolist(), columns.end.tolist(), strict=True))
