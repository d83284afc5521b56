"""What a cause is. Each is one function in `causes/`, which offers the replays that would show it."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum

from tokviz.analysis.diagnose.given_ids import GivenIds
from tokviz.analysis.diagnose.replay import Replay


class Level(IntEnum):
    """Where a cause acts. The causes of a pair are applied in this order."""

    TEXT = 0
    PIPELINE = 1
    #: After the model, so the text is not encoded again.
    AFTER_MODEL = 2
    #: Read off the difference between a replay's ids and the given ones.
    INFERRED = 3


@dataclass(frozen=True)
class Trial:
    """One way in which a cause can show. "Here" is this tokenizer, and "there" is where the ids came from."""

    replay: Replay
    differs: str
    there: str
    #: Both of these follow from the replay's last edits, unless they are given.
    here: str = ""
    field: str = ""
    #: A far-fetched form of its cause, which yields to every plain explanation with as many causes.
    rare: bool = False


Trials = Callable[[Replay, GivenIds], Iterator[Trial]]


@dataclass(frozen=True)
class Cause:
    name: str
    level: Level
    #: In how many of 150 public bug reports it showed. Of tied causes, the commoner comes first.
    reports: int
    #: Its replay fits other faults too.
    broad: bool
    #: How many different ordinary ids it takes to believe it together with a change to the tokens.
    evidence: int
    variants: Trials

    @property
    def summary(self) -> str:
        return self._paragraphs[0]

    @property
    def replays(self) -> str:
        """What is tried."""
        return self._paragraphs[1]

    @property
    def _paragraphs(self) -> list[str]:
        return [" ".join(part.split()) for part in (inspect.getdoc(self.variants) or "").split("\n\n")]


def cause(
    level: Level, *, reports: int = 0, broad: bool = False, evidence: int = 0
) -> Callable[[Trials], Cause]:
    """Register a cause under its function's name. The docstring says what happened, then what is tried."""

    return lambda variants: Cause(
        variants.__name__.replace("_", "-"), level, reports, broad, evidence, variants
    )
