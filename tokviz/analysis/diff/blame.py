"""Which component makes two tokenizers differ on a text, proven by swapping it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from tokviz.analysis.diff.config import ABSENT, ConfigDifference, Slot
from tokviz.engine.config.loader import Loader
from tokviz.engine.stages.added_tokens import AddedVocabulary
from tokviz.engine.stages.pre_tokenizers import ByteLevel
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.encode_input import Text
from tokviz.formats.json.paths import parse_path, value_at

Aspect = Literal["ids", "type ids", "decoded text", "offsets"]
JUDGES = {"1.0": "0.23", "2.0": "1.0"}

#: The fields of `Parts` that each stage owns.
_FIELDS: dict[Slot, tuple[str, ...]] = {
    "added_tokens": ("added_tokens",),
    "normalizer": ("normalizers",),
    "pre_tokenizer": ("piece_normalizers", "pre_tokenizers"),
    "model": ("model",),
    "truncation": ("truncation",),
    "post_processor": ("post_processors",),
    "padding": ("padding",),
    "decoder": ("decoders",),
}
_NAMES = {
    "added_tokens": "added tokens",
    "pre_tokenizer": "pre-tokenizer",
    "post_processor": "post-processor",
}


@dataclass(frozen=True)
class Case:
    text: Text
    pair: Text | None = None
    add_special_tokens: bool = True

    def outcome(self, tok: Tokenizer, aspect: Aspect) -> object:
        """None where the tokenizer fails."""
        try:
            encoding = tok.encode(self.text, self.pair, add_special_tokens=self.add_special_tokens)
            if aspect == "decoded text":
                return [tok.decode(encoding.ids, skip_special_tokens=skip) for skip in (True, False)]
        except TokvizError:
            return None
        return getattr(encoding, aspect.replace(" ", "_"))

    def differs_in(self, a: Tokenizer, b: Tokenizer) -> Aspect | None:
        aspects: tuple[Aspect, ...] = ("ids", "type ids", "decoded text")
        aspects += ("offsets",) if a.format == b.format == "1.0" else ()  # version 1.0 has none
        return next((each for each in aspects if self.outcome(a, each) != self.outcome(b, each)), None)


@dataclass(frozen=True)
class Blame:
    """A with B's `stages` gives exactly B's result, and none of them can be left out."""

    aspect: Aspect
    #: Empty if no swap does it: the library's own way of running the stages differs.
    stages: tuple[Slot, ...]
    #: The one setting that is enough, where there is one.
    setting: ConfigDifference | None
    #: The files agree on these stages, and their formats select different versions of the library.
    library_version: bool
    message: str
    #: A after the swap.
    swapped: Tokenizer | None


def find_blame(
    a: Tokenizer, b: Tokenizer, case: Case, differences: Sequence[ConfigDifference]
) -> Blame | None:
    """None if both give the same result."""
    aspect = case.differs_in(a, b)
    if aspect is None:
        return None
    target = case.outcome(b, aspect)

    def proves(stages: Iterable[Slot]) -> bool:
        hybrid = _swapped(a, b, stages)
        return hybrid is not None and case.outcome(hybrid, aspect) == target

    differing = {difference.stage for difference in differences}
    suspects = (
        sorted(_FIELDS, key=lambda stage: stage not in differing)
        if a.format != b.format
        else [stage for stage in _FIELDS if stage in differing]
    )
    stages = next(([stage] for stage in suspects if proves([stage])), None)
    if stages is None:
        stages = list(suspects) if proves(suspects) else []
        for stage in reversed(list(stages)):
            stages = rest if proves(rest := [s for s in stages if s != stage]) else stages
    ordered = tuple(stage for stage in _FIELDS if stage in stages)
    involved = [difference for difference in differences if difference.stage in stages]
    setting = _one_setting(a, b, case, aspect, involved) if len(stages) == 1 else None
    by_version = a.format != b.format and not (involved if stages else differences)
    message = _by_version(a, b, ordered) if by_version else _by_files(aspect, ordered, setting)
    return Blame(aspect, ordered, setting, by_version, message, _swapped(a, b, stages) if stages else None)


def _swapped(a: Tokenizer, b: Tokenizer, stages: Iterable[Slot]) -> Tokenizer | None:
    """Each component behaves as in its own format, so a swap also carries a library version's ways."""
    stages = set(stages)
    try:
        if a.model.reads_bytes != b.model.reads_bytes and len(stages & {"pre_tokenizer", "model"}) == 1:
            a, b = _spelling_as_a_step(a), _spelling_as_a_step(b)
        taken = {name: getattr(b.parts, name) for stage in stages for name in _FIELDS[stage]}
        parts = replace(a.parts, config=a.config | {stage: b.config.get(stage) for stage in stages}, **taken)
        dialect = b.dialect if "added_tokens" in stages else a.dialect
        added = AddedVocabulary.build(parts.added_tokens, parts.model.vocabulary, parts.normalizers, dialect)
    except TokvizError:
        return None
    return a.variant(replace(parts, added=added))


def _spelling_as_a_step(tok: Tokenizer) -> Tokenizer:
    """Format 2.0's `model.byte_level` as the pre-tokenizer that format 1.0 has for it."""
    if not tok.model.reads_bytes:
        return tok
    model = tok.edit("model.byte_level", False).model
    options = {"add_prefix_space": False, "trim_offsets": False, "use_regex": False}
    step = Loader("1.0").component(ByteLevel, options, ("model", "byte_level"))
    assert step is not None
    return tok.variant(replace(tok.parts, model=model, pre_tokenizers=(*tok.parts.pre_tokenizers, step)))


def _one_setting(
    a: Tokenizer, b: Tokenizer, case: Case, aspect: Aspect, involved: Sequence[ConfigDifference]
) -> ConfigDifference | None:
    if len(involved) == 1 or a.format != b.format:
        return involved[0] if len(involved) == 1 else None
    for difference in involved:
        # What only B has is taken out of B; anything else is set in A as B has it.
        edited, other = (b, a) if difference.a == ABSENT else (a, b)
        is_member = ABSENT in (difference.a, difference.b)
        if not is_member and difference.path_b is None:
            continue
        value = None if is_member else value_at(b.config, parse_path(difference.path_b or ""))
        try:
            if case.outcome(edited.edit(difference.path, value), aspect) == case.outcome(other, aspect):
                return difference
        except TokvizError:
            continue
    return None


def stage_names(stages: Sequence[Slot]) -> str:
    names = [_NAMES.get(stage, stage) for stage in stages]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _by_version(a: Tokenizer, b: Tokenizer, stages: Sequence[Slot]) -> str:
    versions = (
        f"A is read as tokenizers {JUDGES[a.format]} reads it, and B as tokenizers {JUDGES[b.format]} does"
    )
    where = (
        f"Both files set the same {stage_names(stages)}" if stages else "Both files have the same settings"
    )
    return f"The library version is responsible. {where}, but {versions}."


def _by_files(aspect: Aspect, stages: Sequence[Slot], setting: ConfigDifference | None) -> str:
    if not stages:
        return (
            f"No swap of components gives B's {aspect}: the files differ, and so do their library versions."
        )
    if len(stages) > 1:
        return f"No one component does it alone: A needs B's {stage_names(stages)} to give B's {aspect}."
    proof = f"A gives exactly B's {aspect} when it takes B's {stage_names(stages)}, and nothing else."
    return f"{proof} The setting that matters is {setting}." if setting else proof
