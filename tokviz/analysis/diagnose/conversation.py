"""Diagnoses the ids of a conversation: first by the chat causes, then by the causes for any text."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from rapidfuzz.distance import Indel

from tokviz import limits
from tokviz.analysis.chat import Chat, chat
from tokviz.analysis.chat.causes import CHAT_CAUSES, Attempt
from tokviz.analysis.diagnose.replay import Replay, ReplayCache, frozen
from tokviz.analysis.diagnose.result import DIFFERENT_TEXT, Change, Diagnosis, Hypothesis
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.sources.resolve import Source

#: Diagnoses the given ids against a text that is encoded without special tokens.
DiagnoseText = Callable[[Tokenizer, str], Diagnosis]


@dataclass(frozen=True)
class _Guess:
    attempt: Attempt
    changes: tuple[Change, ...]
    #: The number of ids to insert or delete to reach the given ids.
    distance: int


def diagnose_conversation(
    source: Tokenizer | Source, messages: Any, ids: list[int], diagnose_text: DiagnoseText
) -> Diagnosis:
    ours = messages if isinstance(messages, Chat) else chat(source, messages)
    tokenizer = ours.tokenizer
    plain = diagnose_text(tokenizer, ours.text)
    if plain.matches:
        return plain
    search = _Search(ours, ids)
    singles = list(search.after(search.start))
    found = _exact(singles, tokenizer)
    if not found and _is_simple(plain):
        return plain
    closer = sorted(
        (each for each in singles if each.distance < search.start.distance), key=lambda g: g.distance
    )
    # A cause that only adds text may not bring the ids closer, so the other attempts are tried next.
    ordered = [*closer, *(each for each in singles if each.distance >= search.start.distance)]
    found = found or next(filter(None, (_exact(search.after(each), tokenizer) for each in ordered)), ())
    found = found or _with_text_causes(closer, diagnose_text)
    if not found:
        return replace(plain, complete=plain.complete and search.has_time)
    # A separating text cannot show a cause that acts on the conversation.
    found = tuple(replace(each, find_forms=tuple) for each in found)
    return replace(plain, explanations=found, clues=None, text_changes=(), complete=search.has_time)


class _Search:
    def __init__(self, ours: Chat, ids: list[int]) -> None:
        self._tokenizer, self._ids = ours.tokenizer, ids
        self._deadline = time.monotonic() + limits.MAX_CHAT_DIAGNOSIS_SECONDS
        self.start = _Guess(Attempt(ours), (), Indel.distance(ours.ids, ids))
        try:
            self._decoded = ours.tokenizer.decode(ids, skip_special_tokens=False)
        except TokvizError:
            self._decoded = ""

    @property
    def has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def after(self, guess: _Guess) -> Iterator[_Guess]:
        """Yield the guess with one more cause. The causes of a guess keep the order of `CHAT_CAUSES`."""
        names = list(CHAT_CAUSES)
        later = names[names.index(guess.changes[-1].cause) + 1 :] if guess.changes else names
        for name in later:
            for trial in CHAT_CAUSES[name](guess.attempt, self._decoded) if self.has_time else ():
                if self.has_time and trial.attempt.texts != guess.attempt.texts:
                    change = Change(name, trial.differs, trial.field, trial.here, trial.there)
                    ids = self._tokenizer.encode(list(trial.attempt.texts), add_special_tokens=False).ids
                    yield _Guess(trial.attempt, (*guess.changes, change), Indel.distance(ids, self._ids))


def _exact(guesses: Iterable[_Guess], tokenizer: Tokenizer) -> tuple[Hypothesis, ...]:
    """Return a hypothesis for each set of causes that gives exactly the given ids, from its first guess."""
    exact = (guess for guess in guesses if guess.distance == 0)
    firsts = (next(group) for _, group in itertools.groupby(exact, lambda guess: guess.changes[-1].cause))
    return tuple(
        Hypothesis(guess.changes, False, _replay(tokenizer, guess.attempt.texts)) for guess in firsts
    )


def _replay(tokenizer: Tokenizer, texts: Sequence[str]) -> Replay:
    return Replay(ReplayCache(tokenizer), frozen(texts[0] if len(texts) == 1 else list(texts)), None, False)


def _is_simple(diagnosis: Diagnosis) -> bool:
    """Return whether the best explanation is a single narrow cause, other than a different text."""
    best = diagnosis.explanations[:1]
    return any(len(each.causes) == 1 and not each.broad and each.causes != (DIFFERENT_TEXT,) for each in best)


def _with_text_causes(closer: list[_Guess], diagnose_text: DiagnoseText) -> tuple[Hypothesis, ...]:
    """Return the explanations that combine the closest chat cause with one ordinary, non-chat cause."""
    guess = next((each for each in closer if len(each.attempt.texts) == 1), None)
    if guess is None or not _is_simple(
        rest := diagnose_text(guess.attempt.chat.tokenizer, guess.attempt.texts[0])
    ):
        return ()
    return tuple(replace(each, changes=(*guess.changes, *each.changes)) for each in rest.explanations)
