"""What a diagnosis reports."""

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
    """One cause, as it shows in this case."""

    cause: str
    #: What the other side does differently.
    differs: str
    #: The JSON path or the argument that is involved.
    field: str
    #: What to change here to get the given ids, and what to change there to get this tokenizer's.
    here: str
    there: str


@dataclass(frozen=True)
class Hypothesis:
    """Changes whose replay gives the very ids that were given."""

    changes: tuple[Change, ...]
    #: One of its replays fits other faults too.
    broad: bool
    replay: Replay = field(repr=False, compare=False)

    @property
    def causes(self) -> tuple[str, ...]:
        return tuple(change.cause for change in self.changes)

    @property
    def afterwards(self) -> str:
        """What the replay does to the ids that `trace` ends with; usually nothing."""
        shift, (first, last) = self.replay.shift, self.replay.trim
        steps = [f"{shift.amount:+} is added to the ids"] if shift else []
        steps += ["the first id is dropped"] * first + ["the last id is dropped"] * last
        return " and ".join(steps)

    @property
    def fits_a_file(self) -> bool:
        """Whether a tokenizer.json, a text and `encode`'s options can say all that the replay does."""
        replay = self.replay
        is_mixed = replay.pair is not None and isinstance(replay.text, str) != isinstance(replay.pair, str)
        return not (replay.quirks or self.afterwards or is_mixed)

    def trace(self) -> Trace:
        """Every step of the replay."""
        replay = self.replay
        return replay.tokenizer.trace(replay.text, replay.pair, add_special_tokens=replay.add_special_tokens)


@dataclass(frozen=True)
class FirstDifference:
    """Where the two lists of ids first part. An id is None where its list has ended."""

    index: int
    ours: int | None
    theirs: int | None
    #: Which text of a pair, or which pre-split word, and the code points in it.
    sequence: int
    span: tuple[int, int]


@dataclass(frozen=True)
class Clues:
    """What is known about ids that no cause explains."""

    #: The given ids as text, special tokens included.
    decoded: str
    #: Both lists spell the same text.
    only_cuts_differ: bool
    #: The given ids that this tokenizer does not have, each once.
    outside_vocabulary: tuple[int, ...]
    #: The names of the other tokenizers that give these very ids.
    produced_by: tuple[str, ...]

    @property
    def sentences(self) -> list[str]:
        found = [f"The given ids decode to {quote(self.decoded, width=300)}."]
        if self.only_cuts_differ:
            found.append("Both lists spell the same text, so only the cuts differ: compare merges or scores.")
        elif not self.outside_vocabulary:
            found.append("They spell another text than the ids here do, so more than the cuts differs.")
        if outside := self.outside_vocabulary:
            listed = ", ".join(map(str, outside[:8])) + (", …" if len(outside) > 8 else "")
            found.append(f"Not in this vocabulary: {listed}. The other side has more or other tokens.")
        return found + [
            f"The tokenizer {quote(name, width=200)} gives these very ids." for name in self.produced_by
        ]


@dataclass(frozen=True, eq=False)
class Diagnosis(Displayable):
    tokenizer: Tokenizer = field(repr=False)
    #: What this tokenizer makes of the text, and the ids that came from elsewhere.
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
                "No cause was found, but the search was cut short because the text is long. "
                "Try a short text from round the first difference."
            )
        best, count = " + ".join(self.explanations[0].causes), len(self.explanations)
        short = "" if self.complete else " The search for ties was cut short because the text is long."
        if count > 1:
            return f"Likeliest cause: {best}. {count} tied replays give these very ids.{short}"
        return f"Cause: {best}. Its replay gives these very ids.{short}"

    def to_dict(self) -> dict[str, Any]:
        """As `tokviz diagnose --json` prints it."""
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
