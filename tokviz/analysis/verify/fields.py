"""Compare a golden case's other fields with an encoding whose ids already match."""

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
    field: str
    message: str
    cause: str | None = None


def field_failures(case: GoldenCase, encoding: Encoding) -> Iterator[FieldFailure]:
    for name, theirs in case.fields.items():
        if name != "decoded" and theirs not in list(_accepted(name, encoding)):
            yield (
                _offsets_failure(theirs, encoding) if name == "offsets" else _failure(name, theirs, encoding)
            )


def decodes_alike(case: GoldenCase, encoding: Encoding) -> bool:
    """Files do not say whether special tokens were skipped, so either way counts."""
    try:
        return "decoded" not in case.fields or any(
            encoding.tokenizer.decode(case.ids, skip_special_tokens=skip) == case.fields["decoded"]
            for skip in (True, False)
        )
    except TokvizError:
        return False


def _accepted(name: str, encoding: Encoding) -> Iterator[list[Any]]:
    if name != "tokens":
        yield getattr(encoding, name)
        return
    # Tokens are often listed by id, or without those that the template and the padding add.
    for tokens in (encoding.tokens, list(map(encoding.tokenizer.id_to_token, encoding.ids))):
        yield tokens
        yield [
            token for token, special in zip(tokens, encoding.special_tokens_mask, strict=True) if not special
        ]


def _failure(name: str, theirs: list[Any], encoding: Encoding) -> FieldFailure:
    ours = getattr(encoding, name)
    if len(ours) != len(theirs):
        return FieldFailure(name, f"{name} has {len(theirs):,} entries in the file, and {len(ours):,} here.")
    index, (x, y) = next((i, pair) for i, pair in enumerate(zip_longest(theirs, ours)) if pair[0] != pair[1])
    return FieldFailure(name, f"{name}[{index}] is {quote(x)} in the file, and {quote(y)} here.")


def _offsets_failure(theirs: list[Any], encoding: Encoding) -> FieldFailure:
    columns = encoding.columns
    for cause, (unit, size) in _UNITS.items():
        before = [[0, *accumulate(map(size, source))] for source in encoding.sources]
        spans = zip(columns.source.tolist(), encoding.offsets, strict=True)
        converted = [
            tuple(before[source][min(at, len(before[source]) - 1)] for at in span) if source >= 0 else span
            for source, span in spans
        ]
        if converted == theirs:
            return FieldFailure("offsets", f"The file counts offsets in {unit}, not in code points.", cause)
    untrimmed = list(zip(columns.source_start.tolist(), columns.source_end.tolist(), strict=True))
    if theirs in (untrimmed, _trimmed(encoding)):
        side = "The tokenizer" if theirs == untrimmed else "The file"
        message = (
            f"{side} takes spaces out of offsets, and the other does not: see post_processor.trim_offsets."
        )
        return FieldFailure("offsets", message, "trimmed-offsets")
    return _failure("offsets", theirs, encoding)


def _trimmed(encoding: Encoding) -> list[tuple[int, int]]:
    columns = trimmed(TokenSequence(encoding.columns), add_prefix_space=False).columns
    return list(zip(columns.start.tolist(), columns.end.tolist(), strict=True))
