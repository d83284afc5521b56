"""The linter for tokenizer.json. To add a rule, write one function with `@rule` in a module of `rules`."""

from tokviz.analysis.check.checker import Checker, check
from tokviz.analysis.check.findings import Finding, Findings, Fix
from tokviz.analysis.check.repairs import Repair, repair
from tokviz.analysis.check.rules import RULES

__all__ = ["RULES", "Checker", "Finding", "Findings", "Fix", "Repair", "check", "repair"]
