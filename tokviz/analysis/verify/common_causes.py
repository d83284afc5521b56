"""Finds the smallest set of causes that explains the failing cases and keeps the passing cases passing.

One failing case is diagnosed. Each form of each of its explanations is then replayed on the other cases,
which costs far less than diagnosing them. Only a case that no form explains is diagnosed again.
"""

import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import combinations

from tokviz.analysis.diagnose.diagnosis import diagnose_input
from tokviz.analysis.diagnose.evidence.readings import Origin, origin_among
from tokviz.analysis.diagnose.evidence.vocabularies import well_known_vocabularies
from tokviz.analysis.diagnose.replay import Replay
from tokviz.analysis.diagnose.result import OTHER_VOCABULARY, Diagnosis, Form
from tokviz.analysis.verify.result import CaseResult
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import counted
from tokviz.formats.encode_input import EncodeInput
from tokviz.limits import MAX_GOLDEN_DIAGNOSIS_SECONDS
from tokviz.runtimes.readings import other_readings

#: Forms are compared on this many failing and passing cases, and only the best are run on all cases.
_SAMPLE_SIZE = 40
_MOST_RUN_ON_ALL = 3
#: After this many diagnoses with the same causes, they are accepted for other cases although they break some.
_PATIENCE = 3
_MOST_NAMES_SEARCHED = 14


@dataclass(frozen=True)
class _Candidate:
    """An explanation of one golden case, with the indexes of the cases that it `explains` and `breaks`."""

    form: Form
    source: int
    explains: frozenset[int]
    breaks: frozenset[int]


@dataclass(frozen=True)
class CommonCauses:
    """The failing golden cases with their causes, keyed by index, and notes for the user."""

    cases: dict[int, CaseResult]
    notes: list[str] = field(default_factory=list)


def _input(case: CaseResult) -> EncodeInput:
    assert case.text is not None
    return EncodeInput(case.text, case.pair, case.add_special_tokens)


