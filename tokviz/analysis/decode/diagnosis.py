"""Finds why another program's decoded text differs, by replaying the known mistakes."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from functools import reduce
from itertools import combinations
from typing import Any

from rapidfuzz.distance import Prefix

from tokviz.analysis.decode.mistakes import FINISHES, KEEPS_SPECIAL, SKIPS_SPECIAL, Mistake, methods
from tokviz.display import Displayable
from tokviz.engine.decoding import checked_ids, decode
from tokviz.engine.decoding.unknown_ids import unknown_id_notice
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError, quote
from tokviz.formats.sources.resolve import Source
from tokviz.runtimes.load import as_tokenizer


@dataclass(frozen=True)
class DecodingReplay:
    """One explanation of a decoded text: mistakes that together give exactly the other side's text."""

    changes: tuple[Mistake, ...]

    @property
    def causes(self) -> tuple[str, ...]:
        return tuple(change.cause for change in self.changes)


@dataclass(frozen=True, eq=False)
class DecodedDiagnosis(Displayable):
    """The result of comparing a tokenizer's decoded text with the text from another program."""

    tokenizer: Tokenizer = field(repr=False)
    ids: list[int] = field(repr=False)
    #: The text that tokviz decodes, and the other side's text.
    text: str
    decoded: str
    #: The smallest sets of mistakes that give `decoded`, the likeliest first. More than one is a tie.
    explanations: tuple[DecodingReplay, ...]
    #: Other things to know, such as ids that no token has.
    notices: tuple[str, ...]

    @property
    def matches(self) -> bool:
        return self.text == self.decoded

    @property
    def first_difference(self) -> int | None:
        """The index of the first character at which the two texts differ, or None if they are equal."""
        return None if self.matches else Prefix.similarity(self.text, self.decoded)

    @property
    def summary(self) -> str:
        if self.matches:
            return "The decoded texts match."
        if not self.explanations:
            return "No known way to decode these ids gives that text. Check that both sides had the same ids."
        best, count = " + ".join(self.explanations[0].causes), len(self.explanations)
        if count > 1:
            return f"Likeliest cause: {best}. {count} tied replays give exactly that text."
        return f"Cause: {best}. Its replay gives exactly that text."

    def to_dict(self) -> dict[str, Any]:
        """Return the data that `tokviz diagnose --decoded --json` prints under `decoding`."""
        explanations = [
            {"causes": list(each.causes), "changes": list(map(asdict, each.changes))}
            for each in self.explanations
        ]
        names = ("matches", "text", "decoded", "first_difference", "notices")
        return {name: getattr(self, name) for name in names} | {"explanations": explanations}


def diagnose_decoded(
    tok: Tokenizer | Source, ids: Iterable[int], decoded: str, *, skip_special_tokens: bool = True
) -> DecodedDiagnosis:
    """Find why another program turns the ids into `decoded`, and not into the text of `tok.decode`."""
    tok, ids = as_tokenizer(tok), checked_ids(ids)
    if not isinstance(decoded, str):
        raise TokvizError(f"{quote(decoded)} is not a text. Give the text that the other side decoded.")
    text = decode(tok.parts, ids, skip_special_tokens=skip_special_tokens)
    fits = [] if text == decoded else list(_fitting(tok, ids, decoded, skip_special_tokens))
    smallest = min(map(len, fits), default=0)
    explanations: dict[tuple[str, ...], DecodingReplay] = {}
    for replay in (DecodingReplay(changes) for changes in fits if len(changes) == smallest):
        explanations.setdefault(replay.causes, replay)
    notices = [unknown_id_notice(tok.parts, tok.info, ids)]
    if text == decoded != decode(tok.parts, ids, skip_special_tokens=False):
        notices.append("Both sides skip the special tokens. With skip_special_tokens=False they are kept.")
    return DecodedDiagnosis(
        tok, ids, text, decoded, tuple(explanations.values()), tuple(filter(None, notices))
    )


def _fitting(tok: Tokenizer, ids: list[int], decoded: str, skip: bool) -> Iterator[tuple[Mistake, ...]]:
    """Yield each combination of known mistakes with which the ids decode to exactly `decoded`."""
    flips = ((skip, None), (not skip, KEEPS_SPECIAL if skip else SKIPS_SPECIAL))
    for method in methods(tok, len(ids)):
        for skips, flip in flips:
            try:
                text = method.run(ids, skips)
            except TokvizError:
                continue
            for finishes in (each for count in range(3) for each in combinations(FINISHES, count)):
                if reduce(lambda text, finish: finish.run(text), finishes, text) == decoded:
                    changes = (method.mistake, flip, *(finish.mistake for finish in finishes))
                    yield tuple(filter(None, changes))
