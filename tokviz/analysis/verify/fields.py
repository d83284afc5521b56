"""Compares the other fields of a golden case, such as tokens and offsets, once its ids are known to match."""

from collections.abc import Callable, Iterator
from typing import Any

from tokviz.analysis.diagnose.evidence.positions import (
    FieldDifference,
    offsets_difference,
    plain_difference,
    word_ids_difference,
)
from tokviz.engine.encoding import Encoding
from tokviz.errors import TokvizError
from tokviz.formats.golden.cases import GoldenCase

_EXPLAINERS: dict[str, Callable[[Encoding, Any], FieldDifference | None]] = {
    "offsets": offsets_difference,
    "word_ids": word_ids_difference,
}


def field_failures(case: GoldenCase, encoding: Encoding) -> Iterator[FieldDifference]:
    """Yield a difference for each field of the case that the encoding does not match."""
    for name, expected in case.fields.items():
        if name != "decoded" and expected not in list(_accepted_values(name, encoding)):
            explain = _EXPLAINERS.get(name)
            explained = explain and explain(encoding, expected)
            yield explained or plain_difference(name, getattr(encoding, name), expected)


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
