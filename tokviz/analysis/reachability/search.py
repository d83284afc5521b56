"""Finds a text that produces a token, or the reason why no text can.

A token is "reached" if a text is found, and "unreachable" only if `proofs.py` proves it. Every other token is
reported as "none found".
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter
from typing import Literal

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
    return _Search(tok).verdicts([id], thorough=True)[0]


def unreachable_tokens(
    tok: Tokenizer, *, progress: Progress | None = None, include_undecided: bool = False
) -> tuple[Reach, ...]:
    """Return the tokens that no text can produce, in id order.

    With `include_undecided`, also return the tokens for which neither a text nor a proof was found.
    """
    search = _Search(tok)
    own = _own_bytes(tok, sorted({*tok.model.vocabulary.tokens, *tok.added.by_id}))
    ids = sorted(own, key=own.__getitem__)  # a model can reuse its work on texts that start alike
    wanted = ("unreachable", "none found") if include_undecided else ("unreachable",)
    found: list[Reach] = []
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH]
        with garbage_collector_paused():
            missed = search.not_given_by_own_text({id: own[id] for id in batch})
            verdicts = search.verdicts(missed, thorough=include_undecided)
        found += [each for each in verdicts if each.verdict in wanted]
        if progress:
            progress(start + len(batch), len(ids))
    return tuple(sorted(found, key=attrgetter("id")))


class _Search:
    """Encodes candidate texts in batches, and asks the prover about the tokens that they do not produce."""

    def __init__(self, tok: Tokenizer) -> None:
        self.tok, self.prover, self.inserted = tok, Prover(tok), _inserted_ids(tok)
        self.has_failed = False

    def not_given_by_own_text(self, own: dict[int, bytes]) -> list[int]:
        given = self._encode([data.decode(errors="ignore") for data in own.values()])
        return [id for id, produced in zip(own, given, strict=True) if id not in produced]

    def verdicts(self, ids: list[int], *, thorough: bool) -> list[Reach]:
        """Return a verdict for each id. Only a `thorough` run searches for texts."""
        proofs = self.prover.find_all([id for id in ids if id not in self.inserted])
        texts = self._find_texts([id for id in ids if thorough and id not in proofs])
        results = []
        for id in ids:
            token = self.tok.id_to_token(id) or ""
            if id in texts:
                text = texts[id]
                results.append(Reach(id, token, "reached", f"The text {quote(text)} gives it.", text))
            elif id in self.inserted:
                results.append(Reach(id, token, "reached", f"It is added by {self.inserted[id]}."))
            elif proof := proofs.get(id):
                results.append(Reach(id, token, "unreachable", proof.reason, None, proof.stage, proof.path))
            else:
                reason = "No text was found that gives it, but there may be one."
                results.append(Reach(id, token, "none found", reason))
        return results

    def _find_texts(self, ids: list[int]) -> dict[int, str]:
        """Return the texts that are found, by id. Each round tries more texts on the remaining ids."""
        found: dict[int, str] = {}
        waiting, count = {id: self._candidates(id) for id in ids}, 2
        while tries := [(id, text) for id, texts in waiting.items() for text in islice(texts, count)]:
            for (id, text), given in zip(tries, self._encode([text for _, text in tries]), strict=True):
                if id in given and id not in found:
                    found[id] = text
                    del waiting[id]
            count = min(2 * count, 16)
        return found

    def _candidates(self, id: int) -> Iterator[str]:
        """Yield texts that may produce the token: its own text, then that text with various neighbours."""
        if id == self.tok.unk_id:
            yield from _RARE_TEXTS
        texts = list(islice(_whole_characters(_own_bytes(self.tok, [id])[id]), 60))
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


def _own_bytes(tok: Tokenizer, ids: list[int]) -> dict[int, bytes]:
    """Return the text that each token represents, in UTF-8."""
    tokens, added = tok.model.vocabulary.tokens, tok.added.by_id
    texts, _ = tok.spelling.read_all([tokens.get(id, "") for id in ids])
    return {
        id: (added[id].content if id in added else text).encode(errors="surrogateescape")
        for id, text in zip(ids, texts, strict=True)
    }


def _word_ids(model: Model, words: list[str]) -> Sequence[Sequence[int] | None]:
    """Return the ids of each word, or None for a word that the model fails on."""
    try:
        return [ids for ids, _, _ in model.tokenize_all(list(map(model.input_form, words)), cached=False)]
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
