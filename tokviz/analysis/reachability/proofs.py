"""Proofs that no text gives a token. Each holds in any context; where one might not, it is not used.

The model's proofs rest on one fact: BPE and Unigram cut a stretch between two token boundaries as they
would cut it alone. The others walk back from the model, keeping the fragments of text that a word must
hold, until a stage rules one out or may have made it.
"""

import base64
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tokviz.engine.config.component import Component
from tokviz.engine.config.stages import Stage
from tokviz.engine.models import BPE, Unigram, WordPiece
from tokviz.engine.models.vocabulary import BYTE_TOKENS
from tokviz.engine.patterns import Pattern
from tokviz.engine.stages import normalizers as norm
from tokviz.engine.stages import piece_normalizers as piece
from tokviz.engine.stages import pre_tokenizers as pre
from tokviz.engine.stages.added_tokens import Matcher
from tokviz.engine.stages.decoders import byte_of_token
from tokviz.engine.text.byte_level import ALPHABET, UTF8_BYTES, from_alphabet
from tokviz.engine.text.pieces import Pieces
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError, quote

#: These cut by the classes of neighbouring characters alone.
_LOCAL_CUTTERS = (
    pre.Whitespace,
    pre.WhitespaceSplit,
    pre.BertPreTokenizer,
    pre.Punctuation,
    pre.Digits,
    pre.CharDelimiterSplit,
    pre.FixedLength,
)
#: A character that one of these changes when it stands alone is never in its output.
_FINAL_FORMS = (norm.Lowercase, norm.StripAccents, norm.Nmt, norm.NFC, norm.NFD, norm.NFKC, norm.NFKD)
_INSIDE_GPT2_WORD = r"\A(?:'(?:[stmdrvle]|re|ve|ll)| ?\p{L}*| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+)\z"
_PARTIAL_ENDS = re.compile(
    rb"\A[\x80-\xbf]{1,3}|(?:[\xc2-\xdf]|[\xe0-\xef][\x80-\xbf]?|[\xf0-\xf4][\x80-\xbf]{0,2})\Z"
)
_ROUNDING = 1e-6
_LONGEST_JUDGED = 1_000


@dataclass(frozen=True)
class UnreachableProof:
    stage: Stage
    path: str
    reason: str


_NOT_UTF8 = UnreachableProof("input", "model.vocab", "No text has these bytes in UTF-8.")


