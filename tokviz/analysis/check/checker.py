"""Runs the rules. Each error is fixed for the time being, so that the faults behind it show too."""

import copy
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from tokviz.analysis.check.context import RuleContext
from tokviz.analysis.check.findings import Finding, Findings, Fix, Severity, in_order
from tokviz.analysis.check.rule import Phase, Rule, Violation
from tokviz.analysis.check.rules import RULES
from tokviz.analysis.check.rules.file import unreadable
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.json.patch import Edit, PathHistory, apply_patch
from tokviz.formats.json.paths import Keys, format_path
from tokviz.formats.sources.readers import parse_document
from tokviz.formats.sources.resolve import Source, read_source

#: Told how many tokens the slow rules have done, and how many there are.
Progress = Callable[[int, int], None]

_MAX_LOAD_ROUNDS = 40
_MAX_RULE_ROUNDS = 3


def check(source: Source | Tokenizer, *, slow: bool = True, progress: Progress | None = None) -> Findings:
    """Every fault of a tokenizer.json, even of one that does not load. `slow=False` skips the slow rules."""
    checker = Checker.of(source)
    return in_order([*checker.quick(), *(checker.slow(progress) if slow else ())])


class Checker:
    """One run: call `quick`, then `slow`."""

    def __init__(self, context: RuleContext | None, problem: str = "") -> None:
        """Without a subject the file holds no tokenizer at all, and `problem` says why."""
        self.context, self.problem = context, problem
        self._history = PathHistory()
        self._assumed: dict[str, None] = {}
        self._seen: set[tuple[str, str, str]] = set()

    @classmethod
    def of(cls, source: Source | Tokenizer, *, loaded: Tokenizer | None = None) -> "Checker":
        """`loaded` is the source's own tokenizer, if the caller has it already."""
        if isinstance(source, Tokenizer):
            return cls(RuleContext(source.config, similar=source))
        bundle = read_source(source)
        if loaded and not loaded.notices:
            return cls(RuleContext(loaded.config, text=bundle.data.decode(), similar=loaded))
        try:
            document = parse_document(bundle)
        except TokvizError as error:
            return cls(None, str(error))
        return cls(RuleContext(document.config, text=document.text, notices=document.notices))

    def quick(self) -> Iterator[Finding]:
        if self.context is None:
            yield Finding(unreadable.code, "error", "", self.problem, "The library refuses the file.")
            return
        yield from self.of_the_text()
        for _ in range(_MAX_LOAD_ROUNDS):
            before = self.context
            for rule in _rules("load"):
                yield from self._run(rule)
            if self.context is before:
                break
        for rule in _rules("run"):
            for _ in range(_MAX_RULE_ROUNDS):
                before = self.context
                yield from self._run(rule) if before.loaded else ()
                if self.context is before:
                    break

    def of_the_text(self) -> Iterator[Finding]:
        """The faults that parsing loses."""
        for rule in _rules("file"):
            yield from self._run(rule)

    def slow(self, progress: Progress | None = None) -> Iterator[Finding]:
        if self.context and self.context.loaded:
            run = copy.copy(self)  # so that a run that was interrupted can start again
            run.context, run._seen = copy.copy(self.context), set()
            run.context.progress = progress
            for rule in _rules("slow"):
                yield from run._run(rule)

    def _run(self, rule: Rule) -> Iterator[Finding]:
        assert self.context
        hits: list[Violation] = []
        # A rule that meets a failure has nothing to add to the error that reports that failure.
        with suppress(TokvizError):
            hits.extend(rule.check(self.context))
        edits: list[Edit] = []
        for (severity, _), group in _grouped(rule, hits).items():
            finding = self._finding(rule, severity, group, self.context)
            if (identity := (finding.code, finding.path, finding.message)) not in self._seen:
                self._seen.add(identity)
                edits += [e for hit in group if hit.fix and severity == "error" for e in hit.fix.edits]
                yield finding
        if edits:
            self._assume_fixed(rule, edits, self.context)

    def _assume_fixed(self, rule: Rule, edits: list[Edit], context: RuleContext) -> None:
        fixed = RuleContext(apply_patch(context.config, edits), similar=context.loaded)
        if fixed.loaded or rule.phase == "load":
            self.context = fixed
            self._history.record(edits)
            self._assumed[rule.code] = None

    def _finding(
        self, rule: Rule, severity: Severity, hits: list[Violation], context: RuleContext
    ) -> Finding:
        hit = next((hit for hit in hits if hit.text is not None), hits[0])
        fix = self._joined([hit.fix for hit in hits if hit.fix], context)
        return Finding(
            rule.code,
            severity,
            format_path(self._history.original(hit.keys)),
            hit.message,
            hit.effect,
            hit.text,
            hit.pair,
            replace(fix, optional=True) if fix and severity == "note" else fix,
            sum(hit.count for hit in hits),
            tuple(self._assumed),
        )

    def _joined(self, fixes: list[Fix], context: RuleContext) -> Fix | None:
        """One fix for all, with its edits placed in the file as it was given."""
        if not fixes:
            return None
        edits = {(edit.keys, edit.action): edit for fix in fixes for edit in fix.edits}.values()
        is_uniform = len({fix.description for fix in fixes}) == 1
        return Fix(
            fixes[0].description + ("" if is_uniform else " Likewise for the others."),
            tuple(
                replace(e.with_old_value(context.config), keys=self._history.original(e.keys)) for e in edits
            ),
            changes_ids=any(fix.changes_ids for fix in fixes),
            drops_data=any(fix.drops_data for fix in fixes),
            guesses=any(fix.guesses for fix in fixes),
            optional=any(fix.optional for fix in fixes),
        )


def _rules(phase: Phase) -> list[Rule]:
    return [rule for rule in RULES.values() if rule.phase == phase]


def _grouped(rule: Rule, hits: Iterable[Violation]) -> dict[tuple[Severity, Hashable], list[Violation]]:
    groups: dict[tuple[Severity, Hashable], list[Violation]] = {}
    for hit in hits:
        groups.setdefault((hit.severity or rule.severity, hit.group or _shape(hit.keys)), []).append(hit)
    return groups


def _shape(keys: Keys) -> Keys:
    """A path without its indexes and token names."""
    pairs = zip(("", *keys), keys, strict=False)
    return tuple(k for parent, k in pairs if isinstance(k, str) and parent not in ("vocab", "special_tokens"))
