"""Defines what a cause is, and the `@cause` decorator that makes a cause from a function."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum

from tokviz.analysis.diagnose.given_ids import GivenIds
from tokviz.analysis.diagnose.replay import Replay
from tokviz.formats.json.patch import Edit


class Level(IntEnum):
    """The point of encoding at which a cause acts. Causes that are combined are applied in this order."""

    TEXT = 0
    PIPELINE = 1
    #: The cause acts after the model, so the text does not need to be tokenized again.
    AFTER_MODEL = 2
    #: The cause's details are inferred from the difference between a replay's ids and the given ids.
    INFERRED = 3
    #: The pipeline may be the same, but the ids belong to another text or another vocabulary.
    OUTSIDE = 4


@dataclass(frozen=True)
class Trial:
    """One form of a cause: a replay to try, and the sentences to show if it gives the right ids.

    `differs` says what the other program does differently. `there` says what to change in that program, and
    `here` says what to change in this tokenizer instead.
    """

    replay: Replay
    differs: str
    there: str
    #: If `here` or `field` is empty, it is derived from the replay's last edits.
    here: str = ""
    field: str = ""
    #: An unlikely form of the cause. It ranks below every common explanation with as many causes.
    rare: bool = False
    #: The text has the unusual input that this form needs, so a match is hardly chance. It ranks first.
    specific: bool = False
    #: The form fits so many ids that it is reported only if no other cause, and no pair of causes, fits.
    last_resort: bool = False
    #: For a broad cause: a sentence on why this match is more than chance, if there is such a reason.
    support: str = ""
    #: What identifies this form on any text. Set it if `differs` names something in the text without quotes.
    form: str = ""
    #: Each new edit with its sentence. The search fills this in if it derives `here`.
    instructions: tuple[tuple[Edit, str], ...] = ()


Trials = Callable[[Replay, GivenIds], Iterator[Trial]]


@dataclass(frozen=True)
class Cause:
    """One known reason why two programs give different ids for the same text."""

    name: str
    level: Level
    #: How many of 150 public bug reports had this cause. In a tie, the more common cause comes first.
    reports: int
    #: The cause's replay can also match ids that have a different cause, so a match needs `Trial.support`.
    broad: bool
    #: How many distinct ordinary ids are needed to accept this cause together with another cause that changes
    #: the tokens.
    evidence: int
    trials: Trials

    @property
    def summary(self) -> str:
        """What happened, in one sentence."""
        return self._paragraphs[0]

    @property
    def replays(self) -> str:
        """A description, for the user, of the changes that the search tries for this cause."""
        return self._paragraphs[1]

    @property
    def _paragraphs(self) -> list[str]:
        return [" ".join(part.split()) for part in (inspect.getdoc(self.trials) or "").split("\n\n")]


def cause(
    level: Level, *, reports: int = 0, broad: bool = False, evidence: int = 0
) -> Callable[[Trials], Cause]:
    """Make a cause from a function that yields trials. The cause is named after the function.

    The function gets `(replay, given_ids)`. The first paragraph of its docstring says what happened, and the
    second says what is tried. Users see both. The fields of `Cause` explain the arguments.
    """

    return lambda trials: Cause(trials.__name__.replace("_", "-"), level, reports, broad, evidence, trials)