class Prover:
    def __init__(self, tok: Tokenizer) -> None:
        self.tok, self.parts, self.model = tok, tok.parts, tok.model
        self._erased: dict[tuple[int, str], bool] = {}

    def find(self, id: int) -> UnreachableProof | None:
        token = self.model.vocabulary.tokens.get(id)
        if token is None or id in self.tok.added.by_id or id == self.tok.unk_id or self._shared_ids[id] > 1:
            return None
        if (winner := self.model.vocabulary.ids[token]) != id:
            return _in_model(f"The same piece stands again at id {winner:,}, and the later one counts.")
        if len(token) > _LONGEST_JUDGED or self._may_come_from_fallback(token):
            return None
        try:
            # Every way to read the token's prefix and suffix must be barred.
            barriers = [
                self._before_model(text) or (self._always_alone(text[0]) if head else None)
                for text, head, _ in self._readings(token)
            ]
            return barriers[-1] if barriers and all(barriers) else self._model_barrier(token, id)
        except TokvizError:
            return None

    # The model

    @cached_property
    def _shared_ids(self) -> Counter[int]:
        vocabulary = self.model.vocabulary
        return Counter(vocabulary.ids.values() if len(vocabulary.tokens) < len(vocabulary.ids) else ())

    @cached_property
    def _merge_results(self) -> set[int]:
        return set(self.model.table.results) if isinstance(self.model, BPE) else set()

    @cached_property
    def _has_holes(self) -> bool:
        """Whether BPE may drop a character, and then merge across the hole."""
        model = self.model
        if not isinstance(model, BPE) or model.unk_token is not None:
            return False
        if model.byte_fallback and all(model.vocabulary.byte_ids[byte] is not None for byte in UTF8_BYTES):
            return False
        covered = all(ALPHABET[byte] in model.vocab for byte in UTF8_BYTES)
        return model.has_affixes or not (self.tok.byte_level and covered)

    def _may_come_from_fallback(self, token: str) -> bool:
        """Byte tokens and the unknown token stand for other text, as do tokens merged from them."""
        model = self.model
        if isinstance(model, BPE) and (self._shared_ids or (model.unk_token and model.unk_token in token)):
            return True
        if not getattr(model, "byte_fallback", False):
            return False
        if (byte := byte_of_token(token)) is None or token != BYTE_TOKENS[byte]:
            return bool(re.search("<0x[0-9A-F]{2}>", token))
        has_own_token = isinstance(model, BPE) and not model.has_affixes and chr(byte) in model.vocab
        return byte in UTF8_BYTES and not (byte < 128 and has_own_token)

    def _readings(self, token: str) -> list[tuple[str, str, str]]:
        """The token as (text, prefix, suffix): `##s` continues a word, or starts the word "##s"."""
        prefix, suffix = self.tok.spelling.prefix, self.tok.spelling.suffix
        return [
            (text, head, tail)
            for head in dict.fromkeys(["", prefix])
            for tail in dict.fromkeys(["", suffix])
            if token.startswith(head) and token.endswith(tail)
            if (text := token[len(head) : len(token) - len(tail)])
        ]

    def _model_barrier(self, token: str, id: int) -> UnreachableProof | None:
        model = self.model
        if not token:
            return None if id in self._merge_results else _in_model("It is empty, and no word is.")
        if isinstance(model, BPE):
            return self._bpe_barrier(model, token, id)
        if isinstance(model, WordPiece) and all(
            model.is_too_long(text) for text, _, _ in self._readings(token)
        ):
            return _in_model("It is longer than max_input_chars_per_word allows.")
        if isinstance(model, Unigram) and id not in (ids := model.tokenize(token)[0]):
            path = [step for _, _, step in model.best_path(token)]
            if model.unk_id not in path and sum(model.scores[i] for i in ids) > model.scores[id] + _ROUNDING:
                return _in_model(f"Its parts {quote(model.parts(token))} always score higher together.")
        return None

    def _bpe_barrier(self, model: BPE, token: str, id: int) -> UnreachableProof | None:
        readings = self._readings(token)
        if model.ignore_merges or any(len(text) == 1 for text, _, _ in readings):
            return None
        if id not in self._merge_results:
            if (byte := byte_of_token(token)) is None or not model.byte_fallback:
                return _in_model("No merge makes it.", "model.merges")
            if token != BYTE_TOKENS[byte]:
                return _in_model(f"Byte fallback looks only for the spelling {BYTE_TOKENS[byte]}.")
            return _in_model(f"{quote(chr(byte))} has its own token.") if byte < 128 else _NOT_UTF8
        if model.dropout or "" in model.vocab:
            return None
        results = []
        for text, head, tail in readings:
            forms = [head + text[0], *(self.tok.spelling.prefix + char for char in text[1:])]
            forms[-1] += tail
            if all(form in model.vocab for form in forms):
                results.append(model.merge([model.vocab[form] for form in forms], [1] * len(forms)))
        if any(id in ids for ids, _, _ in results):
            return None
        if not results:
            return _in_model("One of its characters has no token to start merging from.")
        return _in_model(f"Earlier merges always cut it into {quote(results[-1][2])}.", "model.merges")

    # The stages before the model

    def _before_model(self, text: str) -> UnreachableProof | None:
        fragments: list[str] | None = [text]
        if self.model.reads_bytes:
            if getattr(self.model, "ignore_merges", False) and from_alphabet(text) is None:
                return None  # version 1.0 also finds an entry that is stored as plain text
            if barrier := _unspellable(text, "model", self.model):
                return barrier
            fragments = self._unspelled([text])
        for stage, step in self._steps_backwards():
            if not fragments:
                return None
            for fragment in fragments:
                if barrier := self._bars(stage, step, fragment):
                    return barrier
            fragments = self._needed_before(step, fragments)
        return None

    def _always_alone(self, char: str) -> UnreachableProof | None:
        """BERT makes a word of each punctuation mark and Chinese character, so these continue none."""
        steps = self.parts.pre_tokenizers
        if not steps or not isinstance(steps[-1], pre.BertPreTokenizer):
            return None
        reason = f"{quote(char)} is always a word of its own, so it never continues one."
        if _is_cut(steps[-1], char * 2):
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

    def _bars(self, stage: Stage, step: Component | Matcher, text: str) -> UnreachableProof | None:
        """Whether no piece that leaves this step can hold `text`."""
        if isinstance(step, Matcher):
            return None if self._has_holes else _lifted_out(step, text)
        if isinstance(step, pre.ByteLevel | norm.ByteLevel):
            return _unspellable(text, stage, step) or self._cut_by_gpt2(step, text)
        if isinstance(step, _LOCAL_CUTTERS) and _is_cut(step, text):
            return UnreachableProof(stage, step.path, f"{step.type} never leaves {quote(text)} in one word.")
        if isinstance(step, pre.Metaspace) and step.split is not False and step.replacement in text[1:]:
            return UnreachableProof(
                stage, step.path, f"Metaspace starts a new word at every {quote(step.replacement)}."
            )
        if (char := next((char for char in text if self._erases(step, char)), None)) is not None:
            return UnreachableProof(stage, step.path, f"{step.type} leaves no {quote(char)} in the text.")
        return None

    def _cut_by_gpt2(self, step: Component, letters: str) -> UnreachableProof | None:
        if isinstance(step, pre.ByteLevel) and step.use_regex:
            for text in self._unspelled([letters]):
                if not Pattern(_INSIDE_GPT2_WORD, syntax="oniguruma", dialect=step.dialect).find([text])[0][
                    0
                ]:
                    reason = f"ByteLevel's pattern never leaves {quote(text)} in one word."
                    return UnreachableProof("pre_tokenizer", step.path, reason)
        return None

    def _erases(self, step: Component, char: str) -> bool:
        if isinstance(step, pre.Metaspace | piece.Metaspace):
            return char == " " != step.replacement
        if isinstance(step, norm.Replace):
            return char == step.literal and char not in step.content
        if isinstance(step, pre.Split):
            return char == step.literal and step.behavior == "Removed" and not step.invert
        if not isinstance(step, (*_FINAL_FORMS, norm.BertNormalizer, norm.Precompiled)):
            return False
        if (key := (id(step), char)) not in self._erased:
            is_changed = char not in _output(step, char)
            self._erased[key] = is_changed and not _is_a_replacement(step, char)
        return self._erased[key]

    def _needed_before(self, step: Component | Matcher, fragments: list[str]) -> list[str]:
        """What the step's input must hold, for its output to hold the fragments."""
        if isinstance(step, pre.ByteLevel):
            texts = self._unspelled(fragments)
            return _around(texts, " ") if step.add_prefix_space else texts
        if isinstance(step, norm.ByteLevel):
            return self._unspelled(fragments)
        if isinstance(step, pre.Metaspace | piece.Metaspace):
            return _around(fragments, step.replacement)
        if isinstance(step, piece.PrefixSpace):
            return _around(fragments, " ")
        if isinstance(step, norm.Replace | norm.Prepend):
            return _around(fragments, step.content if isinstance(step, norm.Replace) else step.prepend)
        if isinstance(step, norm.NFC | norm.NFD) and self._is_after_lowercase(step):
            # These make a capital only from a capital, which Lowercase has removed.
            return [char for char in "".join(fragments) if "A" <= char <= "Z"]
        passes_through = Matcher | pre.PreTokenizer | norm.Strip | norm.StripAccents
        return fragments if isinstance(step, passes_through) else []

    def _is_after_lowercase(self, step: Component) -> bool:
        steps = self.parts.normalizers
        earlier = [each for each in steps[: steps.index(step)] if not isinstance(each, norm.Strip)]
        return bool(earlier) and isinstance(earlier[-1], norm.Lowercase)

    def _unspelled(self, fragments: list[str]) -> list[str]:
        """The whole characters that byte-level letters spell."""
        texts = [_PARTIAL_ENDS.sub(b"", from_alphabet(f) or b"").decode(errors="ignore") for f in fragments]
        # Across a dropped byte, the bytes of two characters can spell a third.
        return [text for text in texts if text and (text.isascii() or not self._has_holes)]


