"""Finds the component that makes two tokenizers differ on a text, and proves it with a swap."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Literal, cast

from tokviz.analysis.diff.config import ABSENT, ConfigDifference, token_differences
from tokviz.engine.config.loader import Loader
from tokviz.engine.config.stages import STAGES, Stage
from tokviz.engine.stages.added_tokens import AddedVocabulary
from tokviz.engine.stages.pre_tokenizers import ByteLevel
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.encode_input import EncodeInput
from tokviz.formats.json.paths import parse_path, value_at

Aspect = Literal["ids", "type ids", "decoded text", "offsets"]
_NEAR_TOKENS = 50

#: The stages that can be swapped, with their fields in `PipelineParts`. Format 1.0 has no piece normalizers:
#: its pre-tokenizers do that work, so the two are swapped together.
_FIELDS: dict[Stage, tuple[str, ...]] = {
    stage: (info.parts_field,) for stage, info in STAGES.items() if stage not in ("input", "piece_normalizer")
}
_FIELDS["pre_tokenizer"] += (STAGES["piece_normalizer"].parts_field,)


class Case(EncodeInput):
    """An input on which two tokenizers are compared."""

    def outcome(self, tok: Tokenizer, aspect: Aspect) -> object:
        """Return the ids, type ids, offsets or decoded text of this input, or None if the tokenizer fails."""
        try:
            encoding = tok.encode(self.text, self.pair, add_special_tokens=self.add_special_tokens)
            if aspect == "decoded text":
                return [tok.decode(encoding.ids, skip_special_tokens=skip) for skip in (True, False)]
        except TokvizError:
            return None
        return getattr(encoding, aspect.replace(" ", "_"))

    def differs_in(self, a: Tokenizer, b: Tokenizer) -> Aspect | None:
        """Return the first of ids, type ids, decoded text and offsets in which A and B differ, or None."""
        aspects: tuple[Aspect, ...] = ("ids", "type ids", "decoded text")
        aspects += ("offsets",) if a.dialect.reports_offsets and b.dialect.reports_offsets else ()
        return next((each for each in aspects if self.outcome(a, each) != self.outcome(b, each)), None)


@dataclass(frozen=True)
class Blame:
    """The stages that make tokenizers A and B differ on one input.

    If A takes these `stages` from B, it gives B's result. It does not if any one of them is left out.
    """

    aspect: Aspect
    #: Empty if no swap gives B's result, because the two library versions run the stages differently.
    stages: tuple[Stage, ...]
    #: The single setting that causes the difference, if there is one.
    setting: ConfigDifference | None
    #: Whether the files agree on these stages, and only their library versions differ.
    library_version: bool
    message: str
    #: Tokenizer A with B's `stages`.
    swapped: Tokenizer | None


def find_blame(
    a: Tokenizer, b: Tokenizer, case: Case, differences: Sequence[ConfigDifference]
) -> Blame | None:
    """Return the stages that make A and B differ on the input, or None if the results are equal."""
    aspect = case.differs_in(a, b)
    if aspect is None:
        return None
    target = case.outcome(b, aspect)

    def proves(stages: Iterable[Stage]) -> bool:
        hybrid = _swapped(a, b, stages)
        return hybrid is not None and case.outcome(hybrid, aspect) == target

    differing = {difference.stage for difference in differences}
    suspects = (
        sorted(_FIELDS, key=lambda stage: stage not in differing)
        if a.dialect != b.dialect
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
    ids = [cast(list[int], case.outcome(tok, "ids") or []) for tok in (a, b)]
    tokens = [list(map(tok.id_to_token, own)) for tok, own in zip((a, b), ids, strict=True)]
    settings = _narrowed(a, b, setting, _near_first_difference(ids, tokens), involved) if setting else []
    by_version = a.dialect != b.dialect and not (involved if stages else differences)
    message = _version_message(a, b, ordered) if by_version else _settings_message(aspect, ordered, settings)
    if ids[0] != ids[1] and tokens[0] == tokens[1] and None not in tokens[0]:
        message = f"Both give the same tokens, but with different ids. {message}"
    setting = settings[0] if settings else None
    return Blame(aspect, ordered, setting, by_version, message, _swapped(a, b, stages) if stages else None)


def _swapped(a: Tokenizer, b: Tokenizer, stages: Iterable[Stage]) -> Tokenizer | None:
    """Return A with B's components for `stages`, or None if they do not work together.

    Each component keeps its own dialect, so a swap also carries over the behaviour of B's library version.
    """
    stages = set(stages)
    try:
        if a.model.reads_bytes != b.model.reads_bytes and len(stages & {"pre_tokenizer", "model"}) == 1:
            a, b = _with_byte_level_step(a), _with_byte_level_step(b)
        taken = {name: getattr(b.parts, name) for stage in stages for name in _FIELDS[stage]}
        parts = replace(a.parts, config=a.config | {stage: b.config.get(stage) for stage in stages}, **taken)
        dialect = b.dialect if "added_tokens" in stages else a.dialect
        added = AddedVocabulary.build(parts.added_tokens, parts.model.vocabulary, parts.normalizers, dialect)
    except TokvizError:
        return None
    return a.variant(replace(parts, added=added))


def _with_byte_level_step(tok: Tokenizer) -> Tokenizer:
    """Replace format 2.0's `model.byte_level` with the equivalent ByteLevel pre-tokenizer of format 1.0."""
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
    """Return the one difference among `involved` that alone explains the different results, or None."""
    if len(involved) == 1 or a.format != b.format:
        return involved[0] if len(involved) == 1 else None
    for difference in involved:
        # A component that only B has is removed from B. Any other setting is copied from B to A.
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


