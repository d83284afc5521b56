"""Proves that no text can produce a token. A proof is used only if it is valid in every context.

The proofs here walk backwards from the model through the earlier stages. They track the fragments of text
that a piece must contain, until a stage rules out a fragment or could have created it. The proofs about the
model itself are in `model_proofs.py`.
"""

import base64
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from operator import itemgetter

from tokviz.analysis.reachability import piece_proofs  # noqa: F401 (it registers its provers)
from tokviz.analysis.reachability.model_proofs import NOT_UTF8, UnreachableProof, in_model, model_prover
from tokviz.engine.config.component import Component
from tokviz.engine.config.stages import Stage
from tokviz.engine.patterns import Pattern
from tokviz.engine.stages import normalizers as norm
from tokviz.engine.stages import piece_normalizers as piece
from tokviz.engine.stages import pre_tokenizers as pre
from tokviz.engine.stages.added_tokens import Matcher
from tokviz.engine.text.arrays import group_index, ints
from tokviz.engine.text.byte_level import ALPHABET, UTF8_BYTES, from_alphabet
from tokviz.engine.text.pieces import Pieces
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError, quote

#: These pre-tokenizers decide each split from the neighbouring characters alone.
_LOCAL_SPLITTERS = (
    pre.Whitespace,
    pre.WhitespaceSplit,
    pre.BertPreTokenizer,
    pre.Punctuation,
    pre.Digits,
    pre.CharDelimiterSplit,
    pre.FixedLength,
)
#: If one of these normalizers changes a single character, that character never occurs in its output.
_IDEMPOTENT = (norm.Lowercase, norm.StripAccents, norm.Nmt, norm.NFC, norm.NFD, norm.NFKC, norm.NFKD)
_INSIDE_GPT2_WORD = r"\A(?:'(?:[stmdrvle]|re|ve|ll)| ?\p{L}*| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+)\z"
_PARTIAL_ENDS = re.compile(
    rb"\A[\x80-\xbf]{1,3}|(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})\Z"
)
_MAX_TOKEN_CHARS = 1_000
#: Pairs of a text, and a fragment that a piece must contain for that text to reach the model.
Needs = list[tuple[str, str]]


