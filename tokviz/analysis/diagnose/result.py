"""The results of a diagnosis."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from tokviz.analysis.diagnose.evidence.positions import FieldDifference
from tokviz.analysis.diagnose.evidence.readings import Origin
from tokviz.analysis.diagnose.evidence.separate import Separation
from tokviz.analysis.diagnose.evidence.text_diff import TextChange
from tokviz.analysis.diagnose.given_ids import read_ids
from tokviz.analysis.diagnose.replay import Replay
from tokviz.display import Displayable
from tokviz.engine.encoding import Encoding
from tokviz.engine.tokenizer import Tokenizer
from tokviz.engine.trace import Trace
from tokviz.errors import TokvizError, quote

DIFFERENT_TEXT, OTHER_VOCABULARY = "different-text", "other-vocabulary"


@dataclass(frozen=True)
class Change:
    """One cause in an explanation: what the other side does differently, and what to change on each side."""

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
class Form:
    """One exact variant of an explanation, such as NFC for "a normal form". It can be run on other texts."""

    causes: tuple[str, ...]
    #: What the other side does differently, as seen on the text that was diagnosed.
    differs: str
    replay: Replay = field(repr=False)
    #: No cause is broad, or each broad cause has evidence.
    supported: bool = True


@dataclass(frozen=True)
class Hypothesis:
    """One explanation of a mismatch: a set of changes that gives exactly the given ids."""

    changes: tuple[Change, ...]
    #: One of the causes can also match ids that have a different cause.
    broad: bool
    #: None only for `other-vocabulary`, if that vocabulary is not loaded.
    replay: Replay | None = field(repr=False, compare=False)
    #: False if the ids are only consistent with the causes, because a broad cause has no evidence.
    proven: bool = True
    #: The evidence for a broad cause, as a sentence.
    evidence: str = ""
    find_forms: Callable[[], Sequence[Form]] = field(default=tuple, repr=False, compare=False)
    #: Returns each of the causes on its own, if there are several.
    find_parts: Callable[[], Sequence[Form]] = field(default=tuple, repr=False, compare=False)

    @property
    def causes(self) -> tuple[str, ...]:
        return tuple(change.cause for change in self.changes)

    @property
    def name(self) -> str:
        return " + ".join(self.causes)

    @cached_property
    def forms(self) -> Sequence[Form]:
        """Every form of the causes that gives the given ids, the likeliest first."""
        return self.find_forms()

    @property
    def afterwards(self) -> str:
        """A description of changes to the finished ids, such as "the last id is dropped", or "".

        `trace` does not show these changes.
        """
        if self.replay is None:
            return ""
        shift, (first, last) = self.replay.shift, self.replay.trim
        verb = "added to" if shift and shift.amount > 0 else "subtracted from"
        steps = [f"{abs(shift.amount):,} is {verb} the ids"] if shift else []
        steps += ["the first id is dropped"] * first + ["the last id is dropped"] * last
        return " and ".join(steps)

    @property
    def fits_a_file(self) -> bool:
        """Whether the user can repeat this replay with only an edited tokenizer.json and `encode`."""
        if (replay := self.replay) is None or OTHER_VOCABULARY in self.causes:
            return False
        is_mixed = replay.pair is not None and isinstance(replay.text, str) != isinstance(replay.pair, str)
        return not (replay.overrides or self.afterwards or is_mixed)

    def trace(self) -> Trace:
        """Return a trace of every step of the replay."""
        if (replay := self.replay) is None:
            raise TokvizError("That vocabulary is not loaded. Load it, and pass it to diagnose in `others`.")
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
    #: The decoded text is not this text, but this tokenizer encodes it to exactly the given ids.
    encodes_back: bool = False

    @property
    def sentences(self) -> list[str]:
        subject = "The other ids" if self.outside_vocabulary else "The given ids"
        found = [f"{subject} decode to {quote(self.decoded, width=300)}."]
        if outside := self.outside_vocabulary:
            listed = ", ".join(map(str, outside[:8])) + (", …" if len(outside) > 8 else "")
            found.insert(
                0, f"Not in this vocabulary: {listed}. The other side has more tokens, or other ids."
            )
        elif self.only_cuts_differ:
            found.append(
                "Both lists decode to the same text. Compare the pre-tokenizers, and then the models."
            )
        elif self.encodes_back:
            found.append(
                "This tokenizer encodes that text to the same ids. Check that the ids belong to your text."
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
    #: Set if the ids differ and no change to this tokenizer explains them.
    clues: Clues | None
    #: False if the text was too long to try everything.
    complete: bool
    origin: Origin = field(default_factory=Origin, repr=False)
    #: How the text that the given ids represent differs from ours, if no proven cause explains that.
    text_changes: tuple[TextChange, ...] = ()
    #: How the given offsets and word ids differ from ours. They are compared only if the ids match.
    field_differences: tuple[FieldDifference, ...] = ()
    #: Sentences on what was assumed, and on what was not compared.
    notes: tuple[str, ...] = ()
    separate: Callable[[Sequence[Hypothesis]], Separation | None] = field(default=lambda _: None, repr=False)

    @property
    def matches(self) -> bool:
        """Whether the ids are equal."""
        return self.first_difference is None

    @property
    def same_as(self) -> tuple[str, ...]:
        """The programs whose reading of the same model gives exactly the given ids."""
        return tuple(reading.label for reading in self.origin.matching)

    @cached_property
    def separation(self) -> Separation | None:
        return self.separate(self.explanations) if len(self.explanations) > 1 else None

    @property
    def separating_text(self) -> str | None:
        """A short text on which the tied explanations give different ids. None if there is no such text."""
        return self.separation.text if self.separation else None

    @property
    def predicted_ids(self) -> list[list[int]]:
        """The ids that each explanation gives for `separating_text`."""
        return [list(forms[0]) for forms in self.separation.predictions] if self.separation else []

    def narrowed(self, ids: Iterable[int] | str) -> "Diagnosis":
        """Break a tie: keep only the explanations that predict these ids for `separating_text`."""
        if self.separation is None:
            raise TokvizError("This diagnosis has no separating text, so there are no ids to compare.")
        given, text = tuple(read_ids(ids)), quote(self.separation.text, width=200)
        pairs = zip(self.explanations, self.separation.predictions, strict=True)
        if kept := tuple(each for each, predicted in pairs if given in predicted):
            ruled_out = ", ".join(each.name for each in self.explanations if each not in kept)
            note = f"The ids for {text} rule out {ruled_out or 'nothing'}."
            changes = () if kept[0].proven and DIFFERENT_TEXT not in kept[0].causes else self.text_changes
            return replace(self, explanations=kept, text_changes=changes, notes=(*self.notes, note))
        note = f"No explanation predicts the ids that were given for {text}. Diagnose that text on its own."
        doubted = tuple(replace(each, proven=False) for each in self.explanations)
        return replace(self, explanations=doubted, notes=(*self.notes, note))

    @cached_property
    def summary(self) -> str:
        if self.matches:
            return " ".join([f"The ids match: all {len(self.ids):,} are the same.", *self._field_verdicts()])
        origin = f"These are exactly the ids of {' and of '.join(self.same_as)}. " if self.same_as else ""
        return origin + (self._verdict() if self.explanations else self._no_verdict())

    def _field_verdicts(self) -> Iterator[str]:
        for each in self.field_differences:
            cause = f"Cause: {' + '.join(each.causes)}." if each.causes else "No known cause explains that."
            name = each.field.replace("_", " ")
            yield f"The {name} differ. {cause}" if name.endswith("s") else f"The {name} differs."

    def _no_verdict(self) -> str:
        if self.clues and self.clues.encodes_back and not self.same_as:
            return "The ids represent another text. No known cause turns this text into that one."
        if self.complete:
            return "No known cause, and no pair of causes, gives these ids."
        return (
            "No cause was found, but the search stopped early because the text is long. "
            "Try a short text from around the first difference."
        )

    def _verdict(self) -> str:
        best, *ties = self.explanations
        text = "The ids represent a different text. " * bool(self.text_changes)
        short = "" if self.complete else " The search for ties stopped early because the text is long."
        if not best.proven:
            names = " or ".join(each.name for each in self.explanations)
            subject = f"{text}They" if text else "The ids"
            return f"{subject} are consistent with {names}, but that is not proven.{short}"
        if ties:
            names = " and ".join(each.name for each in ties)
            return f"{text}Likeliest cause: {best.name}. It is tied with {names}.{short}"
        if OTHER_VOCABULARY in best.causes:
            return f"Cause: {best.name}. {best.changes[0].differs}"
        replay = " Its replay gives exactly these ids." * (not text and not self.same_as)
        return f"{text}Cause: {best.name}.{replay}{short}"

    def to_dict(self) -> dict[str, Any]:
        """Return the data that `tokviz diagnose --json` prints."""
        predicted: Sequence[list[int] | None] = self.predicted_ids or [None] * len(self.explanations)
        return {
            "matches": self.matches,
            "summary": self.summary,
            "first_difference": self.first_difference and asdict(self.first_difference),
            "same_as": list(self.same_as),
            "explanations": [
                {
                    "causes": list(each.causes),
                    **{name: getattr(each, name) for name in ("broad", "proven", "evidence")},
                    "changes": list(map(asdict, each.changes)),
                    "predicted_ids": ids,
                }
                for each, ids in zip(self.explanations, predicted, strict=True)
            ],
            "separating_text": self.separating_text,
            "text_changes": list(map(asdict, self.text_changes)),
            "field_differences": list(map(asdict, self.field_differences)),
            "clues": self.clues and asdict(self.clues),
            "notes": list(self.notes),
            "complete": self.complete,
        }
