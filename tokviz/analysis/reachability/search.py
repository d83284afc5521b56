"""Which text produces a token, or why none can.

A token is reached when a text is found that gives it, and unreachable only when `barriers` proves it.
Between the two lie the tokens for which the search found nothing, and they are reported as just that.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from tokviz.analysis.reachability.proofs import Prover
from tokviz.engine.config.stages import Stage
from tokviz.engine.pipeline import cut_into_words
from tokviz.engine.stages.post_processors import BertProcessing, RobertaProcessing, Template
from tokviz.engine.text.byte_level import to_alphabet
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError, quote

Verdict = Literal["reached", "unreachable", "none found"]
#: Told how many tokens are done, and how many there are.
Progress = Callable[[int, int], None]

_BATCH = 4_000
#: Letters, signs and digits that few tokens join to, so that a neighbour leaves the token whole.
_NEIGHBOURS = ("q", "x", "ж", "7", "a", "ω", "~", "中", "ا", ".", "\n")
_STRANGERS = ("\U00013000", "ꙮ", "☃", "qzxjqzxj", "\U000f0000")
_CONTINUATIONS = (0x80, 0x90, 0xA0, 0xBF, 0x9F, 0xB1)
_LEADS = (b"\xc3", b"\xdf", b"\xe4", b"\xea", b"\xea\x99", b"\xe4\xb8", b"\xf0", b"\xf0\x9f", b"\xf0\x93\x80")


@dataclass(frozen=True)
class Reach:
    id: int
    token: str
    verdict: Verdict
    #: One sentence for the user. It quotes the token's text, so it must be shown as plain text.
    reason: str
    #: A text whose encoding holds the token, if it was reached.
    text: str | None = None
    #: The stage at fault and its JSON path, if the token is unreachable.
    stage: Stage | None = None
    path: str | None = None


def reach(tok: Tokenizer, id: int) -> Reach:
    """A text that gives this token, or the stage that rules it out, or that neither was found."""
    if tok.id_to_token(id) is None:
        raise TokvizError(f"No token has the id {id}. Choose one from the vocabulary.")
    return _Search(tok).judge([id], thorough=True)[0]


def unreachable_tokens(
    tok: Tokenizer, *, progress: Progress | None = None, include_undecided: bool = False
) -> tuple[Reach, ...]:
    """The tokens that provably no text gives, by id. `include_undecided` adds those with "none found"."""
    search, ids = _Search(tok), sorted({*tok.model.vocabulary.tokens, *tok.added.by_id})
    wanted = ("unreachable", "none found") if include_undecided else ("unreachable",)
    found: list[Reach] = []
    for start in range(0, len(ids), _BATCH):
        batch = search.not_given_by_own_text(ids[start : start + _BATCH])
        found += [each for each in search.judge(batch, thorough=include_undecided) if each.verdict in wanted]
        if progress:
            progress(min(start + _BATCH, len(ids)), len(ids))
    return tuple(found)


class _Search:
    def __init__(self, tok: Tokenizer) -> None:
        self.tok, self.barriers, self.inserted = tok, Prover(tok), _inserted_ids(tok)
        self.has_failed = False

    def not_given_by_own_text(self, ids: list[int]) -> list[int]:
        texts = [self._bytes(id).decode(errors="ignore") for id in ids]
        return [id for id, given in zip(ids, self._encode(texts), strict=True) if id not in given]

    def judge(self, ids: list[int], *, thorough: bool) -> list[Reach]:
        barriers = {id: self.barriers.find(id) for id in ids if id not in self.inserted}
        witnesses = self._witnesses([id for id in ids if thorough and barriers.get(id) is None])
        results = []
        for id in ids:
            token = self.tok.id_to_token(id) or ""
            if id in witnesses:
                text = witnesses[id]
                results.append(Reach(id, token, "reached", f"The text {quote(text)} gives it.", text))
            elif id in self.inserted:
                results.append(Reach(id, token, "reached", f"It is put in by {self.inserted[id]}."))
            elif barrier := barriers[id]:
                results.append(
                    Reach(id, token, "unreachable", barrier.reason, None, barrier.stage, barrier.path)
                )
            else:
                reason = "No text was found that gives it, but there may be one."
                results.append(Reach(id, token, "none found", reason))
        return results

    def _witnesses(self, ids: list[int]) -> dict[int, str]:
        """Try ever more candidates on ever fewer tokens."""
        found: dict[int, str] = {}
        waiting, count = {id: self._candidates(id) for id in ids}, 2
        while tries := [(id, text) for id, texts in waiting.items() for text in islice(texts, count)]:
            for (id, text), given in zip(tries, self._encode([text for _, text in tries]), strict=True):
                if id in given and id not in found:
                    found[id] = text
                    del waiting[id]
            count = min(2 * count, 16)
        return found

    def _bytes(self, id: int) -> bytes:
        added = self.tok.added.by_id.get(id)
        return (
            added.content.encode() if added else self.tok.spelling.read(self.tok.id_to_token(id) or "").data
        )

    def _candidates(self, id: int) -> Iterator[str]:
        """The token's own text, then that text in a longer word or after another one."""
        if id == self.tok.unk_id:
            yield from _STRANGERS
        texts = list(islice(_whole_characters(self._bytes(id)), 60))
        yield from texts
        for text in texts[:2]:
            yield from (text.removeprefix(" "), f"{text} ", f" {text}", self.tok.id_to_token(id) or "")
            for other in _NEIGHBOURS:
                yield from (other + text, text + other, other + text + other, f"{other} {other}{other}{text}")
            yield from (text[:1] + text, text + text[-1:], f"a{text} a")
            for special in islice(self.tok.added.ids, 1):  # what follows one may get no space marker
                yield special + text

    def _encode(self, texts: list[str]) -> list[set[int]]:
        """The ids that each text gives on its own; none if the tokenizer fails on it."""
        given: list[set[int]] = [set() for _ in texts]
        if self.has_failed or not texts:
            return given
        try:
            pieces = cut_into_words(self.tok.parts, texts)
        except TokvizError:
            self.has_failed = True  # a costly pattern would spend its whole time limit on every batch
            return given
        model, failed = self.tok.model, set()
        rows = zip(pieces.source.tolist(), pieces.texts.tolist(), pieces.added.tolist(), strict=True)
        for source, word, added in rows:
            try:
                stored = to_alphabet(word.encode()) if model.reads_bytes else word
                given[source].update((added,) if added >= 0 else model.tokenize(stored)[0])
            except TokvizError:
                failed.add(source)
        return [set() if source in failed else ids for source, ids in enumerate(given)]


def _whole_characters(data: bytes) -> Iterator[str]:
    """Texts whose UTF-8 holds `data`, which may start and end inside a character."""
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
    """The ids that appear whatever the text is, and what puts them in."""
    ids = {tok.padding.pad_id: "padding"} if tok.padding else {}
    for processor in tok.parts.post_processors:
        if isinstance(processor, Template):
            slots = [*processor.slots(is_pair=False), *processor.slots(is_pair=True)]
            ids |= {id: "the post-processor" for slot in slots for id in slot.ids}
        elif isinstance(processor, BertProcessing | RobertaProcessing):
            ids |= dict.fromkeys((processor.cls[1], processor.sep[1]), "the post-processor")
    return ids
