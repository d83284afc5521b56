"""Explanations as terminal lines and as JSON."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from itertools import chain, islice

from tokviz.analysis.explain.ladder import Ladder
from tokviz.analysis.explain.one_token import OneTokenAnswer
from tokviz.engine.explain import (
    BpeExplanation,
    Explanation,
    UnigramExplanation,
    Untouched,
    WordLevelExplanation,
    WordPieceExplanation,
)
from tokviz.engine.explain.bpe import Candidate
from tokviz.engine.explain.unigram import Path
from tokviz.views.core.marks import visible
from tokviz.views.elements.token_chip import Record

_LINES, _TOKENS, _TOKEN_CHARS, _RIVALS = 40, 24, 60, 3
# Listing the rivals of every merge takes time and room in the square of a word's length.
_RIVAL_SYMBOLS = 300


def explanation_lines(explanation: Explanation, *, whole: bool = False) -> list[str]:
    """A heading, and the lines under it. They may hold controls: pass them through `terminal.literal`."""
    heading = f"{_joined([explanation.word])} → {_joined(explanation.tokens) or 'no tokens'}"
    return [heading, explanation.summary, *explanation.notes, *_cut_short(_decisions(explanation), whole)]


def answer_lines(answer: OneTokenAnswer) -> list[str]:
    checks = (f"{'✗' if check.blocks else '✓'} {check.gate}: {check.message}" for check in answer.checks)
    return [f"Is {_joined([answer.text])} one token?", answer.summary, *checks]


def ladder_lines(ladder: Ladder, *, whole: bool = False) -> list[str]:
    rows = (
        f"U+{ord(p.char):04X}".ljust(9) + f"{p.utf8.hex(' ').upper():<13}{p.letters:<6}{p.name}"
        for p in ladder.code_points
    )
    return ["Its code points, UTF-8 bytes and byte-level letters", *_cut_short(rows, whole)]


def _cut_short(lines: Iterator[str], whole: bool) -> list[str]:
    shown = list(islice(lines, None if whole else _LINES))
    return shown if next(lines, None) is None else [*shown, "… (--all shows the rest)"]


def _joined(tokens: Sequence[str]) -> str:
    shown = (visible(token[:_TOKEN_CHARS]) + "…" * (len(token) > _TOKEN_CHARS) for token in tokens[:_TOKENS])
    return " ".join(shown) + " …" * (len(tokens) > _TOKENS)


def _decisions(explanation: Explanation) -> Iterator[str]:
    if isinstance(explanation, BpeExplanation) and not explanation.taken_whole:
        yield from _merges(explanation)
    elif isinstance(explanation, UnigramExplanation):
        yield "   score  probability  path"
        for path in (explanation.best, *explanation.runners_up()):
            yield f"{path.score:8.2f}  {path.probability:11.4g}  {_joined(path.tokens)}"
        yield (
            "Lattice: "
            + ", ".join(
                f"{_joined([edge.token])} {edge.score:.1f}"
                for edge in explanation.lattice.edges[: 2 * _LINES]
            )
            + " …" * (len(explanation.lattice.edges) > 2 * _LINES)
        )
    elif isinstance(explanation, WordPieceExplanation):
        for _, _, token, id_ in explanation.lookups:
            yield f"✗ {_joined([token])}" if id_ is None else f"✓ {_joined([token])}  id {id_}"
    elif isinstance(explanation, WordLevelExplanation) and explanation.nearest:
        yield "Nearest entries: " + ", ".join(
            f"{_joined([n.token])} (id {n.id})" for n in explanation.nearest
        )


def _merges(explanation: BpeExplanation) -> Iterator[str]:
    def pair(candidate: Candidate) -> str:
        return f"{_joined([candidate.left])} + {_joined([candidate.right])}"

    yield f"start       {_joined(explanation.symbols)}"
    for merge in explanation.decisions:
        rivals = merge.rivals if len(explanation.symbol_ids) <= _RIVAL_SYMBOLS else []
        beaten = ", ".join(f"{pair(rival)} ({rival.rank})" for rival in rivals[:_RIVALS])
        more = f" and {len(rivals) - _RIVALS} more" * (len(rivals) > _RIVALS)
        yield f"rank {merge.rank:<6} {pair(merge):<14}{f' beats {beaten}{more}' * bool(rivals)}".rstrip()


def explanation_fields(explanation: Explanation) -> Record:
    model = None if isinstance(explanation, Untouched) else explanation.tokenizer.model.type
    fields = {name: getattr(explanation, name) for name in ("word", "tokens", "ids", "summary", "notes")}
    return {"model": model, **fields, **_decision_fields(explanation)}


def _decision_fields(explanation: Explanation) -> Record:
    if isinstance(explanation, BpeExplanation):
        short = len(explanation.symbol_ids) <= _RIVAL_SYMBOLS
        merges = [
            {**_candidate(merge), "rivals": list(map(_candidate, merge.rivals)) if short else None}
            for merge in explanation.decisions
        ]
        return {"symbols": explanation.symbols, "decisions": merges}
    if isinstance(explanation, UnigramExplanation):
        return {
            "decisions": list(map(asdict, explanation.decisions)),
            "lattice": list(map(asdict, explanation.lattice.edges)),
            "paths": _paths(chain([explanation.best], explanation.runners_up())),
        }
    if isinstance(explanation, WordLevelExplanation):
        return {name: list(map(asdict, getattr(explanation, name))) for name in ("decisions", "nearest")}
    if isinstance(explanation, WordPieceExplanation):
        return {"decisions": list(map(asdict, explanation.decisions))}
    return {"decisions": []}


def _candidate(candidate: Candidate) -> Record:
    return {name: getattr(candidate, name) for name in ("left", "right", "rank", "token", "id", "place")}


def _paths(paths: Iterable[Path]) -> list[Record]:
    return [{"tokens": path.tokens, "score": path.score, "probability": path.probability} for path in paths]