class Prover:
    """Looks for proofs that no text can produce a given token of one tokenizer."""

    def __init__(self, tok: Tokenizer) -> None:
        self.tok, self.parts, self.model = tok, tok.parts, tok.model
        self._model_prover = model_prover(tok.model, tok)
        self._always_alone = cache(self._find_always_alone)
        self._erased: dict[tuple[int, str], bool] = {}

    def find_all(self, ids: Iterable[int]) -> dict[int, UnreachableProof]:
        """Return a proof for each of these ids that provably no text produces."""
        if (prover := self._model_prover) is None:
            return {}
        vocabulary, proofs, tokens = self.model.vocabulary, {}, {}
        has_other_sources = {*prover.shared_ids, *self.tok.added.by_id, self.tok.unk_id}
        for id in ids:
            if (token := vocabulary.tokens.get(id)) is None or id in has_other_sources:
                continue
            if (winner := vocabulary.ids[token]) == id:
                if len(token) <= _MAX_TOKEN_CHARS and not prover.may_come_from_fallback(token):
                    tokens[id] = token
            elif not prover.matches_despite_duplicate(token, id):
                reason = f"This token is listed again with id {winner:,}, and the later entry is used."
                proofs[id] = in_model(reason)
        proofs |= self._from_pipeline({id: prover.parses(token) for id, token in tokens.items()})
        for id in prover.doubtful([id for id in tokens if id not in proofs]):
            with suppress(TokvizError):
                if proof := prover.find(tokens[id], id):
                    proofs[id] = proof
        return proofs

    def _from_pipeline(self, parses: dict[int, list[tuple[str, str, str]]]) -> dict[int, UnreachableProof]:
        """Return the proofs from the stages before the model. A token that makes a step fail gets none."""
        try:
            ruled_out = self._before_model([text for ways in parses.values() for text, _, _ in ways])
        except TokvizError:
            apart = (self._from_pipeline({id: ways}) for id, ways in parses.items() if len(parses) > 1)
            return {id: proof for found in apart for id, proof in found.items()}
        found: dict[int, UnreachableProof] = {}
        for id, ways in parses.items():
            # Every way to read the token's prefix and suffix needs a proof.
            for text, head, _ in ways:
                if not (proof := ruled_out.get(text) or (head and self._always_alone(text[0]))):
                    found.pop(id, None)
                    break
                found[id] = proof
        return found

    @property
    def _model_drops_characters(self) -> bool:
        return self._model_prover is None or self._model_prover.drops_characters

    def _before_model(self, texts: list[str]) -> dict[str, UnreachableProof]:
        """Return a proof for each text that no word given to the model can contain."""
        proofs: dict[str, UnreachableProof] = {}
        needs = [(text, text) for text in texts]
        if self.model.reads_bytes:
            if getattr(self.model, "ignore_merges", False):
                # tokenizers 1.0 also finds an entry that is stored as plain text.
                texts = [text for text in texts if from_alphabet(text) is not None]
            proofs = {text: proof for text in texts if (proof := _invalid_bytes(text, "model", self.model))}
            needs = self._decode_bytes([(text, text) for text in texts if text not in proofs])
        for stage, step in self._steps_backwards():
            if needs and (found := self._ruled_out(stage, step, list(map(itemgetter(1), needs)))):
                proofs |= {text: found[part] for text, part in reversed(needs) if part in found}
                needs = [need for need in needs if need[0] not in proofs]
            needs = self._needed_before(step, needs)
        return proofs

    def _find_always_alone(self, char: str) -> UnreachableProof | None:
        """Return a proof that `char` is always a word of its own, as punctuation is in BERT, or None."""
        steps = self.parts.pre_tokenizers
        if not steps or not isinstance(steps[-1], pre.BertPreTokenizer):
            return None
        reason = f"{quote(char)} is always a word of its own, so it never continues one."
        if _split(steps[-1], [char * 2]):
            return UnreachableProof("pre_tokenizer", steps[-1].path, reason)
        last = self.parts.normalizers[-1] if self.parts.normalizers else None
        is_next = len(steps) == 1 and not self.parts.piece_normalizers
        if is_next and isinstance(last, norm.BertNormalizer) and _output(last, char) == f" {char} ":
            return UnreachableProof("normalizer", last.path, reason)
        return None

    def _steps_backwards(self) -> Iterator[tuple[Stage, Component | Matcher]]:
        parts = self.parts
        yield from (("pre_tokenizer", step) for step in reversed(parts.pre_tokenizers))
        yield from (("piece_normalizer", step) for step in reversed(parts.piece_normalizers))
        yield "added_tokens", parts.added.normalized
        yield from (("normalizer", step) for step in reversed(parts.normalizers))
        if not parts.normalizers:
            yield "added_tokens", parts.added.raw

    def _ruled_out(
        self, stage: Stage, step: Component | Matcher, texts: list[str]
    ) -> dict[str, UnreachableProof]:
        """Return a proof for each text that no piece in this step's output can contain."""
        if isinstance(step, Matcher):
            return {} if self._model_drops_characters else _extracted(step, texts)
        if isinstance(step, pre.ByteLevel | norm.ByteLevel):
            invalid = {text: proof for text in texts if (proof := _invalid_bytes(text, stage, step))}
            return self._split_by_gpt2(step, texts) | invalid
        erased = {char for char in set("".join(texts)) if self._erases(step, char)}
        reasons = {
            text: f"{step.type} leaves no {quote(next(char for char in text if char in erased))} in the text."
            for text in texts
            if erased and not erased.isdisjoint(text)
        }
        if isinstance(step, _LOCAL_SPLITTERS):
            reasons |= {
                text: f"{step.type} never leaves {quote(text)} in one word." for text in _split(step, texts)
            }
        if isinstance(step, pre.Metaspace) and step.split is not False:
            reason = f"Metaspace starts a new word at every {quote(step.replacement)}."
            reasons |= {text: reason for text in texts if step.replacement in text[1:]}
        return {text: UnreachableProof(stage, step.path, reason) for text, reason in reasons.items()}

    def _split_by_gpt2(self, step: Component, tokens: list[str]) -> dict[str, UnreachableProof]:
        if not isinstance(step, pre.ByteLevel) or not step.use_regex:
            return {}
        texts = dict(self._decode_bytes([(stored, stored) for stored in tokens]))
        word = Pattern(_INSIDE_GPT2_WORD, syntax="oniguruma", dialect=step.dialect)
        counts = word.find(list(texts.values()))[0].tolist()
        return {
            stored: UnreachableProof(
                "pre_tokenizer", step.path, f"ByteLevel's pattern never leaves {quote(text)} in one word."
            )
            for (stored, text), count in zip(texts.items(), counts, strict=True)
            if not count
        }

    def _erases(self, step: Component, char: str) -> bool:
        """Return whether `char` never occurs in the step's output."""
        if isinstance(step, pre.Metaspace | piece.Metaspace):
            return char == " " != step.replacement
        if isinstance(step, norm.Replace):
            return char == step.literal and char not in step.content
        if isinstance(step, pre.Split):
            return char == step.literal and step.behavior == "Removed" and not step.invert
        if not isinstance(step, (*_IDEMPOTENT, norm.BertNormalizer, norm.Precompiled)):
            return False
        if (key := (id(step), char)) not in self._erased:
            is_changed = char not in _output(step, char)
            self._erased[key] = is_changed and not _is_a_replacement(step, char)
        return self._erased[key]

    def _needed_before(self, step: Component | Matcher, needs: Needs) -> Needs:
        """Return the fragments that the step's input must contain for its output to contain those in `needs`.

        Nothing is known about a text that has no fragment left.
        """
        if isinstance(step, pre.ByteLevel):
            return _split_at(self._decode_bytes(needs), " " if step.add_prefix_space else "")
        if isinstance(step, norm.ByteLevel):
            return self._decode_bytes(needs)
        if isinstance(step, pre.Metaspace | piece.Metaspace):
            return _split_at(needs, step.replacement)
        if isinstance(step, piece.PrefixSpace):
            return _split_at(needs, " ")
        if isinstance(step, norm.Replace | norm.Prepend):
            return _split_at(needs, step.content if isinstance(step, norm.Replace) else step.prepend)
        if isinstance(step, norm.NFC | norm.NFD) and self._is_after_lowercase(step):
            # These produce an ASCII capital only from a capital, and Lowercase has removed all capitals.
            return [(text, char) for text, fragment in needs for char in fragment if "A" <= char <= "Z"]
        passes_through = Matcher | pre.PreTokenizer | norm.Strip | norm.StripAccents
        return needs if isinstance(step, passes_through) else []

    def _is_after_lowercase(self, step: Component) -> bool:
        steps = self.parts.normalizers
        earlier = [each for each in steps[: steps.index(step)] if not isinstance(each, norm.Strip)]
        return bool(earlier) and isinstance(earlier[-1], norm.Lowercase)

    def _decode_bytes(self, needs: Needs) -> Needs:
        """Decode byte-level fragments to text, without the incomplete characters at their ends."""
        decoded = [
            (text, _PARTIAL_ENDS.sub(b"", from_alphabet(fragment) or b"").decode(errors="ignore"))
            for text, fragment in needs
        ]
        # If the model drops a byte, the remaining bytes of two characters can form a third.
        keeps_bytes = not self._model_drops_characters
        return [(text, part) for text, part in decoded if part and (keeps_bytes or part.isascii())]


