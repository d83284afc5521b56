"""Formats a finding as JSON."""

from tokviz.analysis.check import Finding


def finding_fields(finding: Finding) -> dict[str, object]:
    names = ("code", "severity", "file", "path", "message", "effect", "text", "pair", "count")
    flags = ("description", "changes_ids", "drops_data", "guesses", "optional")
    fix = finding.fix and {name: getattr(finding.fix, name) for name in flags}
    return {**{name: getattr(finding, name) for name in names}, "fix": fix}