def _in_model(reason: str, path: str = "model.vocab") -> UnreachableProof:
    return UnreachableProof("model", path, reason)


def _around(fragments: list[str], chars: str) -> list[str]:
    """The stretches that hold none of `chars`."""
    if not chars:
        return fragments
    return [part for text in fragments for part in re.split(f"[{re.escape(chars)}]", text) if part]


def _output(step: norm.Normalizer, text: str) -> str:
    return "".join(step.apply(Pieces.of([text])).texts)


def _is_cut(step: pre.PreTokenizer, text: str) -> bool:
    _, starts, ends = step.cut([text])
    return len(text) not in (ends - starts).tolist()


def _unspellable(letters: str, stage: Stage, step: Component) -> UnreachableProof | None:
    data = from_alphabet(letters)
    if data is None:
        char = next(char for char in letters if char not in ALPHABET)
        return UnreachableProof(
            stage, step.path, f"The text is spelt in byte-level letters, and {quote(char)} is not one."
        )
    return None if set(data) <= UTF8_BYTES else _NOT_UTF8


def _lifted_out(matcher: Matcher, text: str) -> UnreachableProof | None:
    # A single_word match that fails still hides the tokens that overlap it.
    if not matcher.tokens or any(token.single_word for _, token in matcher.tokens.values()):
        return None
    pieces = matcher.apply(Pieces.of([text]))
    for id in pieces.added[pieces.added >= 0][:1].tolist():
        content = next(token.content for other, token in matcher.tokens.values() if other == id)
        return UnreachableProof(
            "added_tokens", "added_tokens", f"The added token {quote(content)} is lifted out first."
        )
    return None


def _is_a_replacement(step: Component, char: str) -> bool:
    """Whether a charsmap, which is applied only once, may write this character for another."""
    if not isinstance(step, norm.Precompiled):
        return False
    blob = base64.b64decode(step.precompiled_charsmap + "==")
    return char.encode() in blob[4 + int.from_bytes(blob[:4], "little") // 4 * 4 :]
