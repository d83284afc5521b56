"""Proves that a model never chooses a token, whatever word it is given.

The proofs for BPE and Unigram use one fact: the text between two token boundaries is split in the same way
as it would be on its own. So a token that does not come from its own text comes from no text.
"""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property, singledispatch
from itertools import compress
from typing import Any, Generic, TypeVar

from tokviz.analysis.reachability.split_scores import may_lose_to_parts
from tokviz.engine.config.stages import Stage
from tokviz.engine.dialects.llama_cpp.bpe import GgufBPE
from tokviz.engine.models import BPE, Model, Unigram, WordLevel, WordPiece
from tokviz.engine.models.vocabulary import BYTE_TOKENS
from tokviz.engine.stages.decoders import byte_of_token
from tokviz.engine.text.arrays import Bools
from tokviz.engine.text.byte_level import ALPHABET, UTF8_BYTES
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import quote

M = TypeVar("M", bound=Model)
_SCORE_TOLERANCE = 1e-6
#: For fewer ids than this, tokenizing each one is faster than examining the whole vocabulary.
_MANY = 1_000


@dataclass(frozen=True)
class UnreachableProof:
    """Why no text can produce a token: the stage that prevents it, its JSON path, and a sentence."""

    stage: Stage
    path: str
    reason: str


NOT_UTF8 = UnreachableProof("input", "model.vocab", "No text has these bytes in UTF-8.")


def in_model(reason: str, path: str = "model.vocab") -> UnreachableProof:
    return UnreachableProof("model", path, reason)


class ModelProver(Generic[M]):
    """The base class of the proofs that one kind of model never chooses a token.

    It assumes that each token is a part of the word, the unknown token or a fallback byte.
    """

    def __init__(self, model: M, tok: Tokenizer) -> None:
        self.model, self.tok = model, tok

    def find(self, token: str, id: int) -> UnreachableProof | None:
        """Return a proof that the model never chooses the token, or None if there is none."""
        return None if token else in_model("It is empty, and no word is empty.")

    def doubtful(self, ids: list[int]) -> list[int]:
        """Return these ids without some that `find` has no proof for. This is much faster than `find`."""
        return ids

    @cached_property
    def drops_characters(self) -> bool:
        """Whether the model may drop a character, and then join the characters on both sides of it."""
        return False

    @cached_property
    def shared_ids(self) -> set[int]:
        """The ids that more than one token has."""
        vocabulary = self.model.vocabulary
        counts = Counter(vocabulary.ids.values() if len(vocabulary.tokens) < len(vocabulary.ids) else ())
        return {id for id, count in counts.items() if count > 1}

    def matches_despite_duplicate(self, token: str, id: int) -> bool:
        """Return whether the model can choose this id, although the token is listed again with another id."""
        return False

    def may_come_from_fallback(self, token: str) -> bool:
        """Return whether the token may represent text other than its own, as `<0x41>` does."""
        if not getattr(self.model, "byte_fallback", False):
            return False
        if (byte := byte_of_token(token)) is None or token != BYTE_TOKENS[byte]:
            return bool(re.search("<0x[0-9A-F]{2}>", token))
        return self._falls_back_to(byte)

    def _falls_back_to(self, byte: int) -> bool:
        return byte in UTF8_BYTES

    def parses(self, token: str) -> list[tuple[str, str, str]]:
        """Return each way to read a token as (text, prefix, suffix).

        `##s` gives ("##s", "", ""), which starts a word, and ("s", "##", ""), which continues one.
        """
        prefix, suffix = self.tok.spelling.prefix, self.tok.spelling.suffix
        if not prefix and not suffix:
            return [(token, "", "")] if token else []
        return [
            (text, head, tail)
            for head in dict.fromkeys(["", prefix])
            for tail in dict.fromkeys(["", suffix])
            if token.startswith(head) and token.endswith(tail)
            if (text := token[len(head) : len(token) - len(tail)])
        ]


class _WordPieceProver(ModelProver[WordPiece]):
    def find(self, token: str, id: int) -> UnreachableProof | None:
        if token and all(self.model.is_too_long(text) for text, _, _ in self.parses(token)):
            return in_model("It is longer than max_input_chars_per_word allows.")
        return super().find(token, id)


