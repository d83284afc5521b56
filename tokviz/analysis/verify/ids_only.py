"""Checks id lists that come without their texts."""

import numpy as np

from tokviz.analysis.verify.result import CaseResult
from tokviz.engine.stages.post_processors import Request
from tokviz.engine.text.arrays import strings
from tokviz.engine.text.token_columns import TokenColumns, TokenSequence, join
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError, quote
from tokviz.formats.golden.cases import GoldenCase


def check_without_text(
    tok: Tokenizer, case: GoldenCase, bare: GoldenCase | None, *, special: bool
) -> CaseResult:
    """Decode a case's ids, and fail the case if the tokenizer cannot have produced them.

    If `case` has special tokens, `bare` may give the ids of the same text without them.
    """
    try:
        problem = _problem(tok, case, bare)
        message = problem or tok.decode(case.ids, skip_special_tokens=False)
    except TokvizError as error:
        problem = message = str(error)
    return CaseResult(
        case.number, case.key, "fail" if problem else "decoded", None, None, special, case.ids, (), message
    )


def _problem(tok: Tokenizer, case: GoldenCase, bare: GoldenCase | None) -> str | None:
    if missing := [id for id in case.ids if tok.id_to_token(id) is None]:
        return f"The vocabulary has no id {missing[0]}."
    if bare is not None and (expected := _with_special_tokens(tok, bare.ids)) != list(case.ids):
        return f"The template turns {bare.key} into {quote(expected, width=120)}, which is not this list."
    return _field_problem(tok, case)


def _field_problem(tok: Tokenizer, case: GoldenCase) -> str | None:
    """Return a message if the case's tokens or decoded text do not fit its ids, or else None.

    Both fields may leave out the special tokens.
    """
    tokens = [tok.id_to_token(id) for id in case.ids]
    special = {token.content for token in tok.parts.added_tokens if token.special}
    if case.fields.get("tokens", tokens) not in (tokens, [token for token in tokens if token not in special]):
        return f"These ids are the tokens {quote(tokens, width=120)}, and the file lists other tokens."
    if "decoded" in case.fields:
        decoded = [tok.decode(case.ids, skip_special_tokens=skip) for skip in (True, False)]
        # Wrappers often clean up the spaces in decoded text.
        if "".join(case.fields["decoded"].split()) not in ["".join(text.split()) for text in decoded]:
            return f"These ids decode to {quote(decoded[0], width=120)}, and the file has another text."
    return None


def _with_special_tokens(tok: Tokenizer, ids: tuple[int, ...]) -> list[int]:
    """Return the ids with the special tokens that the post-processors add."""
    sequences = [TokenSequence(TokenColumns.of(strings([""] * len(ids)), id=np.array(ids, np.int64)))]
    for processor in tok.parts.post_processors:
        sequences = processor.apply(sequences, Request(True, tok.id_to_token))
    return list(join(sequences).columns.id.tolist())
