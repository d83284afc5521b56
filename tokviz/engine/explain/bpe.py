"""Explains BPE: the starting symbols, and each merge with the candidates that lost to it."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise

from tokviz.engine.explain.base import Explanation, explains, listed
from tokviz.engine.models import BPE
from tokviz.engine.models.bpe import CharEvent
from tokviz.engine.models.merges import MergeEvent
from tokviz.errors import counted


@dataclass(frozen=True)
class Candidate:
    """Two neighbouring symbols that BPE could merge, with the merge's `rank` and the resulting token."""

    left: str
    right: str
    rank: int
    token: str
    id: int
    #: The starting symbols at which the left and the right side begin.
    place: int
    joint: int


@dataclass(frozen=True)
class Merge(Candidate):
    """One merge that BPE made. `step` is the number of merges before it."""

    step: int
    run: "MergeRun" = field(compare=False, repr=False)

    @property
    def rivals(self) -> list[Candidate]:
        """The other pairs that could have merged at this step, lowest rank first."""
        return [other for other in self.run.candidates(self.step) if other.place != self.place]


class MergeRun:
    """The series of merges that BPE makes, starting from a list of symbol ids."""

    def __init__(self, model: BPE, ids: Sequence[int]) -> None:
        self.model, self.ids = model, ids
        log: list[MergeEvent] = []
        model.merge(list(ids), [1] * len(ids), log)
        standing, merges = list(ids), []
        for step, event in enumerate(log):
            merges.append(merge := Merge(*self._pair(standing, *event), step, self))
            standing[merge.place] = merge.id
        self.merges = tuple(merges)

    def standing(self, step: int) -> dict[int, int]:
        """Return the symbols after `step` merges, as {index of the symbol's first starting symbol: id}."""
        standing = dict(enumerate(self.ids))
        for merge in self.merges[:step]:
            standing[merge.place] = merge.id
            del standing[merge.joint]
        return standing

    def candidates(self, step: int) -> list[Candidate]:
        """Return every pair that could merge after `step` merges, the winner first."""
        standing = self.standing(step)
        pairs = pairwise(standing.items())
        ranked = ((self.model.table.rank(left, right), a, b) for (a, left), (b, right) in pairs)
        events = sorted((rank, a, b) for rank, a, b in ranked if rank is not None)
        return [Candidate(*self._pair(standing, *event)) for event in events]

    def _pair(
        self, standing: list[int] | dict[int, int], rank: int, place: int, joint: int
    ) -> tuple[str, str, int, str, int, int, int]:
        left, right, tokens = standing[place], standing[joint], self.model.table.vocabulary.tokens
        id = self.model.table.merged(left, right)
        return tokens[left], tokens[right], rank, tokens[id], id, place, joint


@explains(BPE)
class BpeExplanation(Explanation):
    """The merges that BPE made in one word."""

    @property
    def model(self) -> BPE:
        assert isinstance(self.tokenizer.model, BPE)
        return self.tokenizer.model

    @cached_property
    def taken_whole(self) -> bool:
        """Whether `ignore_merges` found the word in the vocabulary, so that no merge ran."""
        return bool(self.word) and self.model.whole_word_id(self.word) is not None

    @cached_property
    def _start(self) -> tuple[list[int], list[int]]:
        if self.taken_whole or not self.word:
            return self.ids, list(self._subwords[1])
        return self.model.symbols(self.word)

    @property
    def symbol_ids(self) -> list[int]:
        return self._start[0]

    @property
    def symbols(self) -> list[str]:
        """The tokens that merging starts from."""
        return [self.model.table.vocabulary.tokens[id] for id in self.symbol_ids]

    @cached_property
    def symbol_bytes(self) -> list[int]:
        """The byte offsets of the starting symbols, and the end: `a é b` gives `[0, 1, 3, 4]`."""
        return [0, *accumulate(self._start[1])]

    @cached_property
    def bounds(self) -> list[int]:
        """The index of each token's first starting symbol, and the end: `low er` gives `[0, 3, 5]`."""
        return [bisect_left(self.symbol_bytes, byte) for byte in [0, *accumulate(self._subwords[1])]]

    @cached_property
    def decisions(self) -> tuple[Merge, ...]:
        """The merges of the whole word, in the order in which they happen."""
        return self.excerpt(0, len(self.ids)).merges

    def excerpt(self, first: int, stop: int) -> MergeRun:
        """Return only the merges that build the word's tokens with the indexes `first` to `stop - 1`.

        No merge crosses a token's edge, so the merges have the same order as in the whole word.
        """
        return MergeRun(self.model, self.symbol_ids[self.bounds[first] : self.bounds[stop]])

    @property
    def summary(self) -> str:
        if self.taken_whole:
            return f"The whole word is in the vocabulary, and {self.model.whole_word_rule}: no merge ran."
        symbols, tokens = len(self.symbol_ids), len(self.ids)
        return (
            f"{counted(symbols, 'starting symbol')} and {counted(symbols - tokens, 'merge')} "
            f"give {counted(tokens, 'token')}."
        )

    @cached_property
    def notes(self) -> list[str]:
        if self.taken_whole:
            alone = self.model.merge(*self.model.symbols(self.word))[2] if self._is_covered() else ()
            return [f"Merges alone would give {' + '.join(alone[:12])}."] if len(alone) > 1 else []
        return list(self._fallback_notes())

    def _is_covered(self) -> bool:
        return not self.model.has_affixes and all(char in self.model.vocabulary.ids for char in self.word)

    def _fallback_notes(self) -> Iterator[str]:
        model = self.model
        log: list[CharEvent] = []
        if self.word:
            # A character's outcome depends only on that character, and on whether it is first or last.
            inner = "".join(dict.fromkeys(self.word[1:-1]))
            model.symbols(self.word[0] + inner + self.word[1:][-1:], log)
        fused = ", and fuse_unk joins neighbouring ones" if model.fuse_unk else ""
        for outcome, fate in (
            ("bytes", "byte fallback writes each as UTF-8 bytes"),
            ("unknown", f"each starts as the unknown token{fused}"),
            ("dropped", "with no unknown token, each is dropped and its neighbours become a pair"),
        ):
            if forms := [form for _, form, found in log if found == outcome]:
                yield f"Not in the vocabulary: {listed(forms)}; {fate}."
        if self.tokenizer.byte_level and " " in self.word:
            yield "This vocabulary stores a space as Ġ: give the word in that form."
        if model.looks_up_whole_words and self.word:
            yield f"{model.whole_word_rule}, but the whole word is not in the vocabulary, so the merges run."