class _UnigramProver(ModelProver[Unigram]):
    def find(self, token: str, id: int) -> UnreachableProof | None:
        model = self.model
        if token and id not in (ids := model.tokenize(token)[0]):
            path = [step for _, _, step in model.best_path(token)]
            lead = sum(model.scores[i] for i in ids) - model.scores[id]
            if model.unk_id not in path and lead > _SCORE_TOLERANCE:
                return in_model(f"Its parts {quote(model.parts(token))} always score higher together.")
        return super().find(token, id)

    def doubtful(self, ids: list[int]) -> list[int]:
        return ids if len(ids) < _MANY else list(compress(ids, self._may_lose[ids].tolist()))

    @cached_property
    def _may_lose(self) -> Bools:
        return may_lose_to_parts(self.model.scored_tokens)


class _BpeProver(ModelProver[BPE]):
    def find(self, token: str, id: int) -> UnreachableProof | None:
        model, is_merged = self.model, id in self._merge_results
        if not token:
            return None if is_merged else super().find(token, id)
        if model.ignore_merges or any(len(text) == 1 for text, _, _ in self.parses(token)):
            return None
        if model.whole_word_id(token) is not None:
            return None
        if not is_merged:
            return self._without_merge(token)
        return None if model.dropout or "" in model.vocabulary.ids else self._merged_differently(token, id)

    def _without_merge(self, token: str) -> UnreachableProof:
        if (byte := byte_of_token(token)) is None or not self.model.byte_fallback:
            return in_model("No merge makes it.", "model.merges")
        if token != BYTE_TOKENS[byte]:
            return in_model(f"Byte fallback looks only for the form {BYTE_TOKENS[byte]}.")
        return in_model(f"{quote(chr(byte))} has its own token.") if byte < 128 else NOT_UTF8

    def _merged_differently(self, token: str, id: int) -> UnreachableProof | None:
        """Merge the token's own characters, and return a proof if the result is never the token."""
        model, results = self.model, []
        symbol_ids = model.table.vocabulary.ids
        for text, head, tail in self.parses(token):
            forms = [head + text[0], *(self.tok.spelling.prefix + char for char in text[1:])]
            forms[-1] += tail
            if all(form in symbol_ids for form in forms):
                results.append(model.merge([symbol_ids[form] for form in forms], [1] * len(forms)))
        if any(id in ids for ids, _, _ in results):
            return None
        if not results:
            return in_model("One of its characters has no token to start merging from.")
        return in_model(f"Earlier merges always split it into {quote(results[-1][2])}.", "model.merges")

    @cached_property
    def _merge_results(self) -> set[int]:
        return set(self.model.table.results)

    @cached_property
    def drops_characters(self) -> bool:
        model = self.model
        if model.unk_token is not None:
            return False
        if model.byte_fallback and all(model.vocabulary.byte_ids[byte] is not None for byte in UTF8_BYTES):
            return False
        covered = all(ALPHABET[byte] in model.vocabulary.ids for byte in UTF8_BYTES)
        return model.has_affixes or not (self.tok.byte_level and covered)

    def may_come_from_fallback(self, token: str) -> bool:
        # Merges can build on the unknown token, and on a token that shares its id with another.
        unknown = self.model.unk_token
        return bool(self.shared_ids or (unknown and unknown in token)) or super().may_come_from_fallback(
            token
        )

    def _falls_back_to(self, byte: int) -> bool:
        has_own_token = byte < 128 and not self.model.has_affixes and chr(byte) in self.model.vocabulary.ids
        return byte in UTF8_BYTES and not has_own_token


@singledispatch
def model_prover(model: Model, tok: Tokenizer) -> ModelProver[Any] | None:
    """Return the `ModelProver` that is registered for this kind of model, or None if there is none."""
    return None


model_prover.register(BPE, _BpeProver)
model_prover.register(Unigram, _UnigramProver)
model_prover.register(WordLevel, ModelProver)
model_prover.register(WordPiece, _WordPieceProver)


@model_prover.register
def _gguf_bpe_prover(model: GgufBPE, tok: Tokenizer) -> ModelProver[Any] | None:
    # Merges that leave the vocabulary can end in fallback bytes, which the proofs do not consider.
    return None if model.table.leaves_vocabulary else _BpeProver(model, tok)