def _split_at(needs: Needs, chars: str) -> Needs:
    """Split the fragments at each of `chars`: "a▁b" and "▁" give "a" and "b"."""
    for char in set(chars):
        needs = [(text, part) for text, fragment in needs for part in fragment.split(char) if part]
    return needs


def _output(step: norm.Normalizer, text: str) -> str:
    return "".join(step.apply(Pieces.of([text])).texts)


def _split(step: pre.PreTokenizer, texts: list[str]) -> list[str]:
    """Return the texts that the pre-tokenizer does not leave whole."""
    counts, starts, ends = step.find_words(texts)
    owner = group_index(counts)
    whole = set(owner[ends - starts == ints(map(len, texts))[owner]].tolist())
    return [text for index, text in enumerate(texts) if index not in whole]


def _invalid_bytes(stored: str, stage: Stage, step: Component) -> UnreachableProof | None:
    """Return a proof if these byte-level characters cannot come from any UTF-8 text, or else None."""
    data = from_alphabet(stored)
    if data is None:
        char = next(char for char in stored if char not in ALPHABET)
        return UnreachableProof(
            stage, step.path, f"The text is written in byte-level characters, and {quote(char)} is not one."
        )
    return None if set(data) <= UTF8_BYTES else NOT_UTF8


def _extracted(matcher: Matcher, texts: list[str]) -> dict[str, UnreachableProof]:
    """Return a proof for each text that the model never sees, because it contains an added token."""
    # A single_word match that fails still hides the tokens that overlap it.
    if not matcher.tokens or any(token.single_word for _, token in matcher.tokens.values()):
        return {}
    pieces, proofs = matcher.apply(Pieces.of(texts)), dict[str, UnreachableProof]()
    contents = {id: token.content for id, token in reversed(matcher.tokens.values())}
    is_added = pieces.added >= 0
    for source, id in zip(pieces.source[is_added].tolist(), pieces.added[is_added].tolist(), strict=True):
        reason = f"The added token {quote(contents[id])} is extracted first."
        proofs.setdefault(texts[source], UnreachableProof("added_tokens", "added_tokens", reason))
    return proofs


def _is_a_replacement(step: Component, char: str) -> bool:
    """Return whether a Precompiled normalizer can write this character as part of a replacement.

    The normalizer does not map its own output again, so such a character can remain in the text.
    """
    if not isinstance(step, norm.Precompiled):
        return False
    blob = base64.b64decode(step.precompiled_charsmap + "==")
    return char.encode() in blob[4 + int.from_bytes(blob[:4], "little") // 4 * 4 :]
