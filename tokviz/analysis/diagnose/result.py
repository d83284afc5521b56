"""The results of a diagnosis."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from tokviz.analysis.diagnose.replay import Replay
from tokviz.display import Displayable
from tokviz.engine.encoding import Encoding
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.trace import Trace
from tokviz.errors import quote


@dataclass(frozen=True)
class Change:
    """One cause, described for this particular mismatch."""

    cause: str
    #: What the other side does differently.
    differs: str
    #: The JSON path or the argument that is involved.
    field: str
    #: `here` says how to make this tokenizer give the given ids. `there` says how to make the other program
    #: give this tokenizer's ids.
    here: str
    there: str


@dataclass(frozen=True)
class Hypothesis:
    """A set of changes whose replay gives exactly the given ids."""

    changes: tuple[Change, ...]
    #: One of the causes can also match ids that have a different cause.
    broad: bool
    replay: Replay = field(repr=False, compare=False)

    @property
    def causes(self) -> tuple[str, ...]:
        return tuple(change.cause for change in self.changes)

    @property
    def afterwards(self) -> str:
        """What the replay does to the ids after the last step of `trace`. It is usually empty."""
        shift, (first, last) = self.replay.shift, self.replay.trim
        steps = [f"{shift.amount:+} is added to the ids"] if shift else []
        steps += ["the first id is dropped"] * first + ["the last id is dropped"] * last
        return " and ".join(steps)

    @property
    def fits_a_file(self) -> bool:
        """Whether a tokenizer.json, a text and the options of `encode` can express the whole replay."""
        replay = self.replay
        is_mixed = replay.pair is not None and isinstance(replay.text, str) != isinstance(replay.pair, str)
        return not (replay.overrides or self.afterwards or is_mixed)

    def trace(self) -> Trace:
        """Return a trace of every step of the replay."""
        replay = self.replay
        return replay.tokenizer.trace(replay.text, replay.pair, add_special_tokens=replay.add_special_tokens)


@dataclass(frozen=True)
class FirstDifference:
    """The first position at which the two lists of ids differ. An id is None if its list has ended."""

    index: int
    ours: int | None
    theirs: int | None
    #: The index of the text (in a pair) or of the pre-split word, and a span of code points in it.
    sequence: int
    span: tuple[int, int]


@dataclass(frozen=True)
class Clues:
    """What is known about ids that no cause explains."""

    #: The given ids as text, special tokens included.
    decoded: str
    #: Both lists decode to the same text.
    only_cuts_differ: bool
    #: The given ids that this tokenizer does not have, each once.
    outside_vocabulary: tuple[int, ...]
    #: The names of the other tokenizers that give exactly these ids.
    produced_by: tuple[str, ...]

    @property
    def sentences(self) -> list[str]:
        found = [f"The given ids decode to {quote(self.decoded, width=300)}."]
        if self.only_cuts_differ:
            found.append(
                "Both lists represent the same text, so only the splits differ: compare merges or scores."
            )
        elif not self.outside_vocabulary:
            found.append(
                "The two lists represent different texts, so the difference is not only in the splits."
            )
        if outside := self.outside_vocabulary:
            listed = ", ".join(map(str, outside[:8])) + (", …" if len(outside) > 8 else "")
            found.append(
                f"Not in this vocabulary: {listed}. The other side has more tokens, or different tokens."
            )
        return found + [
            f"The tokenizer {quote(name, width=200)} gives exactly these ids." for name in self.produced_by
        ]


@dataclass(frozen=True, eq=False)
class Diagnosis(Displayable):
    """The result of comparing a tokenizer's ids with the ids from another program."""

    tokenizer: Tokenizer = field(repr=False)
    #: This tokenizer's encoding of the text, and the ids from the other program.
    encoding: Encoding = field(repr=False)
    ids: list[int] = field(repr=False)
    first_difference: FirstDifference | None
    #: The smallest changes that give `ids`, best first. More than one is a tie.
    explanations: tuple[Hypothesis, ...]
    #: Set if the ids differ and nothing explains them.
    clues: Clues | None
    #: False if the text was too long to try everything.
    complete: bool

    @property
    def matches(self) -> bool:
        return self.first_difference is None

    @cached_property
    def summary(self) -> str:
        if self.matches:
            return f"The ids match: all {len(self.ids):,} are the same."
        if not self.explanations:
            if self.complete:
                return "No known cause, and no pair of causes, gives these ids."
            return (
                "No cause was found, but the search stopped early because the text is long. "
                "Try a short text from around the first difference."
            )
        best, count = " + ".join(self.explanations[0].causes), len(self.explanations)
        short = "" if self.complete else " The search for ties stopped early because the text is long."
        if count > 1:
            return f"Likeliest cause: {best}. {count} tied replays give exactly these ids.{short}"
        return f"Cause: {best}. Its replay gives exactly these ids.{short}"

    def to_dict(self) -> dict[str, Any]:
        """Return the data that `tokviz diagnose --json` prints."""
        return {
            "matches": self.matches,
            "first_difference": self.first_difference and asdict(self.first_difference),
            "explanations": [
                {"causes": list(each.causes), "broad": each.broad, "changes": list(map(asdict, each.changes))}
                for each in self.explanations
            ],
            "clues": self.clues and asdict(self.clues),
            "complete": self.complete,
        }
