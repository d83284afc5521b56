"""Runs the rules. Each error is fixed in a working copy, so that the problems it hides are found too."""

import copy
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from tokviz.analysis.check.context import RuleContext
from tokviz.analysis.check.findings import Finding, Findings, Fix, Severity, in_order
from tokviz.analysis.check.oldest_version import oldest_version
from tokviz.analysis.check.rule import Phase, Rule, Violation
from tokviz.analysis.check.rules import RULES
from tokviz.analysis.check.rules.file import unreadable
from tokviz.analysis.check.rules.folder import damaged_config
from tokviz.analysis.reachability.search import Progress
from tokviz.engine.dialects.transformers.untraced import Untraced
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.json.patch import Edit, PathHistory, apply_patch
from tokviz.formats.json.paths import Keys, format_path
from tokviz.formats.sources.bundle import Bundle
from tokviz.formats.sources.model_files import is_model_file
from tokviz.formats.sources.resolve import Source
from tokviz.runtimes.load import open_source, read_document
from tokviz.runtimes.table import readable_files

_MAX_LOAD_ROUNDS = 40
_MAX_RULE_ROUNDS = 3


def check(source: Source | Tokenizer, *, slow: bool = True, progress: Progress | None = None) -> Findings:
    """Return every problem in a tokenizer.json, even if it does not load. `slow=False` skips slow rules."""
    checker = Checker.of(source)
    return in_order([*checker.quick(), *(checker.slow(progress) if slow else ())])