def _narrowed(
    a: Tokenizer,
    b: Tokenizer,
    setting: ConfigDifference,
    tokens: list[str],
    involved: Sequence[ConfigDifference],
) -> list[ConfigDifference]:
    """Return the differences within `setting`, such as the whole vocabulary, that concern these tokens.

    Copying `model.vocab` proves that the table matters, but not which of its thousands of entries do.
    """
    if not setting.tokens:
        return [setting]
    option = parse_path(setting.path)[-1]
    found = token_differences(a, b, tokens)
    found = [each for each in found if parse_path(each.path)[-1] == option]
    return found or ([setting] if len(involved) == 1 else [])


def _near_first_difference(ids: list[list[int]], tokens: list[list[str | None]]) -> list[str]:
    """Return some of A's tokens and then some of B's, from just before the first id that differs."""
    start = max(next((index for index, (x, y) in enumerate(zip_longest(*ids)) if x != y), 0) - 1, 0)
    return [token for side in tokens for token in side[start : start + _NEAR_TOKENS] if token]


def stage_names(stages: Sequence[Stage]) -> str:
    """Return the stages as an English list: "normalizer, model and decoder"."""
    names = [STAGES[stage].label for stage in stages]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _version_message(a: Tokenizer, b: Tokenizer, stages: Sequence[Stage]) -> str:
    versions = f"A is read as {a.dialect.label} reads it, and B as {b.dialect.label} does"
    where = (
        f"Both files set the same {stage_names(stages)}" if stages else "Both files have the same settings"
    )
    return f"The library version is responsible. {where}, but {versions}."


def _settings_message(aspect: Aspect, stages: Sequence[Stage], settings: Sequence[ConfigDifference]) -> str:
    if not stages:
        return (
            f"No swap of components gives B's {aspect}: the files differ, and so do their library versions."
        )
    if len(stages) > 1:
        return f"No single component is enough: A needs B's {stage_names(stages)} to give B's {aspect}."
    proof = f"A gives exactly B's {aspect} when it takes B's {stage_names(stages)}, and nothing else."
    return f"{proof} The setting that matters is {'; and '.join(map(str, settings))}." if settings else proof