def _sample(indexes: Sequence[int]) -> Sequence[int]:
    return indexes[:: max(len(indexes) // _SAMPLE_SIZE, 1)]


class _Search:
    def __init__(
        self,
        tok: Tokenizer,
        cases: Sequence[CaseResult],
        failing: list[int],
        passing: list[int],
        runtime: str | None,
    ) -> None:
        self._tok, self._cases, self._failing, self._passing = tok, cases, failing, passing
        self._inputs = {index: _input(cases[index]) for index in (*failing, *passing)}
        self._runtime, self._readings = runtime, other_readings(tok, wanted=runtime)
        self._candidates: list[_Candidate] = []
        self._diagnoses: dict[int, Diagnosis] = {}
        self._settled: set[int] = set()
        self._repeats: Counter[tuple[str, ...]] = Counter()
        #: The cases whose ids are in a well-known vocabulary, each with the case that was diagnosed.
        self._foreign: dict[int, int] = {}

    def run(self, progress: Callable[[int], None]) -> CommonCauses:
        deadline = time.thread_time() + MAX_GOLDEN_DIAGNOSIS_SECONDS
        # A short text is quick to diagnose, and seldom has several causes.
        for index in sorted(self._failing, key=lambda index: len(self._cases[index].ids) // 8):
            if index not in self._settled and time.thread_time() < deadline:
                self._diagnose(index)
                progress(len(self._settled))
        chosen = self._chosen()
        cases = {index: self._result(index, chosen.get(index)) for index in self._failing}
        return CommonCauses(cases, self._notes(chosen))

    def _giving_ids(self, replay: Replay, indexes: Sequence[int]) -> frozenset[int]:
        """Return the cases for which a replay gives the ids in the file."""
        found = replay.ids_on([self._inputs[index] for index in indexes])
        return frozenset(
            index for index, ids in zip(indexes, found, strict=True) if ids == self._cases[index].ids
        )

    def _candidate(
        self, form: Form, source: int, failing: Sequence[int], passing: Sequence[int]
    ) -> _Candidate:
        explains = self._giving_ids(form.replay, failing)
        return _Candidate(form, source, explains, frozenset(passing) - self._giving_ids(form.replay, passing))

    def _diagnose(self, index: int) -> None:
        given, ids = self._inputs[index], list(self._cases[index].ids)
        origin: Callable[[], Origin] = partial(
            origin_among, self._tok, self._readings, given, ids, self._runtime
        )
        found = self._diagnoses[index] = diagnose_input(self._tok, given, ids, origin)
        self._settled.add(index)
        if found.explanations and found.explanations[0].causes == (OTHER_VOCABULARY,):
            self._find_foreign(index)
        elif found.explanations:
            self._spread([form for each in found.explanations for form in each.forms], index)
            for part in found.explanations[0].find_parts():
                if self._giving_ids(part.replay, _sample(self._failing)):
                    self._candidates.append(self._candidate(part, index, self._failing, self._passing))

    def _find_foreign(self, source: int) -> None:
        def names(index: int) -> set[str]:
            return set(well_known_vocabularies(self._tok, self._inputs[index], self._cases[index].ids))

        wanted = names(source)
        self._foreign |= {i: source for i in self._failing if i not in self._foreign and names(i) & wanted}
        self._settled.update(self._foreign)

    def _spread(self, forms: list[Form], source: int) -> None:
        """Run the most promising explanations of one case on all cases, and record which they explain."""
        known = {cause for each in self._candidates if not each.breaks for cause in each.form.causes}

        def merit(each: _Candidate) -> tuple[bool, int, int]:
            return bool(each.breaks), -len(each.explains), len(set(each.form.causes) - known)

        samples = _sample(self._failing), _sample(self._passing)
        tried = sorted((self._candidate(form, source, *samples) for form in forms), key=merit)
        is_whole = samples == (self._failing, self._passing)
        for trial in tried if is_whole else tried[:_MOST_RUN_ON_ALL]:
            is_worth = not is_whole and trial.explains - {source}
            candidate = (
                self._candidate(trial.form, source, self._failing, self._passing) if is_worth else trial
            )
            self._candidates.append(candidate := replace(candidate, explains=candidate.explains | {source}))
            if not candidate.breaks or self._repeats[candidate.form.causes] >= _PATIENCE:
                self._settled |= candidate.explains
            if not candidate.breaks and len(candidate.explains) == len(self._failing):
                break
        self._repeats.update({form.causes for form in forms})

    def _chosen(self) -> dict[int, _Candidate]:
        """Return each case's explanation, so that the fewest causes are named in all."""
        options: dict[int, list[_Candidate]] = {}
        for index in self._failing:
            fitting = [each for each in self._candidates if index in each.explains]
            if fitting and index not in self._foreign:
                options[index] = [each for each in fitting if not each.breaks] or fitting
        needs = {frozenset(frozenset(each.form.causes) for each in fitting) for fitting in options.values()}
        names = _smallest_cover([name for each in self._candidates for name in each.form.causes], needs)
        return {
            index: min(
                (each for each in fitting if names.issuperset(each.form.causes)),
                key=lambda each: (len(each.form.causes), -len(each.explains)),
            )
            for index, fitting in options.items()
        }

    def _result(self, index: int, chosen: _Candidate | None) -> CaseResult:
        case = self._cases[index]
        if (source := self._foreign.get(index)) is not None:
            (change,) = self._diagnoses[source].explanations[0].changes
            return replace(case, causes=(change.cause,), message=self._quoted(change.differs, source, index))
        if chosen is None:
            found = self._diagnoses.get(index)
            return replace(
                case, message=found.summary if found else "The ids differ. This case was not diagnosed."
            )
        is_proven = chosen.form.supported or len(chosen.explains) > 2
        message = self._quoted(chosen.form.differs, chosen.source, index)
        message = message if is_proven else f"Consistent with this, but not proven: {message}"
        if index == chosen.source and (ties := self._ties(chosen)):
            message += f" Tied with {', '.join(ties[:3])}."
        return replace(case, causes=chosen.form.causes, message=message)

    def _quoted(self, sentence: str, source: int, index: int) -> str:
        """Return a sentence that was written for the case `source`, for use in the case `index`."""
        return sentence if source == index else f"As in case {self._cases[source].number}: {sentence}"

    def _ties(self, chosen: _Candidate) -> list[str]:
        """Return the other causes that fit all the cases as well as the chosen ones."""
        equal = (
            each
            for each in self._candidates
            if each.explains >= chosen.explains and each.breaks <= chosen.breaks
        )
        return list(
            dict.fromkeys(
                " + ".join(each.form.causes)
                for each in equal
                if set(each.form.causes) - set(chosen.form.causes)
            )
        )

    def _notes(self, chosen: dict[int, _Candidate]) -> list[str]:
        notes = list(self._same_as())
        for name, candidate in {
            " + ".join(each.form.causes): each for each in chosen.values() if each.breaks
        }.items():
            first = self._cases[min(candidate.breaks)].number
            notes.append(
                f"{name} would also change case {first}, which passes. "
                "So the other side does not do that to every text."
            )
        if missed := len(set(self._failing) - self._settled - chosen.keys()):
            notes.append(
                f"The limit of {MAX_GOLDEN_DIAGNOSIS_SECONDS:.0f} s for diagnoses left "
                f"{counted(missed, 'failure')} without one. Fix the causes found, and run again."
            )
        return notes

    def _same_as(self) -> list[str]:
        """Return a sentence for each other reading of the model that gives all the ids in the file."""
        everything, notes = [*self._failing, *self._passing], []
        for reading in self._readings:
            replay = Replay.of(reading, self._inputs[everything[0]])
            if all(
                len(self._giving_ids(replay, part)) == len(part)
                for part in (_sample(self._failing), everything)
            ):
                notes.append(f"These are exactly the ids of {reading.dialect.label} for this model's files.")
        return notes


def _smallest_cover(names: Sequence[str], needs: Collection[frozenset[frozenset[str]]]) -> frozenset[str]:
    """Return the fewest cause names that explain every case. Earlier `names` are preferred.

    `needs` has, for each case, the sets of causes that would each explain it.
    """
    useful = [
        name for name in dict.fromkeys(names) if any(name in option for need in needs for option in need)
    ]

    def covers(chosen: frozenset[str]) -> bool:
        return all(any(option <= chosen for option in need) for need in needs)

    if len(useful) <= _MOST_NAMES_SEARCHED:
        subsets = (frozenset(each) for size in range(len(useful) + 1) for each in combinations(useful, size))
        return next(filter(covers, subsets))
    chosen = frozenset(useful)
    for name in reversed(useful):
        chosen = chosen - {name} if covers(chosen - {name}) else chosen
    return chosen


def common_causes(
    tok: Tokenizer,
    cases: Sequence[CaseResult],
    failing: list[int],
    passing: list[int],
    *,
    runtime: str | None,
    progress: Callable[[int], None],
) -> CommonCauses:
    """Explain the cases whose ids differ. `failing` and `passing` are indexes into `cases`."""
    return _Search(tok, cases, failing, passing, runtime).run(progress) if failing else CommonCauses({})
