"""Turns the paths that the search found into explanations, and breaks or separates their ties."""

from collections.abc import Sequence
from dataclasses import replace

from tokviz.analysis.diagnose.advice import fitted_advice
from tokviz.analysis.diagnose.evidence.readings import Origin
from tokviz.analysis.diagnose.evidence.separate import Separation, disagreements, separations
from tokviz.analysis.diagnose.given_ids import GivenIds
from tokviz.analysis.diagnose.replay import Replay
from tokviz.analysis.diagnose.result import DIFFERENT_TEXT, OTHER_VOCABULARY, Change, Form, Hypothesis
from tokviz.analysis.diagnose.search import CauseSearch, Path, instructions, is_supported
from tokviz.engine.text.arrays import ints
from tokviz.engine.tokenizer import Tokenizer
from tokviz.formats.encode_input import EncodeInput

#: How many of the best separating texts are tested for ties of their own.
_MOST_TESTED = 4


def explanations_of(
    paths: list[Path], search: CauseSearch, start: Replay, origin: Origin
) -> tuple[Hypothesis, ...]:
    """Return an explanation for each path, with advice for the program that gave the ids."""
    found = [_hypothesis(path, search) for path in paths]
    if found and origin.reading and origin.is_reproduced:
        reading, special = Replay.of(origin.reading, start.given), origin.matching[0].add_special_tokens
        reading = reading if special is None else reading.with_special_tokens(special)
        found = _judged_by(reading, found, start, is_certain=origin.stated is not None)
    if runtime := origin.runtime:
        is_built_in = origin.is_reproduced and not start.tokenizer.is_edited
        is_built_in = is_built_in and origin.matching[0].add_special_tokens is None
        found = [_advised(each, runtime, start.tokenizer, is_built_in=is_built_in) for each in found]
    return tuple(found)


def _form(path: Path) -> Form:
    nodes = sorted(path, key=lambda node: node.cause.name)
    differs = " ".join(node.trial.differs for node in nodes)
    return Form(
        tuple(node.cause.name for node in nodes), differs, path[-1].trial.replay, all(map(is_supported, path))
    )


def _hypothesis(path: Path, search: CauseSearch) -> Hypothesis:
    changes = [
        Change(node.cause.name, node.trial.differs, node.trial.field, instructions(path, i), node.trial.there)
        for i, node in enumerate(path)
    ]
    return Hypothesis(
        tuple(sorted(changes, key=lambda change: change.cause)),
        broad=any(node.cause.broad for node in path),
        replay=path[-1].trial.replay,
        proven=all(map(is_supported, path)),
        evidence=" ".join(node.trial.support for node in path if node.trial.support),
        find_forms=lambda: list(map(_form, search.forms(path))),
        find_parts=lambda: list(map(_form, search.parts(path))),
    )


def other_vocabulary(differs: str, replay: Replay | None) -> Hypothesis:
    """Return the explanation that the ids belong to another vocabulary."""
    here, there = (
        "Load the tokenizer that has that vocabulary.",
        "Load this model's tokenizer, not a default.",
    )
    forms = [Form((OTHER_VOCABULARY,), differs, replay)] if replay else []
    change = Change(OTHER_VOCABULARY, differs, "model.vocab", here, there)
    return Hypothesis((change,), broad=False, replay=replay, find_forms=lambda: forms)


def _replays(explanations: Sequence[Hypothesis]) -> list[list[Replay]]:
    return [[form.replay for form in each.forms] for each in explanations]


def _judged_by(
    reading: Replay, found: list[Hypothesis], start: Replay, *, is_certain: bool
) -> list[Hypothesis]:
    """Keep the explanations that agree best on test texts with `reading`, a runtime that gives the ids.

    Unless it `is_certain` that the ids came from that reading, the other explanations stay as ties.
    """
    errors = disagreements(start.tokenizer, reading, start.given, _replays(found))
    ranked = sorted(zip(errors, found, strict=True), key=lambda entry: entry[0])
    least = ranked[0][0]
    best = [each for error, each in ranked if error == least]
    if is_certain:
        # A reading encodes the whole text at once, so a broad cause does not tie with a narrow one.
        best = [each for each in best if each.proven] or best
    rest = [each for error, each in ranked if error != least and not is_certain]
    # If the reading lacks a step, that is the cause, even if another pattern has the same effect.
    types = {step.type for step in reading.tokenizer.parts.components}
    for each in best:
        if "step-skipped" in each.causes and each.replay:
            kept = {step.type for step in each.replay.tokenizer.parts.components}
            if {step.type for step in start.tokenizer.parts.components} - kept - types:
                best = [each] + [other for other in best if other is not each and not is_certain]
    # A replay that changes a text on which we agree with the reading is not what the reading does.
    is_refuted = is_certain and least[0] > 0
    return [
        replace(each, proven=each.proven and not is_refuted and DIFFERENT_TEXT not in each.causes)
        for each in best
    ] + rest


def _advised(explanation: Hypothesis, runtime: str, tokenizer: Tokenizer, *, is_built_in: bool) -> Hypothesis:
    changes = (
        replace(
            change,
            there=fitted_advice(change.cause, change.there, runtime, tokenizer, is_built_in=is_built_in),
        )
        for change in explanation.changes
    )
    return replace(explanation, changes=tuple(changes))


def find_separation(start: Replay, tied: Sequence[Hypothesis]) -> Separation | None:
    """Return a short text on which the tied explanations give different ids, or None.

    A text is preferred if diagnosing its ids gives no new tie.
    """
    if not all(each.forms for each in tied):
        return None
    candidates = separations(start.tokenizer, start.given, _replays(tied))[:_MOST_TESTED]

    def has_one_cause(text: str, ids: tuple[int, ...]) -> bool:
        replay = Replay.of(start.tokenizer, EncodeInput(text, None, start.add_special_tokens))
        search = CauseSearch(replay, GivenIds(start.tokenizer, ints(ids)))
        return tuple(replay.ids.tolist()) == ids or len(search.run_singles()) <= 1

    clear = (
        each for each in candidates if all(has_one_cause(each.text, forms[0]) for forms in each.predictions)
    )
    return next(clear, candidates[0] if candidates else None)
