"""The cause `step-skipped`: the other side lacks a normalizer or a pre-tokenizer."""

from collections.abc import Iterator
from itertools import groupby

from tokviz.analysis.diagnose.advice import step_name
from tokviz.analysis.diagnose.cause import Level, Trial, cause
from tokviz.analysis.diagnose.causes.components import removing
from tokviz.analysis.diagnose.causes.spaces import whitespace_removers
from tokviz.analysis.diagnose.given_ids import GivenIds
from tokviz.analysis.diagnose.replay import Replay

#: If one of these steps is missing, a narrower cause says so.
_NAMED_ELSEWHERE = {
    *("Lowercase", "StripAccents", "NFC", "NFD", "NFKC", "NFKD", "Precompiled", "Nmt"),
    *("Prepend", "PrefixSpace", "Punctuation"),
}
#: These steps do several things, each of which has its own cause.
_COMPOUND = ("BertNormalizer", "BertPreTokenizer")


@cause(Level.PIPELINE)
def step_skipped(replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """One step of the pipeline, or a run of steps of one type, is missing on the other side.

    Remove each normalizer and pre-tokenizer for which there is no narrower cause, and each run of one type.
    """
    tokenizer, parts = replay.tokenizer, replay.tokenizer.parts
    named = {step.keys for step in whitespace_removers(replay)}
    steps = (*parts.normalizers, *parts.piece_normalizers, *parts.pre_tokenizers)
    for (type, _), group in groupby(steps, lambda step: (step.type, step.keys[0])):
        run = [step for step in group if step.keys not in named]
        if type in _NAMED_ELSEWHERE or (type == "WhitespaceSplit" and tokenizer.spelling.space_marker):
            continue
        for skipped in [*([step] for step in run), *([run] if len(run) > 1 else [])]:
            name = (
                step_name(skipped[0], tokenizer) if len(skipped) == 1 else f"{len(run)} {type} steps in a row"
            )
            yield Trial(
                replay.edit(*removing(list(skipped))),
                f"The other side skips {name}.",
                f"Add {name}, as in this tokenizer.",
                f"Remove {name}.",
                specific=type == "Digits",
                last_resort=type in _COMPOUND,
            )
