"""The search for the fewest causes whose replay gives the given ids."""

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
#: The one fitted cause that encodes the text again.
_CUT = "piecewise-encoding"
_MOST_CONFIRMED = 6
_MOST_CONTINUED = 6


@dataclass(frozen=True)
class SearchNode:
    cause: Cause
    variant: Trial

    @property
    def kind(self) -> tuple[str, str]:
        """The same for a variant that is applied after another cause."""
        return self.cause.name, self.variant.differs


Path = tuple[SearchNode, ...]


def rank(path: Path) -> tuple[int, ...]:
    """Fewer causes first, then plain forms before rare ones, narrow before broad, and the commoner first."""
    causes = [step.cause for step in path]
    place = sum(list(CAUSES).index(cause.name) for cause in causes)
    rare = sum(step.variant.rare for step in path)
    return len(path), rare, sum(c.broad for c in causes), -sum(c.reports for c in causes), place


class CauseSearch:
    def __init__(self, start: Replay, target: GivenIds) -> None:
        self._start, self._target = start, target
        self._is_long = len(start.whole_text) > limits.MAX_EXHAUSTIVE_DIAGNOSIS_CHARS
        self._found: dict[frozenset[str], Path] = {}
        #: False once replays that might have fitted were left out.
        self.complete = True

    def run(self) -> list[Path]:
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
        """A file's own padding and truncation differ on top of any other fault, so they need not count."""
        yield ()
        tokenizer = self._start.tokenizer
        for name, setting in (("padding", tokenizer.padding), ("truncation", tokenizer.truncation)):
            switched_off = next(self._steps((), [CAUSES[name]]), None) if setting else None
            if switched_off and not self._changes_nothing(switched_off):
                yield switched_off

    def _search(self, root: Path) -> None:
        firsts = self._try(root, ORDER)
        if self._found:
            return
        if self._is_long:
            self._pair_focused(firsts)
        else:
            self._pair_all(root, firsts)

    def _pair_focused(self, firsts: list[Path]) -> None:
        late = [cause for cause in ORDER if cause.level >= Level.AFTER_MODEL and cause.name != _CUT]
        for path in firsts:
            if path[-1].cause in late:
                self._try(path, late)
        for path in [] if self._found else sorted(firsts, key=self._promise)[:_MOST_CONTINUED]:
            self._try(path, ORDER)
            if self._found:
                return

    def _pair_all(self, root: Path, firsts: list[Path]) -> None:
        """First the pairs of which one cause helps alone, as nearly all do; then the other plain ones."""
        theirs = self._target.ids.tolist()

        def distance(path: Path) -> int:
            return Levenshtein.distance(self._replay(path).ids.tolist(), theirs)

        # Two changes to the tokens cannot mend special tokens or padding.
        deep, before = self._frame_fits(self._replay(root)), distance(root)
        helpful = {path[-1].kind for path in firsts if distance(path) < before}
        idle = {path[-1].kind for path in firsts if self._changes_nothing(path)}

        def is_likely(first: SearchNode, second: SearchNode) -> bool:
            return second.cause.level >= Level.AFTER_MODEL or first.kind in helpful or second.kind in helpful

        def is_possible(first: SearchNode, second: SearchNode) -> bool:
            is_futile = first.cause.level > Level.TEXT and first.kind in idle and second.kind in idle
            return not (is_likely(first, second) or is_futile or first.variant.rare or second.variant.rare)

        for is_wanted in (is_likely, is_possible):
            for path in firsts:
                causes = _partners(path[-1].cause, deep)
                if is_wanted is is_possible:
                    causes = (
                        [] if path[-1].variant.rare else [c for c in causes if c.level < Level.AFTER_MODEL]
                    )
                elif path[-1].cause.level < Level.AFTER_MODEL and self._changes_nothing(path):
                    causes = [c for c in causes if c.level < Level.AFTER_MODEL or c.name == _CUT]
                self._try(path, causes, partial(is_wanted, path[-1]))
            if self._found:
                return

    def _try(
        self, path: Path, causes: list[Cause], is_wanted: Callable[[SearchNode], bool] = bool
    ) -> list[Path]:
        """Replay one more cause after `path`, and note the replays that fit."""
        used = {step.cause.name for step in path}
        causes = [cause for cause in causes if cause.name not in used]
        tried = []
        for longer in self._focused(path, causes) if self._is_long else self._steps(path, causes):
            names = frozenset(step.cause.name for step in longer)
            is_beaten = names in self._found and rank(self._found[names]) <= rank(longer)
            if is_beaten or not is_wanted(longer[-1]):
                continue
            with suppress(TokvizError):
                if np.array_equal(self._replay(longer).ids, self._target.ids) and self._is_credible(longer):
                    self._found[names] = longer
                tried.append(longer)
        return tried

    def _steps(self, path: Path, causes: Iterable[Cause]) -> Iterator[Path]:
        for cause in causes:
            for variant in _variants(cause, self._replay(path), self._target):
                yield (*path, SearchNode(cause, variant))

    def _focused(self, path: Path, causes: list[Cause]) -> Iterator[Path]:
        """The causes that bring the first difference's region closer, then those that need no encoding."""
        replay, cut = self._replay(path), CAUSES[_CUT]
        hopeful = self._hopeful(replay, [cause for cause in causes if cause.level < Level.AFTER_MODEL])
        best = None
        for distance, cause, local in hopeful[:_MOST_CONFIRMED]:
            if self._found and (best is None or distance > best):
                break
            for variant in _variants(cause, replay, self._target):
                if _same_kind(variant, local):
                    yield (*path, SearchNode(cause, variant))
                    best = distance if self._found and best is None else best
        yield from self._steps(path, [c for c in causes if c.level >= Level.AFTER_MODEL and c is not cut])
        if cut in causes and not self._found:
            yield from self._focused_cuts(path, cut)

    def _hopeful(self, replay: Replay, causes: list[Cause]) -> list[tuple[int, Cause, Trial]]:
        """The variants that help near the first difference, the most helpful over a wider region first."""
        if not causes:
            return []
        near, wide = (Window(replay, self._target, chars) for chars in REGION_CHARS)
        before, found = near.distance(near.replay), []
        for cause in causes:
            helpful = [
                v for v in _variants(cause, near.replay, self._target) if near.distance(v.replay) < before
            ]
            for variant in _variants(cause, wide.replay, self._target) if helpful else ():
                if any(_same_kind(variant, other) for other in helpful):
                    found.append((wide.distance(variant.replay), cause, variant))
        found.sort(key=lambda entry: (entry[0], entry[1].broad, -entry[1].reports))
        return list({(cause.name, v.differs): (d, cause, v) for d, cause, v in found}.values())

    def _focused_cuts(self, path: Path, cut: Cause) -> Iterator[Path]:
        def distance(longer: Path) -> int:
            return region.distance(region.cut_like(self._replay(longer)))

        region = Window(self._replay(path), self._target, REGION_CHARS[0])
        before = region.distance(region.replay)
        scored = sorted(
            ((distance(longer), longer) for longer in self._steps(path, [cut])), key=lambda x: x[0]
        )
        yield from (longer for score, longer in scored[:2] if score < before)

    def _promise(self, path: Path) -> float:
        """Lower where a replay has come closer to the given ids."""
        ours, theirs = self._replay(path).ids, self._target.ids
        size = min(len(ours), len(theirs), 2_000)
        shared = len(np.intersect1d(ours[:size], theirs[:size])) / max(len(np.unique(theirs[:size])), 1)
        agreeing = common_prefix(ours, theirs) + common_prefix(ours[::-1], theirs[::-1])
        return -(agreeing / max(len(theirs), 1) + shared + 1e-3 * (path[-1].cause.level < Level.AFTER_MODEL))

    def _replay(self, path: Path) -> Replay:
        return path[-1].variant.replay if path else self._start

    def _changes_nothing(self, path: Path) -> bool:
        try:
            return np.array_equal(self._replay(path).ids, self._replay(path[:-1]).ids)
        except TokvizError:
            return False

    def _frame_fits(self, replay: Replay) -> bool:
        try:
            frame, padding = SpecialTokenLayout.of(replay), replay.tokenizer.padding
        except TokvizError:
            return True
        if padding and len(self._target.ids) < (padding.fixed_length or 0):
            return False
        ids = self._target.ids.tolist()
        return set(frame.before + frame.after) <= set(ids)

    def _is_credible(self, path: Path) -> bool:
        """A few ids fit by chance once two causes may both change the tokens."""
        free = [step.cause for step in path if step.cause.level != Level.AFTER_MODEL]
        return len(free) < 2 or self._target.evidence >= max(cause.evidence for cause in free)


