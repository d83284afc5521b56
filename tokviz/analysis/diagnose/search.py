"""Searches for the smallest set of causes whose replay gives the given ids."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from rapidfuzz.distance import Levenshtein

from tokviz import limits
from tokviz.analysis.diagnose.cause import Cause, Level, Trial
from tokviz.analysis.diagnose.causes import CAUSES
from tokviz.analysis.diagnose.causes.post_processing import SpecialTokenLayout
from tokviz.analysis.diagnose.given_ids import GivenIds, common_prefix
from tokviz.analysis.diagnose.replay import BudgetExceeded, Replay
from tokviz.analysis.diagnose.window import REGION_CHARS, Window
from tokviz.errors import TokvizError
from tokviz.formats.json.patch import Edit
from tokviz.formats.json.paths import value_at
from tokviz.formats.json.schema import Json

ORDER = sorted(CAUSES.values(), key=lambda cause: cause.level)
#: The only inferred cause that needs the text to be tokenized again.
_PIECEWISE = "piecewise-encoding"
_MOST_CONFIRMED = 6
_MOST_CONTINUED = 6


@dataclass(frozen=True)
class SearchNode:
    """One cause in one particular form."""

    cause: Cause
    trial: Trial

    @property
    def kind(self) -> tuple[str, str]:
        """A key that stays the same when this trial is applied after another cause."""
        return self.cause.name, self.trial.differs


Path = tuple[SearchNode, ...]


def rank(path: Path) -> tuple[int, ...]:
    """Return a sort key: fewer causes first, then common forms, then narrow causes, then more reports."""
    causes = [step.cause for step in path]
    place = sum(list(CAUSES).index(cause.name) for cause in causes)
    rare = sum(step.trial.rare for step in path)
    return len(path), rare, sum(c.broad for c in causes), -sum(c.reports for c in causes), place


class CauseSearch:
    """A search that tries each cause alone, and then pairs of causes."""

    def __init__(self, start: Replay, given_ids: GivenIds) -> None:
        self._start, self._given_ids = start, given_ids
        self._is_long = len(start.whole_text) > limits.MAX_EXHAUSTIVE_DIAGNOSIS_CHARS
        self._found: dict[frozenset[str], Path] = {}
        #: False if the search skipped replays that might have matched.
        self.complete = True

    def run(self) -> list[Path]:
        """Return the sets of causes that give the given ids, best first."""
        try:
            for root in self._roots():
                self._search(root)
                if self._found:
                    break
            self.complete = bool(self._found) or not self._is_long
        except BudgetExceeded:
            self.complete = False
        return sorted(self._found.values(), key=rank)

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
        theirs = self._given_ids.ids.tolist()

        def distance(path: Path) -> int:
            return Levenshtein.distance(self._replay(path).ids.tolist(), theirs)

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
        """Try each cause after `path`, and record the matches. Return the paths that were tried."""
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
                    self._found[names] = longer
                tried.append(longer)
        return tried

    def _steps(self, path: Path, causes: Iterable[Cause]) -> Iterator[Path]:
        for cause in causes:
            for trial in _trials(cause, self._replay(path), self._given_ids):
                yield (*path, SearchNode(cause, trial))

    def _focused(self, path: Path, causes: list[Cause]) -> Iterator[Path]:
        """Yield the paths that help near the first difference, then those that need no tokenizing."""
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
        """Return the trials that help near the first difference, sorted by distance in a wider region."""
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
        return list({(cause.name, v.differs): (d, cause, v) for d, cause, v in found}.values())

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


def _partners(first: Cause, tokens_may_differ: bool) -> list[Cause]:
    """Return the causes to try after `first`. Order matters only for text changes and after the model."""
    if first.level >= Level.AFTER_MODEL:
        return [cause for cause in ORDER if cause.level >= Level.AFTER_MODEL]
    later = ORDER if first.level == Level.TEXT else ORDER[ORDER.index(first) + 1 :]
    return [cause for cause in later if tokens_may_differ or cause.level >= Level.AFTER_MODEL]


def _trials(cause: Cause, replay: Replay, given_ids: GivenIds) -> Iterator[Trial]:
    """Yield a cause's distinct trials. Stop if the cause fails, for example because encoding fails."""
    seen = {replay}
    with suppress(TokvizError):
        for trial in cause.trials(replay, given_ids):
            if trial.replay not in seen:
                seen.add(trial.replay)
                yield _completed(trial, replay)


def _completed(trial: Trial, before: Replay) -> Trial:
    """Return the trial with `here` and `field` derived from its new edits, if they are empty."""
    edits = [edit for group in trial.replay.edits[len(before.edits) :] for edit in group]
    derived = () if trial.here else tuple((e, _instruction(e, before.tokenizer.config)) for e in edits)
    here = trial.here or " ".join(sentence for _, sentence in derived)
    field = trial.field or (edits[0].path if edits else "text")
    return replace(trial, here=here, field=field, instructions=derived)


def instructions(path: Path, index: int) -> str:
    """Return what to change in the tokenizer for one cause of a path, consistently with the other causes.

    An edit is left out if a later cause sets the same value again. If an earlier cause adds or removes a step
    of the same stage, the paths are only right after that change, and the text says so.
    """
    trial = path[index].trial
    later = {edit.keys for node in path[index + 1 :] for edit, _ in node.trial.instructions if _sets(edit)}
    kept = [sentence for edit, sentence in trial.instructions if not (_sets(edit) and edit.keys in later)]
    stages = {edit.keys[0] for edit, _ in trial.instructions}
    for node in path[:index]:
        if any(edit.keys[0] in stages and not _sets(edit) for edit, _ in node.trial.instructions):
            return f"After the change for {node.cause.name}: {' '.join(kept)}"
    return (" ".join(kept) or "Make the other cause's change.") if trial.instructions else trial.here


def _sets(edit: Edit) -> bool:
    """Return whether an edit changes a value, without adding or removing a step."""
    return edit.action == "set" and edit.value is not None


def _instruction(edit: Edit, config: Json) -> str:
    """Return a sentence that tells the user how to make an edit."""
    value = json.dumps(edit.value, ensure_ascii=False)
    if edit.action == "insert" and value_at(config, edit.keys) is not None:
        return f"Add {value} {'before' if isinstance(edit.keys[-1], int) else 'at the start of'} {edit.path}."
    return f"Remove {edit.path}." if edit.value is None else f"Set {edit.path} to {value}."


def _same_kind(a: Trial, b: Trial) -> bool:
    """Return whether two trials make the same change, possibly to different spans of a text."""
    return a.field == b.field and a.differs.split('"')[0] == b.differs.split('"')[0]
