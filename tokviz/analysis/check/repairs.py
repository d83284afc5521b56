"""Repairs a file. Fixes are applied one at a time, with a new check after each, so they cannot conflict."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from tokviz.analysis.check.checker import Checker
from tokviz.analysis.check.context import RuleContext
from tokviz.analysis.check.findings import Finding, Findings, in_order
from tokviz.analysis.check.rules import RULES
from tokviz.analysis.check.rules.file import duplicate_key
from tokviz.display import Displayable
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError, quote
from tokviz.formats.json.patch import PathHistory, apply_patch
from tokviz.formats.json.paths import format_path, parse_path
from tokviz.formats.json.schema import closest
from tokviz.formats.sources.resolve import Source

_MAX_FIXES = 100


@dataclass(frozen=True)
class Repair(Displayable):
    """A repaired file, with what was fixed and what remains."""

    #: The repaired file's text. If no fix was applied, this is the original text.
    json: str = field(repr=False)
    #: The findings whose fixes were applied, in that order.
    applied: Findings
    #: What a check of the repaired file finds.
    remaining: Findings


def repair(source: Source | Tokenizer, only: Iterable[str] | None = None, *, slow: bool = True) -> Repair:
    """Return a repaired copy of a tokenizer.json. The source is never changed.

    By default, the fixes of all errors and warnings are applied, except optional fixes. If `only` lists rule
    codes, the fixes of exactly those rules are applied.
    """
    codes = None if only is None else known_codes(only)
    start = Checker.of(source)
    if start.context is None:
        raise TokvizError(f"{start.problem} The file contains no tokenizer to repair.")
    original = start.context
    context, applied = _fix_all(original, codes)
    # Every copy is plain JSON, and a rewritten copy has no duplicate keys, even if `only` omits those fixes.
    rewrites = bool(applied) or codes is None or duplicate_key.code in codes
    implied = [f for f in start.raw_text_findings() if rewrites or f.code != duplicate_key.code]
    rewrites = bool(applied) or any(finding.code == duplicate_key.code for finding in implied)
    text = original.text
    if rewrites or text is None:
        text = json.dumps(context.config, ensure_ascii=False, indent=2) + "\n" * rewrites
    final = Checker(
        RuleContext(context.config, text=None if rewrites else original.text, similar=context.loaded)
    )
    remaining = in_order([*final.quick(), *(final.slow() if slow else ())])
    return Repair(text, Findings([*implied, *applied]), remaining)


def known_codes(codes: Iterable[str]) -> set[str]:
    """Return the codes as a set. Raise TokvizError if one of them is not a rule's code."""
    chosen = {codes} if isinstance(codes, str) else set(codes)
    for code in chosen - RULES.keys():
        meant = closest(code, RULES)
        hint = f"Did you mean {quote(meant)}?" if meant else "Use a code from the findings of a check."
        raise TokvizError(f"{quote(code)} is not the code of a rule. {hint}")
    return chosen


def _fix_all(context: RuleContext, codes: set[str] | None) -> tuple[RuleContext, list[Finding]]:
    """Apply fixes until none is left. Return the fixed file and the findings that were fixed."""
    context = RuleContext(context.config, similar=context.loaded)
    applied: list[Finding] = []
    history, tried = PathHistory(), set()
    for _ in range(_MAX_FIXES):
        for finding in Checker(context).quick():
            fix, identity = finding.fix, (finding.code, finding.path, finding.message, finding.count)
            if (
                fix
                and identity not in tried
                and (not fix.optional if codes is None else finding.code in codes)
            ):
                config = apply_patch(context.config, fix.edits)
                # In Python 1 == 1.0 == True, so some changes are visible only in the repr.
                if config == context.config and repr(config) == repr(context.config):
                    tried.add(identity)
                    continue
                path = format_path(history.original(parse_path(finding.path))) if finding.path else ""
                applied.append(replace(finding, path=path))
                history.record(fix.edits)
                context = RuleContext(config, similar=context.loaded)
                break
        else:
            break
    return context, applied
