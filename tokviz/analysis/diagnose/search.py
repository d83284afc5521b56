"""Searches for the smallest set of causes whose replay gives the given ids."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from rapidfuzz.distance import Levenshtein

from tokviz import limits
from tokviz.analysis.diagnose.advice import edit_instruction
from tokviz.analysis.diagnose.cause import Cause, Level, Trial
from tokviz.analysis.diagnose.causes import CAUSES
from tokviz.analysis.diagnose.causes.post_processing import SpecialTokenLayout
from tokviz.analysis.diagnose.given_ids import GivenIds, common_prefix
from tokviz.analysis.diagnose.replay import BudgetExceeded, Replay
from tokviz.analysis.diagnose.window import REGION_CHARS, Window
from tokviz.errors import TokvizError
from tokviz.formats.json.patch import Edit

#: The causes that `CauseSearch` combines. The others say that the text or the vocabulary is another one.
ORDER = sorted((cause for cause in CAUSES.values() if cause.level < Level.OUTSIDE), key=lambda c: c.level)
_LATE = [cause for cause in ORDER if cause.level == Level.AFTER_MODEL]
#: The only inferred cause that needs the text to be tokenized again.
_PIECEWISE = "piecewise-encoding"
_MOST_CONFIRMED = 6
_MOST_FORMS = 12
_MOST_CONTINUED = 6
#: The most causes in a chain, and how many distinct ordinary ids a chain needs.
_LONGEST_CHAIN = 4
_CHAIN_EVIDENCE = 3


@dataclass(frozen=True)
class SearchNode:
    """One step of a search path: a cause, and one of its trials."""

    cause: Cause
    trial: Trial

    @property
    def kind(self) -> tuple[str, str]:
        """A key that identifies the trial, whichever causes were applied before it."""
        return self.cause.name, self.trial.form or self.trial.differs


Path = tuple[SearchNode, ...]


def rank(path: Path) -> tuple[int, ...]:
    """Return a sort key: fewer causes first, then likely and supported forms, then more reports."""
    causes = [step.cause for step in path]
    place = sum(list(CAUSES).index(cause.name) for cause in causes)
    broad = sum(step.cause.broad and not step.trial.support for step in path)
    rare = sum(step.trial.rare - step.trial.specific for step in path)
    return len(path), rare, broad, sum(c.broad for c in causes), -sum(c.reports for c in causes), place


class CauseSearch:
    """A search that tries each cause alone, and then pairs of causes."""

    def __init__(self, start: Replay, given_ids: GivenIds) -> None:
        self._start, self._given_ids = start, given_ids
        self._is_long = len(start.whole_text) > limits.MAX_EXHAUSTIVE_DIAGNOSIS_CHARS
        self._found: dict[frozenset[str], Path] = {}
        self._last_resorts: dict[frozenset[str], Path] = {}
        #: False if the search skipped replays that might have matched.
        self.complete = True

    def run(self) -> list[Path]:
        """Return the sets of causes that give the given ids, best first."""
        try:
            for root in self._roots():
                self._search(root)
                if self._found:
                    break
            if not self._found and not self._is_long:
                self._chain()
            self._add_last_resorts()
            self.complete = bool(self._found) or not self._is_long
        except BudgetExceeded:
            self.complete = False
        return sorted(self._found.values(), key=rank)

    def run_singles(self) -> list[Path]:
        """Return the single causes that give the given ids and pass `is_supported`, best first."""
        with suppress(BudgetExceeded):
            self._try((), ORDER)
        return sorted((path for path in self._found.values() if is_supported(path[0])), key=rank)

    def forms(self, path: Path) -> list[Path]:
        """Return every form of a path's causes that gives the given ids. They may differ on other texts."""
        found: list[Path] = [()]
        for node in path:
            found = [
                (*earlier, SearchNode(node.cause, trial))
                for earlier in found[:_MOST_FORMS]
                for trial in _trials(node.cause, self._replay(earlier), self._given_ids, distinct=False)
                if not self._is_long or _same_kind(trial, node.trial)
            ]
            found.sort(key=lambda longer: longer[-1].kind != node.kind)
        return sorted(filter(self._matches, found), key=rank) or [path]

    def parts(self, path: Path) -> list[Path]:
        """Split a path of several causes into one path for each cause."""
        alone = (self._steps((), [node.cause]) for node in path if len(path) > 1)
        kinds = {node.kind for node in path}
        return [single for singles in alone for single in singles if single[0].kind in kinds]

    def _add_last_resorts(self) -> None:
        """If no well-supported cause fits, also accept the causes that fit almost any ids.

        One such cause is that the other side encoded a different text.
        """
        if any(all(map(is_supported, path)) for path in self._found.values()):
            return
        size = min(map(len, self._found), default=2)
        for root in self._roots() if size > 1 else [()]:
            for path in self._steps(root, [CAUSES["different-text"]]):
                for longer in (path, *(self._steps(path, _LATE) if size > 1 else ())):
                    if self._matches(longer):
                        self._record(longer)
        shortest = min(map(len, [*self._found, *self._last_resorts]), default=0)
        self._found = {
            names: path for names, path in self._last_resorts.items() if len(names) == shortest
        } | self._found

    def _chain(self) -> None:
        """Build a path of many causes: in each round, add the cause that brings the ids closest."""
        causes, path = [cause for cause in ORDER if not cause.broad], Path()
        while len(path) < _LONGEST_CHAIN and self._given_ids.evidence >= _CHAIN_EVIDENCE:
            longer = [each for each in self._try(path, causes) if not each[-1].trial.last_resort]
            best = min(longer, key=lambda each: (self._distance(each), rank(each)), default=path)
            if self._found or self._distance(best) >= self._distance(path):
                return
            path = best

    def _distance(self, path: Path) -> int:
        return Levenshtein.distance(self._replay(path).ids.tolist(), self._given_ids.ids.tolist())

    def _matches(self, path: Path) -> bool:
        try:
            return np.array_equal(self._replay(path).ids, self._given_ids.ids)
        except TokvizError:
            return False

    def _record(self, path: Path) -> None:
        found = self._last_resorts if any(node.trial.last_resort for node in path) else self._found
        names = frozenset(node.cause.name for node in path)
        found[names] = min(found.get(names, path), path, key=rank)

    def _roots(self) -> Iterator[Path]:
        """Yield the starting points: the file itself, then the file without its padding or truncation.

        A stored padding or truncation often differs in addition to the real cause, so it does not count
        towards the limit of two causes.
        """
        yield ()
        tokenizer = self._start.tokenizer
        for name, setting in (("padding", tokenizer.padding), ("truncation", tokenizer.truncation)):
            switched_off = next(self._steps((), [CAUSES[name]]), None) if setting else None
            if switched_off and not self._changes_nothing(switched_off):
                yield switched_off

    def _search(self, root: Path) -> None:
        single_causes = self._try(root, ORDER)
        if self._found:
            return
        if self._is_long:
            self._pair_focused(single_causes)
        else:
            self._pair_all(root, single_causes)

    def _pair_focused(self, single_causes: list[Path]) -> None:
        """Try pairs of causes on a long text: the cheap pairs, then the most promising first causes."""
        late = [cause for cause in ORDER if cause.level >= Level.AFTER_MODEL and cause.name != _PIECEWISE]
        for path in single_causes:
            if path[-1].cause in late:
                self._try(path, late)
        closest = [] if self._found else sorted(single_causes, key=self._distance_estimate)
        for path in closest[:_MOST_CONTINUED]:
            self._try(path, ORDER)
            if self._found:
                return

    def _pair_all(self, root: Path, single_causes: list[Path]) -> None:
        """Try pairs of causes: first those in which one cause helps alone, then other common forms."""
        distance = self._distance
        # Two changes to the tokens cannot correct the special tokens or the padding.
        tokens_may_differ, before = self._layout_fits(self._replay(root)), distance(root)
        helpful = {path[-1].kind for path in single_causes if distance(path) < before}
        idle = {path[-1].kind for path in single_causes if self._changes_nothing(path)}

        def is_likely(first: SearchNode, second: SearchNode) -> bool:
            return second.cause.level >= Level.AFTER_MODEL or first.kind in helpful or second.kind in helpful

        def is_possible(first: SearchNode, second: SearchNode) -> bool:
            is_futile = first.cause.level > Level.TEXT and first.kind in idle and second.kind in idle
            return not (is_likely(first, second) or is_futile or first.trial.rare or second.trial.rare)

        for is_wanted in (is_likely, is_possible):
            for path in single_causes:
                causes = _partners(path[-1].cause, tokens_may_differ)
                if is_wanted is is_possible:
                    causes = [] if path[-1].trial.rare else [c for c in causes if c.level < Level.AFTER_MODEL]
                elif path[-1].cause.level < Level.AFTER_MODEL and self._changes_nothing(path):
                    causes = [c for c in causes if c.level < Level.AFTER_MODEL or c.name == _PIECEWISE]
                self._try(path, causes, partial(is_wanted, path[-1]))
            if self._found:
                return

    def _try(
        self, path: Path, causes: list[Cause], is_wanted: Callable[[SearchNode], bool] = bool
    ) -> list[Path]:
        """Add each cause to `path` in turn, and record exact matches. Return the paths that were tried."""
        used = {step.cause.name for step in path}
        causes = [cause for cause in causes if cause.name not in used]
        tried = []
        for longer in self._focused(path, causes) if self._is_long else self._steps(path, causes):
            names = frozenset(step.cause.name for step in longer)
            is_beaten = names in self._found and rank(self._found[names]) <= rank(longer)
            if is_beaten or not is_wanted(longer[-1]):
                continue
            with suppress(TokvizError):
                matches = np.array_equal(self._replay(longer).ids, self._given_ids.ids)
                if matches and self._is_credible(longer):
                    self._record(longer)
                tried.append(longer)
        return tried

    def _steps(self, path: Path, causes: Iterable[Cause]) -> Iterator[Path]:
        for cause in causes:
            for trial in _trials(cause, self._replay(path), self._given_ids):
                yield (*path, SearchNode(cause, trial))

    def _focused(self, path: Path, causes: list[Cause]) -> Iterator[Path]:
        """Yield the longer paths that are worth trying on a long text.

        First come the causes that help near the first difference, then those that act after the model.
        """
        replay, split = self._replay(path), CAUSES[_PIECEWISE]
        helpful = self._helpful_trials(replay, [cause for cause in causes if cause.level < Level.AFTER_MODEL])
        best = None
        for distance, cause, local in helpful[:_MOST_CONFIRMED]:
            if self._found and (best is None or distance > best):
                break
            for trial in _trials(cause, replay, self._given_ids):
                if _same_kind(trial, local):
                    yield (*path, SearchNode(cause, trial))
                    best = distance if self._found and best is None else best
        yield from self._steps(path, [c for c in causes if c.level >= Level.AFTER_MODEL and c is not split])
        if split in causes and not self._found:
            yield from self._focused_splits(path, split)

    def _helpful_trials(self, replay: Replay, causes: list[Cause]) -> list[tuple[int, Cause, Trial]]:
        """Return the trials that reduce the mismatch near the first difference, best first."""
        if not causes:
            return []
        near, wide = (Window(replay, self._given_ids, chars) for chars in REGION_CHARS)
        before, found = near.distance(near.replay), []
        for cause in causes:
            helpful = [
                v for v in _trials(cause, near.replay, self._given_ids) if near.distance(v.replay) < before
            ]
            for trial in _trials(cause, wide.replay, self._given_ids) if helpful else ():
                if any(_same_kind(trial, other) for other in helpful):
                    found.append((wide.distance(trial.replay), cause, trial))
        found.sort(key=lambda entry: (entry[0], entry[1].broad, -entry[1].reports))
        return list({(cause.name, v.form or v.differs): (d, cause, v) for d, cause, v in found}.values())

    def _focused_splits(self, path: Path, split: Cause) -> Iterator[Path]:
        """Yield the two best positions at which the text may have been split into two parts."""

        def distance(longer: Path) -> int:
            return region.distance(region.split_like(self._replay(longer)))

        region = Window(self._replay(path), self._given_ids, REGION_CHARS[0])
        before = region.distance(region.replay)
        scored = sorted(
            ((distance(longer), longer) for longer in self._steps(path, [split])), key=lambda x: x[0]
        )
        yield from (longer for score, longer in scored[:2] if score < before)

    def _distance_estimate(self, path: Path) -> float:
        """Return a score that is lower if the replay is closer to the given ids."""
        ours, theirs = self._replay(path).ids, self._given_ids.ids
        size = min(len(ours), len(theirs), 2_000)
        shared = len(np.intersect1d(ours[:size], theirs[:size])) / max(len(np.unique(theirs[:size])), 1)
        agreeing = common_prefix(ours, theirs) + common_prefix(ours[::-1], theirs[::-1])
        return -(agreeing / max(len(theirs), 1) + shared + 1e-3 * (path[-1].cause.level < Level.AFTER_MODEL))

    def _replay(self, path: Path) -> Replay:
        return path[-1].trial.replay if path else self._start

    def _changes_nothing(self, path: Path) -> bool:
        try:
            return np.array_equal(self._replay(path).ids, self._replay(path[:-1]).ids)
        except TokvizError:
            return False

    def _layout_fits(self, replay: Replay) -> bool:
        """Return whether the given ids can contain the replay's special tokens and padding."""
        try:
            layout, padding = SpecialTokenLayout.of(replay), replay.tokenizer.padding
        except TokvizError:
            return True
        if padding and len(self._given_ids.ids) < (padding.fixed_length or 0):
            return False
        ids = self._given_ids.ids.tolist()
        return set(layout.before + layout.after) <= set(ids)

    def _is_credible(self, path: Path) -> bool:
        """Return whether there are enough ids to rule out a chance match of two causes."""
        free = [step.cause for step in path if step.cause.level != Level.AFTER_MODEL]
        return len(free) < 2 or self._given_ids.evidence >= max(cause.evidence for cause in free)


