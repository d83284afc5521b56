"""The view of a diff: the proof of the cause, and the table of settings that differ."""

from collections.abc import Sequence

import numpy as np

from tokviz.analysis.diff import Blame, Case, ConfigDifference, Diff
from tokviz.analysis.diff.blame import stage_names
from tokviz.engine.encoding import Encoding
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError, quote
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record, id_records

_TOKENS_BEFORE, SHOWN_TOKENS = 6, 30
_DECODED_CHARS = 200


def proof_view(diff: Diff, case: Case, blame: Blame | None) -> View:
    return View("diff/view", {"proofs": [proof_record(diff, case, blame)]}, "Why they differ")


def config_view(differences: Sequence[ConfigDifference]) -> View:
    return View("diff/view", {"proofs": [], "config": _config(differences)}, "Settings that differ")


def notebook_view(diff: Diff) -> View:
    case = diff.case or (None if diff.counterexample is None else Case(diff.counterexample))
    proofs = [proof_record(diff, case, diff.blame)] if case else []
    payload = {
        "proofs": proofs,
        "note": None if case else diff.search.message,
        "config": _config(diff.config),
    }
    return View("diff/view", payload, f"{diff.a.name} and {diff.b.name}")


def _config(differences: Sequence[ConfigDifference]) -> list[list[str]]:
    return [[stage_names([d.stage]), d.subject, d.path, d.a, d.b] for d in differences]


def proof_record(diff: Diff, case: Case, blame: Blame | None) -> Record:
    """Return the payload that shows the tokens of A and B near their first difference on one input.

    If swapping stages proved the cause, a third row shows the tokens of A with those stages taken from B.
    """
    sides = [("A", diff.a), ("B", diff.b)]
    if blame and blame.swapped:
        sides.append((f"A with B's {stage_names(blame.stages)}", blame.swapped))
    short = isinstance(case.text, str) and len(case.text) <= 80 and case.pair is None
    return {
        "text": case.text if short else None,
        "title": headline(blame),
        "message": blame.message if blame else "Both give the same ids, and decode them alike.",
        "proven": blame is not None and blame.swapped is not None,
        "sides": side_records(sides, case, blame.aspect if blame else "ids"),
    }


def side_records(sides: Sequence[tuple[str, Tokenizer]], case: Case, aspect: str) -> list[Record]:
    """Return the tokens of each named tokenizer, around the first difference between the first two."""
    results = [encoding_or_error(tok, case) for _, tok in sides]
    start = max(_first_difference(results[0], results[1]) - _TOKENS_BEFORE, 0)
    return [_side(name, result, start, aspect) for (name, _), result in zip(sides, results, strict=True)]


def headline(blame: Blame | None) -> str:
    if blame is None:
        return "No difference on this text"
    cause = "library version" if blame.library_version else stage_names(blame.stages) or "files and versions"
    return f"The {blame.aspect} differ{'s' if blame.aspect == 'decoded text' else ''} because of the {cause}"


def encoding_or_error(tok: Tokenizer, case: Case) -> Encoding | str:
    """Return the encoding of `case`, or the error message if encoding fails."""
    try:
        return tok.encode(case.text, case.pair, add_special_tokens=case.add_special_tokens)
    except TokvizError as error:
        return str(error)


def _first_difference(a: Encoding | str, b: Encoding | str) -> int:
    if isinstance(a, str) or isinstance(b, str):
        return 0
    size = min(len(a), len(b))
    unequal = np.flatnonzero(a.columns.id[:size] != b.columns.id[:size])
    return int(unequal[0]) if len(unequal) else 0 if len(a) == len(b) else size


def _side(name: str, result: Encoding | str, start: int, aspect: str) -> Record:
    if isinstance(result, str):
        return {"name": name, "note": f"fails: {result}", "tokens": []}
    ids = result.columns.id[start : start + SHOWN_TOKENS].tolist()
    return {
        "name": name,
        "tokens": id_records(result.tokenizer, ids),
        "before": start,
        "after": max(len(result) - start - SHOWN_TOKENS, 0),
        "note": _note(result, aspect),
    }


def _note(result: Encoding, aspect: str) -> str | None:
    """Describe a result's type ids, offsets or decoded text, whichever `aspect` names. Ids give None."""
    if aspect == "type ids":
        return f"type ids {quote(result.type_ids[:100], width=_DECODED_CHARS)}"
    if aspect == "offsets":
        return f"offsets {quote(result.offsets[:100], width=_DECODED_CHARS)}"
    if aspect == "ids":
        return None
    try:
        plain, full = (
            result.tokenizer.decode(result.ids, skip_special_tokens=skip) for skip in (True, False)
        )
    except TokvizError as error:
        return f"decoding fails: {error}"
    ending = "" if plain == full else f", and with special tokens to {quote(full, width=_DECODED_CHARS)}"
    return f"decodes to {quote(plain, width=_DECODED_CHARS)}{ending}"
