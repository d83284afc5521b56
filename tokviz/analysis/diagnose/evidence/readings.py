"""Checks whether another program's reading of the same model gives the ids."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.encode_input import EncodeInput
from tokviz.runtimes.readings import other_readings


@dataclass(frozen=True)
class MatchingReading:
    """The model as another runtime reads it, where that gives exactly the other side's ids."""

    tokenizer: Tokenizer = field(repr=False)
    #: The value of `add_special_tokens` that gives the ids, if it is not the value that was asked for.
    add_special_tokens: bool | None = None

    @property
    def label(self) -> str:
        option = {None: "", True: " (with special tokens)", False: " (without special tokens)"}
        return self.tokenizer.dialect.label + option[self.add_special_tokens]


@dataclass(frozen=True)
class Origin:
    """What is known about the program that gave the ids."""

    #: The runtime that the user named, if any.
    stated: str | None = None
    matching: tuple[MatchingReading, ...] = ()
    #: The stated runtime's reading, whether or not it gives the ids.
    stated_reading: Tokenizer | None = field(default=None, repr=False)
    notes: tuple[str, ...] = ()

    @property
    def reading(self) -> Tokenizer | None:
        """The tokenizer of the runtime that probably gave the ids, or None. It is used to break ties."""
        return self.stated_reading or (
            self.matching[0].tokenizer if self.matching and not self.stated else None
        )

    @property
    def is_reproduced(self) -> bool:
        """Whether the tokenizer in `reading` gives exactly the other side's ids."""
        return any(each.tokenizer is self.reading for each in self.matching)

    @property
    def runtime(self) -> str | None:
        """The program that the advice is for."""
        return self.stated or (self.matching[0].tokenizer.runtime if len(self.matching) == 1 else None)


def _ids(tokenizer: Tokenizer, given: EncodeInput, special: bool) -> list[int] | None:
    with suppress(TokvizError):
        return tokenizer.encode(given.text, given.pair, add_special_tokens=special).ids
    return None


def _match(ours: Tokenizer, reading: Tokenizer, given: EncodeInput, ids: list[int]) -> MatchingReading | None:
    """Return a `MatchingReading` if the tokenizer `reading` gives the ids, or else None.

    The opposite `add_special_tokens` is tried too. It counts only if `ours` does not give the ids with it.
    """
    asked = given.add_special_tokens
    if _ids(reading, given, asked) == ids:
        return MatchingReading(reading)
    if _ids(reading, given, not asked) == ids != _ids(ours, given, not asked):
        return MatchingReading(reading, not asked)
    return None


def origin_among(
    tokenizer: Tokenizer,
    readings: Iterable[Tokenizer],
    given: EncodeInput,
    ids: Sequence[int],
    stated: str | None,
) -> Origin:
    """Return an `Origin` that lists which of the tokenizers in `readings` give the ids."""
    readings = sorted(readings, key=lambda reading: reading.runtime != stated)
    matching = tuple(filter(None, (_match(tokenizer, reading, given, list(ids)) for reading in readings)))
    named = next((reading for reading in readings if reading.runtime == stated), None)
    if matching and matching[0].tokenizer is named:
        matching = matching[:1]
    notes = []
    if matching and tokenizer.is_edited:
        notes.append("That program read the model's files, without the changes that were made here.")
    if stated and not any(each.tokenizer is named for each in matching):
        if reading := named or (tokenizer if tokenizer.runtime == stated else None):
            notes.append(
                f"{reading.dialect.label}, as tokviz follows it, does not give these ids. So the version, "
                "the files, the options or the text are not the same there."
            )
        else:
            notes.append(
                f"tokviz could not read these files as {stated} does. Open the model's whole folder."
            )
    return Origin(stated, matching, named, tuple(notes))


def find_origin(tokenizer: Tokenizer, given: EncodeInput, ids: Sequence[int], stated: str | None) -> Origin:
    """Load the tokenizer's files with every other runtime, and return which runtimes give the ids."""
    return origin_among(tokenizer, other_readings(tokenizer, wanted=stated), given, ids, stated)
