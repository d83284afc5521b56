"""SentencePiece's BPE, which merges by the score of the piece that a pair makes."""

from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np

from tokviz.engine.dialects.sentencepiece.model import PieceModel
from tokviz.engine.models import MODELS, PriorityBPE, Vocabulary
from tokviz.engine.models.bpe import CharEvent
from tokviz.engine.models.merges import MergeEvent
from tokviz.engine.models.priority_bpe import PriorityTable
from tokviz.engine.text.arrays import AnyInts, ints

#: SentencePiece stops splitting an unused piece at this depth, and keeps the piece.
_MAX_SPLIT_DEPTH = 100


@MODELS.add
class ScoreBPE(PieceModel, PriorityBPE):  # type: ignore[misc]
    """Starts from single characters, and repeatedly merges the two neighbours that make the piece with the
    highest score. There is no list of merges, and the text is not split into words first.
    """

    options = (*PieceModel.options, "merges")

    def model_post_init(self, context: Any) -> None:
        """Set the options of `BPE` to what SentencePiece does, for the analyses that read them."""
        vocab, unk_id = self.vocab, self.unk_id
        entry = (
            vocab[unk_id] if isinstance(vocab, list) and unk_id is not None and unk_id < len(vocab) else None
        )
        absent = dict.fromkeys(
            ("dropout", "continuing_subword_prefix", "end_of_word_suffix", "ignore_merges")
        )
        vars(self).update(
            absent, fuse_unk=True, unk_token=entry[0] if isinstance(entry, list) and entry else None
        )

    def score_order(self) -> AnyInts:
        """Return a number for each piece that is lower if its score is better.

        SentencePiece compares the bits of two scores, so 0.0 is better than -0.0.
        """
        with np.errstate(over="ignore"):
            bits = np.fromiter(map(itemgetter(1), self.vocab), np.float32).view(np.int32).astype(np.int64)
        return np.where(bits < 0, bits + 2**31, -bits - 1)

    def token_priorities(self) -> dict[str, int]:
        """Return the rank of each piece that a merge can make. Pieces with equal scores share a rank."""
        tokens = list(map(itemgetter(0), self.vocab))
        lengths = ints(map(len, tokens))
        is_result = lengths > 1
        is_result[list(self.reserved_ids)] = False
        # A user-defined piece is never merged with a neighbour, so no merge makes a piece that contains one.
        inside = ints(start for start, _ in self.user_defined.matches("\0".join(tokens)))
        is_result[(lengths + 1).cumsum().searchsorted(inside, side="right")] = False
        ids = np.flatnonzero(is_result)
        ranks = np.unique(self.score_order()[ids], return_inverse=True)[1]
        return dict(zip(map(tokens.__getitem__, ids.tolist()), ranks.tolist(), strict=True))

    @cached_property
    def token_ranks(self) -> None:  # type: ignore[override]
        return None

    @cached_property
    def table(self) -> PriorityTable:
        """The merge table. A character outside the vocabulary can still merge, so it gets a spare id."""
        priorities, vocabulary = self.kept_priorities(), self.vocabulary
        if strays := sorted(set("".join(priorities)).difference(vocabulary.ids)):
            ids = vocabulary.ids | {char: id for id, char in enumerate(strays, vocabulary.size)}
            vocabulary = Vocabulary(ids, [*vocabulary.tokens.values(), *strays])
        return PriorityTable(priorities, vocabulary)

    def separates(self, pair: str) -> bool:
        # Unknown characters on both sides would be fused into one token.
        return all(char in self.matchable for char in pair) and bool(self._separates(pair)[0])

    def pieces(self, part: str) -> list[str]:
        merged = self.merged_pieces(part)
        return [text for piece in merged for text in self.resplit(piece)] if self.unused_ids else merged

    def merged_pieces(self, text: str) -> list[str]:
        """Return the symbols that remain after the last merge. Some may be unused or unknown."""
        return self.table.merge_texts(self.user_defined.split(text) if self.user_defined_ids else list(text))

    def resplit(self, piece: str, depth: int = 0) -> Iterator[str]:
        """Yield the piece itself or, if its type is "unused", the smaller pieces that it was merged from."""
        if len(piece) == 1 or piece in self.matchable or depth > _MAX_SPLIT_DEPTH:
            yield piece
            return
        log: list[MergeEvent] = []
        self.table.merge_texts(list(piece), log)
        for side in (piece[: log[-1][2]], piece[log[-1][2] :]):
            yield from self.resplit(side, depth + 1)

    def symbols(self, word: str, log: list[CharEvent] | None = None) -> tuple[list[int], list[int]]:
        """Return the ids and sizes that merging starts from, for an explanation.

        SentencePiece replaces an unknown character after merging. Here a character that never merges is
        replaced at once, which gives the same tokens.
        """
        ids: list[int] = []
        sizes: list[int] = []
        place, fate = 0, "bytes" if self.byte_fallback else "unknown"
        for piece in self.merged_pieces(word):
            is_unknown = len(piece) == 1 and piece not in self.matchable
            if is_unknown and log is not None:
                log.append((place, piece, fate))
            self._add_symbols(ids, sizes, piece, is_unknown=is_unknown)
            place += len(piece)
        return ids, sizes

    def _add_symbols(self, ids: list[int], sizes: list[int], piece: str, *, is_unknown: bool) -> None:
        if not is_unknown:
            texts = [piece] if piece in self.user_defined.strings else piece
            ids += map(self.table.vocabulary.ids.__getitem__, texts)
            sizes += map(len, map(str.encode, texts))
        elif not self.byte_fallback and ids[-1:] == [self.unk_id]:
            sizes[-1] += len(piece.encode())
        else:
            new_ids, new_sizes, _ = self.subwords([piece])
            ids += new_ids
            sizes += [1] * len(new_ids) if self.byte_fallback else new_sizes