class Checker:
    """Runs the rules on one file. Call `quick` first, then `slow`."""

    def __init__(self, context: RuleContext | None, problem: str = "") -> None:
        """Start a check. If the file contains no tokenizer, `context` is None and `problem` says why."""
        self.context, self.problem = context, problem
        self._file = _own_file(context.bundle) if context else ""
        self._original = context.loaded if context else None
        self._history = PathHistory()
        self._assumed: dict[str, None] = {}
        self._seen: set[tuple[str, str, str]] = set()

    @classmethod
    def of(cls, source: Source | Tokenizer, *, loaded: Tokenizer | None = None) -> "Checker":
        """Return a checker for a source. Pass `loaded` if the source's tokenizer is already built."""
        if isinstance(source, Tokenizer):
            return cls(RuleContext(source.config, similar=source, info=source.info))
        bundle = open_source(source)
        if loaded and not loaded.notices and loaded.runtime == "tokenizers":
            text = bundle.data.decode()
            return cls(RuleContext(loaded.config, text=text, similar=loaded, bundle=bundle, info=loaded.info))
        try:
            document = read_document(bundle)
        except TokvizError as error:
            return cls(None, str(error))
        # Only the notices of a tokenizer.json's parser are problems in the file.
        notices = document.notices[len(bundle.notices) :] if document.text else ()
        return cls(
            RuleContext(
                document.config, text=document.text, notices=notices, bundle=bundle, info=document.info
            )
        )

    def oldest_tokenizers(self, findings: Findings) -> str | None:
        """Return the oldest release of `tokenizers` that reads the file, or None if no release does."""
        is_refused = any(RULES[finding.code].phase in ("file", "load") for finding in findings.of("error"))
        return None if is_refused or self._original is None else oldest_version(self._original)

    def quick(self) -> Iterator[Finding]:
        """Yield the findings of all rules except the slow ones, which examine every token."""
        if self.context is None:
            yield Finding(unreadable.code, "error", "", self.problem, "The library refuses the file.")
            return
        yield from self.raw_text_findings()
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
        for rule in _rules("folder"):
            yield from self._run(rule) if self.context.loaded or rule is damaged_config else ()

    def raw_text_findings(self) -> Iterator[Finding]:
        """Yield the problems that are visible only in the raw text, such as duplicate keys."""
        for rule in _rules("file"):
            yield from self._run(rule)

    def slow(self, progress: Progress | None = None) -> Iterator[Finding]:
        """Yield the findings of the slow rules, which examine every token."""
        if self.context and self.context.loaded:
            run = copy.copy(self)  # so that a run that was interrupted can start again
            run.context, run._seen = copy.copy(self.context), set()
            run.context.progress = progress
            for rule in _rules("slow"):
                yield from run._run(rule)

    def _run(self, rule: Rule) -> Iterator[Finding]:
        """Yield a rule's new findings, then apply the fixes of its errors to the working copy."""
        assert self.context
        if rule.library_only and self.context.tok.parts.export_note:
            return
        if rule.phase in ("run", "slow") and isinstance(self.context.tok.model, Untraced):
            return  # these rules examine steps, and the steps of such a class are not known
        violations: list[Violation] = []
        # If the tokenizer fails while this rule runs, another rule reports that failure.
        with suppress(TokvizError):
            violations.extend(rule.check(self.context))
        edits: list[Edit] = []
        for (severity, _), group in _grouped(rule, violations).items():
            finding = self._finding(rule, severity, group, self.context)
            if (identity := (finding.code, finding.path, finding.message)) not in self._seen:
                self._seen.add(identity)
                edits += [
                    e
                    for violation in group
                    if violation.fix and severity == "error"
                    for e in violation.fix.edits
                ]
                yield finding
        if edits:
            self._assume_fixed(rule, edits, self.context)

    def _assume_fixed(self, rule: Rule, edits: list[Edit], context: RuleContext) -> None:
        config = apply_patch(context.config, edits)
        fixed = RuleContext(config, similar=context.loaded, bundle=context.bundle, info=context.info)
        if fixed.loaded or rule.phase == "load":
            self.context = fixed
            self._history.record(edits)
            self._assumed[rule.code] = None

    def _finding(
        self, rule: Rule, severity: Severity, violations: list[Violation], context: RuleContext
    ) -> Finding:
        """Combine a group of violations into one finding. Prefer a violation with an example text."""
        violation = next((violation for violation in violations if violation.text is not None), violations[0])
        fix = self._joined([violation.fix for violation in violations if violation.fix], context)
        return Finding(
            rule.code,
            severity,
            format_path(self._history.original(violation.keys)),
            violation.message,
            violation.effect,
            violation.text,
            violation.pair,
            replace(fix, optional=True) if fix and severity == "note" else fix,
            sum(violation.count for violation in violations),
            tuple(self._assumed),
            violation.file or self._file,
        )

    def _joined(self, fixes: list[Fix], context: RuleContext) -> Fix | None:
        """Combine fixes into one fix, whose paths refer to the original file."""
        if not fixes:
            return None
        edits = {(edit.keys, edit.action): edit for fix in fixes for edit in fix.edits}.values()
        is_uniform = len({fix.description for fix in fixes}) == 1
        return Fix(
            fixes[0].description + ("" if is_uniform else " Fix the others in the same way."),
            tuple(
                replace(e.with_old_value(context.config), keys=self._history.original(e.keys)) for e in edits
            ),
            changes_ids=any(fix.changes_ids for fix in fixes),
            drops_data=any(fix.drops_data for fix in fixes),
            guesses=any(fix.guesses for fix in fixes),
            optional=any(fix.optional for fix in fixes),
        )


def _own_file(bundle: Bundle) -> str:
    """Return the name of the bundle's file that defines the tokenizer, or "" if it has only one file."""
    files = readable_files(bundle) if len(bundle.files) > 1 else {}
    file = files.get(bundle.reading.runtime or next(iter(files), ""), "")
    return file if is_model_file(file) else ""


def _rules(phase: Phase) -> list[Rule]:
    return [rule for rule in RULES.values() if rule.phase == phase]


def _grouped(rule: Rule, violations: Iterable[Violation]) -> dict[tuple[Severity, Hashable], list[Violation]]:
    groups: dict[tuple[Severity, Hashable], list[Violation]] = {}
    for violation in violations:
        groups.setdefault(
            (violation.severity or rule.severity, violation.group or _shape(violation.keys)), []
        ).append(violation)
    return groups


def _shape(keys: Keys) -> Keys:
    """Return a JSON path without its list indexes and token names, so that similar paths are equal."""
    pairs = zip(("", *keys), keys, strict=False)
    return tuple(k for parent, k in pairs if isinstance(k, str) and parent not in ("vocab", "special_tokens"))
