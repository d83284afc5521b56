"""Finds a text that produces a token, or the reason why no text can.

A token is "reached" if a text is found, and "unreachable" only if `proofs.py` proves it. Every other token is
reported as "none found".
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from tokviz.analysis.reachability.model_proofs import UnreachableProof
from tokviz.analysis.reachability.proofs import Prover
from tokviz.engine.config.stages import Stage
from tokviz.engine.models import Model
from tokviz.engine.pipeline import split_into_words
from tokviz.engine.stages.post_processors import BertProcessing, RobertaProcessing, Template
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError, quote
from tokviz.formats.json.lenient import garbage_collector_paused

Verdict = Literal["reached", "unreachable", "none found"]
#: Called with the number of finished tokens and the number of all tokens.
Progress = Callable[[int, int], None]

_BATCH = 4_000
#: Characters that rarely merge with others, so a token next to one of them usually stays whole.
_NEIGHBOURS = ("q", "x", "ж", "7", "a", "ω", "~", "中", "ا", ".", "\n")
#: Texts that most vocabularies lack, to produce the unknown token.
_RARE_TEXTS = ("\U00013000", "ꙮ", "☃", "qzxjqzxj", "\U000f0000")
#: Bytes that complete a token which ends, or starts, inside a UTF-8 character.
_CONTINUATIONS = (0x80, 0x90, 0xA0, 0xBF, 0x9F, 0xB1)
_LEADS = (b"\xc3", b"\xdf", b"\xe4", b"\xea", b"\xea\x99", b"\xe4\xb8", b"\xf0", b"\xf0\x9f", b"\xf0\x93\x80")


@dataclass(frozen=True)
class Reach:
    """The verdict on whether any text produces a token, with such a text or the stage that prevents it."""

    id: int
    token: str
    verdict: Verdict
    #: One sentence for the user. It quotes the token's text, so it must be shown as plain text.
    reason: str
    #: A text whose encoding contains the token, if the token was reached.
    text: str | None = None
    #: The stage that prevents the token and its JSON path, if the token is unreachable.
    stage: Stage | None = None
    path: str | None = None


def reach(tok: Tokenizer, id: int) -> Reach:
    """Search for a text that produces this token, or for a proof that no text can, and return the verdict."""
    if tok.id_to_token(id) is None:
        raise TokvizError(f"No token has the id {id}. Choose one from the vocabulary.")
    search = _Search(tok)
    if proof := search.proofs([id]).get(id):
        return _unreachable(tok, id, proof)
    token = tok.id_to_token(id) or ""
    if (text := search.find_text(id)) is not None:
        return Reach(id, token, "reached", f"The text {quote(text)} gives it.", text)
    if id in search.inserted:
        return Reach(id, token, "reached", f"It is added by {search.inserted[id]}.")
    return Reach(id, token, "none found", "No text was found that gives it, but there may be one.")


def unreachable_tokens(tok: Tokenizer, *, progress: Progress | None = None) -> tuple[Reach, ...]:
    """Return the tokens that no text can produce, in id order."""
    search, ids = _Search(tok), sorted({*tok.model.vocabulary.tokens, *tok.added.by_id})
    found: list[Reach] = []
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH]
        with garbage_collector_paused():
            proofs = search.proofs(batch)
            # A text that gives the token counts for more than a proof.
            proved = search.not_given_by_own_text(sorted(proofs))
        found += [_unreachable(tok, id, proofs[id]) for id in proved]
        if progress:
            progress(start + len(batch), len(ids))
    return tuple(found)


def _unreachable(tok: Tokenizer, id: int, proof: UnreachableProof) -> Reach:
    return Reach(id, tok.id_to_token(id) or "", "unreachable", proof.reason, None, proof.stage, proof.path)


class _Search:
    """Asks the prover about tokens, and encodes the texts that may produce them."""

    def __init__(self, tok: Tokenizer) -> None:
        self.tok, self.prover, self.inserted = tok, Prover(tok), _inserted_ids(tok)
        self.has_failed = False

    def proofs(self, ids: list[int]) -> dict[int, UnreachableProof]:
        return self.prover.find_all(id for id in ids if id not in self.inserted)

    def not_given_by_own_text(self, ids: list[int]) -> list[int]:
        given = self._encode([self._bytes(id).decode(errors="ignore") for id in ids])
        return [id for id, produced in zip(ids, given, strict=True) if id not in produced]

    def find_text(self, id: int) -> str | None:
        """Return a text that produces the token, or None. Each round tries more texts."""
        candidates, count = self._candidates(id), 2
        while texts := list(islice(candidates, count)):
            for text, given in zip(texts, self._encode(texts), strict=True):
                if id in given:
                    return text
            count = min(2 * count, 16)
        return None

    def _bytes(self, id: int) -> bytes:
        if added := self.tok.added.by_id.get(id):
            return added.content.encode()
        return self.tok.spelling.read(self.tok.id_to_token(id) or "").data

    def _candidates(self, id: int) -> Iterator[str]:
        """Yield texts that may produce the token: its own text, then that text with various neighbours."""
        if id == self.tok.unk_id:
            yield from _RARE_TEXTS
        texts = list(islice(_whole_characters(self._bytes(id)), 60))
        yield from texts
        for text in texts[:2]:
            yield from (text.removeprefix(" "), f"{text} ", f" {text}", self.tok.id_to_token(id) or "")
            for other in _NEIGHBOURS:
                yield from (other + text, text + other, other + text + other, f"{other} {other}{other}{text}")
            yield from (text[:1] + text, text + text[-1:], f"a{text} a")
            for special in islice(self.tok.added.ids, 1):  # text after an added token may get no space marker
                yield special + text

    def _encode(self, texts: list[str]) -> list[list[int]]:
        """Return the ids that each text produces on its own, or no ids if encoding fails."""
        given: list[list[int]] = [[] for _ in texts]
        if self.has_failed or not texts:
            return given
        try:
            pieces = split_into_words(self.tok.parts, texts)
        except TokvizError:
            self.has_failed = True  # a costly pattern would spend its whole time limit on every batch
            return given
        words, _, place = pieces.group(pieces.added < 0)
        results, failed = _word_ids(self.tok.model, words), set()
        for source, word, added in zip(
            pieces.source.tolist(), place.tolist(), pieces.added.tolist(), strict=True
        ):
            if (ids := (added,) if added >= 0 else results[word]) is None:
                failed.add(source)
            else:
                given[source] += ids
        return [[] if source in failed else ids for source, ids in enumerate(given)]


def _word_ids(model: Model, words: list[str]) -> Sequence[Sequence[int] | None]:
    """Return the ids of each word, or None for a word that the model fails on."""
    try:
        return [ids for ids, _, _ in model.tokenize_all(list(map(model.input_form, words)))]
    except TokvizError:
        return [None] if len(words) == 1 else [_word_ids(model, [word])[0] for word in words]


def _whole_characters(data: bytes) -> Iterator[str]:
    """Yield texts whose UTF-8 contains `data`, which may start and end inside a character."""
    heads: Sequence[bytes] = _LEADS if data and 0x80 <= data[0] < 0xC0 else (b"",)
    seen = set()
    for filler in _CONTINUATIONS:
        for head in heads:
            for count in range(4):
                with suppress(UnicodeDecodeError):
                    if (text := (head + data + bytes([filler]) * count).decode()) not in seen:
                        seen.add(text)
                        yield text


def _inserted_ids(tok: Tokenizer) -> dict[int, str]:
    """Return the ids that are added to any text, each with the name of the stage that adds it."""
    ids = {tok.padding.pad_id: "padding"} if tok.padding else {}
    for processor in tok.parts.post_processors:
        if isinstance(processor, Template):
            slots = [*processor.slots(is_pair=False), *processor.slots(is_pair=True)]
            ids |= {id: "the post-processor" for slot in slots for id in slot.ids}
        elif isinstance(processor, BertProcessing | RobertaProcessing):
            ids |= dict.fromkeys((processor.cls[1], processor.sep[1]), "the post-processor")
    return ids
