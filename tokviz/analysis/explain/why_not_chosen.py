"""Explains why a model did not choose a vocabulary entry that matches a part of a word."""

from bisect import bisect_left, bisect_right
from functools import singledispatch
from itertools import accumulate
from operator import attrgetter, itemgetter

from tokviz.engine.explain import BpeExplanation, Explanation, UnigramExplanation, WordPieceExplanation
from tokviz.engine.explain.bpe import Merge
from tokviz.engine.explain.unigram import Edge, Lattice
from tokviz.engine.explain.wordlevel import WordLevelExplanation
from tokviz.errors import quote


@singledispatch
def why_not_chosen(explanation: Explanation, start: int, end: int, id_: int) -> str:
    """Return a sentence on why the model did not use the token `id_` for `explanation.word[start:end]`.

    This default only states what the model chose. Register a function to give a model's own reason.
    """
    model = explanation.tokenizer.model.type
    return f"{model} encodes {quote(explanation.word)} as {quote(explanation.tokens)}."


@why_not_chosen.register
def _wordlevel(explanation: WordLevelExplanation, start: int, end: int, id_: int) -> str:
    return f"WordLevel only looks up whole words, and the word here is {quote(explanation.word)}."


@why_not_chosen.register
def _wordpiece(explanation: WordPieceExplanation, start: int, end: int, id_: int) -> str:
    if explanation.stuck_at is not None or explanation.model.is_too_long(explanation.word):
        return explanation.summary
    index = bisect_right(explanation.spans, start, key=itemgetter(0)) - 1
    token = quote(explanation.tokens[index])
    if explanation.spans[index][0] == start:
        return f"WordPiece takes the longest match, and {token} is longer."
    return f"WordPiece works from the left, and its earlier match {token} has already taken the start."


@why_not_chosen.register
def _unigram(explanation: UnigramExplanation, start: int, end: int, id_: int) -> str:
    """Return a sentence that compares Unigram's best path with the best path that uses the entry."""
    # Search only 200 tokens on each side: two paths almost never differ further away than that.
    cuts = explanation.cuts
    low, high = max(0, bisect_right(cuts, start) - 200), min(len(cuts) - 1, bisect_left(cuts, end) + 200)
    lattice = explanation.between(cuts[low], cuts[high])
    forced = [
        e for e in lattice.edges if e.end <= start or e.start >= end or (e.start, e.end) == (start, end)
    ]
    paths = Lattice(forced, lattice.start, lattice.end).best_paths(1)
    if not paths:
        return "No path through the word uses it: the text next to it has no token of its own."
    best, rival = explanation.chosen(lattice), paths[0].edges
    won, lost = [e for e in best if e not in rival], [e for e in rival if e not in best]
    if not won:
        return "It is on the best path, but is fused with the unknown text beside it."
    tie = " If scores are equal, the first path found wins." if _score(won) == _score(lost) else ""
    return f"The path {_describe_path(won)} beats {_describe_path(lost)}.{tie}"


def _score(edges: list[Edge]) -> float:
    return sum(edge.score for edge in edges)


def _describe_path(edges: list[Edge]) -> str:
    tokens = " + ".join(quote(edge.token) for edge in edges[:8]) + (" …" if len(edges) > 8 else "")
    return f"{tokens} (score {_score(edges):.2f})"


@why_not_chosen.register
def _bpe(explanation: BpeExplanation, start: int, end: int, id_: int) -> str:
    if explanation.taken_whole:
        return f"ignore_merges takes the whole word {quote(explanation.word)} as one token."
    word, spans, table = explanation.word, explanation.spans, explanation.model.table
    if len(word[start:end]) > 1 and not table.can_make(id_):
        return "No merge produces that entry, so BPE can never build it."
    first, stop = bisect_right(spans, start, key=itemgetter(1)), bisect_left(spans, end, key=itemgetter(0))
    if first < stop:
        # `joins` maps a character position to the merge that joined the symbols on its two sides.
        origin, base = spans[first][0], len(word[: spans[first][0]].encode())
        sizes = (len(char.encode()) for char in word[origin : spans[stop - 1][1]])
        char_at = {byte: origin + n for n, byte in enumerate(accumulate(sizes, initial=base))}
        starts = explanation.symbol_bytes[explanation.bounds[first] :]
        joins = {char_at.get(starts[m.joint], -1): m for m in explanation.excerpt(first, stop).merges}
        if message := _blocking_merge(explanation, joins, start, end, id_):
            return message
    return "Its characters do not all start as tokens of their own, so the merges that make it never apply."


def _blocking_merge(
    explanation: BpeExplanation, joins: dict[int, Merge], start: int, end: int, id_: int
) -> str | None:
    """Return a sentence on why BPE's merges did not build the entry, or None if no reason is found.

    The search walks down the merges that would build the entry, to the first one that is blocked.
    """
    table, prefix = explanation.model.table, explanation.model.continuing_subword_prefix or ""

    def is_built(start: int, end: int, id_: int) -> bool:
        return end - start <= 1 or any(m.id == id_ for at, m in joins.items() if start < at < end)

    def first_across(*positions: int) -> Merge | None:
        return min((joins[at] for at in positions if at in joins), key=attrgetter("step"), default=None)

    if is_built(start, end, id_):
        merge = first_across(start, end)
        return (
            f"BPE builds it, but then {_describe_merge(merge)} joins it to its neighbour." if merge else None
        )
    while (name := quote(table.vocabulary.tokens[id_])) and (usual := table.usual_merge(id_)):
        left, right, rank = usual
        middle = start + len(left) - (len(prefix) if start else 0)
        if merge := first_across(start, middle, end):
            needed = f"{name} needs the merge {quote(left)} + {quote(right)} (rank {rank})"
            return f"{needed}. But {_describe_merge(merge)} comes first, and uses up some of its characters."
        sides = (start, middle, table.vocabulary.ids[left]), (middle, end, table.vocabulary.ids[right])
        unbuilt = [side for side in sides if not is_built(*side)]
        if not unbuilt or not start < middle < end:
            return None
        start, end, id_ = unbuilt[0]
    return f"It would be built from {name}, which no merge produces."


def _describe_merge(merge: Merge) -> str:
    return f"{quote(merge.left)} + {quote(merge.right)} (rank {merge.rank})"