def _partners(first: Cause, deep: bool) -> list[Cause]:
    """The causes to apply after `first`. Order matters among changes to the text, and after the model."""
    if first.level >= Level.AFTER_MODEL:
        return [cause for cause in ORDER if cause.level >= Level.AFTER_MODEL]
    later = ORDER if first.level == Level.TEXT else ORDER[ORDER.index(first) + 1 :]
    return [cause for cause in later if deep or cause.level >= Level.AFTER_MODEL]


def _variants(cause: Cause, replay: Replay, target: GivenIds) -> Iterator[Trial]:
    """A cause's distinct replays. It has none where it cannot read what it needs, as when encoding fails."""
    seen = {replay}
    with suppress(TokvizError):
        for variant in cause.variants(replay, target):
            if variant.replay not in seen:
                seen.add(variant.replay)
                yield _completed(variant, replay)


def _completed(variant: Trial, before: Replay) -> Trial:
    edits = [edit for group in variant.replay.edits[len(before.edits) :] for edit in group]
    here = variant.here or " ".join(_instruction(edit, before.tokenizer.config) for edit in edits)
    return replace(variant, here=here, field=variant.field or (edits[0].path if edits else "text"))


def _instruction(edit: Edit, config: Json) -> str:
    """Return a sentence that tells the user how to make an edit."""
    value = json.dumps(edit.value, ensure_ascii=False)
    if edit.action == "insert" and value_at(config, edit.keys) is not None:
        return f"Add {value} {'before' if isinstance(edit.keys[-1], int) else 'at the start of'} {edit.path}."
    return f"Remove {edit.path}." if edit.value is None else f"Set {edit.path} to {value}."


def _same_kind(a: Trial, b: Trial) -> bool:
    """Whether two variants do the same to different stretches of a text."""
    return a.field == b.field and a.differs.split('"')[0] == b.differs.split('"')[0]
