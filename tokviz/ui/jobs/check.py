"""The jobs of the Check page."""

from dataclasses import dataclass
from functools import partial

from tokviz.analysis.check import Checker, Finding, Findings, Repair, repair
from tokviz.analysis.check.findings import in_order
from tokviz.runtimes.pool.progress import report_count
from tokviz.ui.session.workspace import Entry

_CHECKER_WEIGHT = 15


@dataclass(frozen=True)
class QuickCheck:
    """The findings of the quick rules, and the oldest release of `tokenizers` that reads the file."""

    findings: Findings
    oldest_version: str | None


def quick_rules(entry: Entry) -> QuickCheck:
    checker, findings = _checked(entry)
    return QuickCheck(findings, checker.oldest_tokenizers(findings))


def slow_rules(entry: Entry) -> tuple[Finding, ...]:
    return tuple(_checked(entry)[0].slow(partial(report_count, "Token")))


def repaired(entry: Entry, only: frozenset[str] | None) -> Repair:
    return repair(entry.bundle, only, slow=False)


def _checked(entry: Entry) -> tuple[Checker, Findings]:
    """Return a checker that has run the quick rules, which the slow rules build on, and its findings."""

    def run() -> tuple[Checker, Findings]:
        checker = Checker.of(entry.bundle, loaded=None if entry.problem else entry.tokenizer())
        return checker, in_order(list(checker.quick()))

    return entry.derived("checker", run, weight=_CHECKER_WEIGHT)
