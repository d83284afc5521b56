"""Formats a diff as terminal text."""

from collections.abc import Iterator

from tokviz.analysis.diff import Blame, Case, ConfigDifference, Diff
from tokviz.engine.encoding import Encoding
from tokviz.errors import quote
from tokviz.views.core.marks import visible
from tokviz.views.diff.view import SHOWN_TOKENS, encoding_or_error, proof_record
from tokviz.views.vocabulary.terminal import comparison_lines


def diff_sections(diff: Diff) -> Iterator[list[str]]:
    """Yield sections of terminal text. Each section is a heading followed by its lines."""
    yield ["Settings", *_config_lines(diff.config)]
    yield ["Vocabulary", *comparison_lines(diff.vocabulary)]
    if diff.case:
        yield ["This text", *_proof_lines(diff, diff.case, diff.blame)]
    if diff.counterexample is None:
        yield ["Counterexample", diff.search.message]
    else:
        lines = _proof_lines(diff, Case(diff.counterexample), diff.counterexample_blame)
        yield [f"Counterexample: {quote(diff.counterexample, width=300)}", *lines]


def _config_lines(differences: list[ConfigDifference]) -> Iterator[str]:
    if not differences:
        yield "No difference in meaning."
    for difference in differences:
        yield from (
            f"{difference.path}: {difference.subject}",
            f"  A: {difference.a}",
            f"  B: {difference.b}",
        )


def _proof_lines(diff: Diff, case: Case, blame: Blame | None) -> Iterator[str]:
    """Yield the cause of the difference on `case`, and the tokens of A and B around it."""
    proof = proof_record(diff, case, blame)
    yield f"{proof['title']}."
    if blame is None:
        return
    yield proof["message"]
    results = [encoding_or_error(tok, case) for tok in (diff.a, diff.b)]
    start = proof["sides"][0].get("before", 0)
    for side, result in zip(proof["sides"], results, strict=False):
        if isinstance(result, Encoding):
            shown = result.columns[start : start + SHOWN_TOKENS]
            tokens = " ".join(
                f"{visible(token)}={id}" for token, id in zip(shown.token, shown.id, strict=True)
            )
            before, after = "… " * bool(start), " …" * bool(side["after"])
            yield f"  {side['name']}: {before}{tokens or '(no tokens)'}{after}"
        if side["note"]:
            yield f"  {side['name']} {side['note']}"