def is_supported(node: SearchNode) -> bool:
    """Return whether a match of this trial is good evidence for its cause.

    It is if the cause is not `broad`, which means that it rarely matches by chance, or if the trial has
    `support`.
    """
    return not node.cause.broad or bool(node.trial.support)


def _partners(first: Cause, tokens_may_differ: bool) -> list[Cause]:
    """Return the causes that the search may apply after the cause `first`.

    Both orders of a pair are tried only for changes to the text, and for causes that act after the model.
    """
    if first.level >= Level.AFTER_MODEL:
        return [cause for cause in ORDER if cause.level >= Level.AFTER_MODEL]
    later = ORDER if first.level == Level.TEXT else ORDER[ORDER.index(first) + 1 :]
    return [cause for cause in later if tokens_may_differ or cause.level >= Level.AFTER_MODEL]


def _trials(cause: Cause, replay: Replay, given_ids: GivenIds, *, distinct: bool = True) -> Iterator[Trial]:
    """Yield a cause's trials. Stop if the cause fails, for example because encoding fails."""
    seen = {replay}
    with suppress(TokvizError):
        for trial in cause.trials(replay, given_ids):
            if trial.replay not in seen:
                seen |= {trial.replay} if distinct else set()
                yield _completed(trial, replay)


def _completed(trial: Trial, before: Replay) -> Trial:
    """Return the trial with its empty `here` and `field` filled in from the edits that it makes."""
    edits = [edit for group in trial.replay.edits[len(before.edits) :] for edit in group]
    derived = () if trial.here else tuple((edit, edit_instruction(edit, before.tokenizer)) for edit in edits)
    here = trial.here or " ".join(sentence for _, sentence in derived if sentence)
    field = trial.field or (edits[0].path if edits else "text")
    return replace(trial, here=here, field=field, instructions=derived)


def instructions(path: Path, index: int) -> str:
    """Return the sentences that tell the user how to edit the tokenizer for the cause at `path[index]`.

    An edit is left out if a later cause sets the same value again.
    """
    trial = path[index].trial
    later = {edit.keys for node in path[index + 1 :] for edit, _ in node.trial.instructions if _sets(edit)}
    kept = [sentence for edit, sentence in trial.instructions if not (_sets(edit) and edit.keys in later)]
    return (
        (" ".join(filter(None, kept)) or "Make the other cause's change.")
        if trial.instructions
        else trial.here
    )


def _sets(edit: Edit) -> bool:
    """Return whether an edit changes a value, without adding or removing a step."""
    return edit.action == "set" and edit.value is not None


def _same_kind(a: Trial, b: Trial) -> bool:
    """Return whether two trials make the same change, possibly to different spans of a text."""
    first, second = (trial.form or trial.differs.split('"')[0] for trial in (a, b))
    return a.field == b.field and first == second
