"""Formats findings as terminal text."""

from rich.text import Text

from tokviz.analysis.check import Finding, Fix
from tokviz.views.check.view import printable, shown_texts

_COLOURS = {"error": "bold red", "warning": "bold yellow", "note": "bold blue"}


def finding_text(finding: Finding) -> list[Text]:
    """Return the headline of a finding, followed by its detail lines."""
    lines = [_headline(finding), Text(printable(f"{finding.message} {finding.effect}"))]
    if texts := shown_texts(finding):
        lines.append(Text.assemble(("Try: ", "dim"), " with ".join(texts)))
    if fix := finding.fix:
        label = f"Fix (with --only {finding.code}): " if fix.optional else "Fix: "
        lines.append(Text.assemble((label, "dim"), printable(f"{fix.description} {_caveat(fix)}".strip())))
    return lines


def applied_text(finding: Finding) -> list[Text]:
    """Return the headline of a finding that was fixed, followed by the fix and its diff."""
    fix = finding.fix or Fix("")
    lines = [_headline(finding, "fixed"), Text(printable(f"{fix.description} {_caveat(fix)}".strip()))]
    styles = {"-": "red", "+": "green"}
    return lines + [Text(printable(line), styles.get(line[0], "dim")) for line in fix.diff(limit=3)]


def _headline(finding: Finding, label: str = "") -> Text:
    head = (label or finding.severity, _COLOURS.get(label or finding.severity, "bold green"))
    times = f" ×{finding.count:,}" if finding.count > 1 else ""
    place = f" at {printable(finding.place)}" if finding.place else ""
    return Text.assemble(head, " ", (finding.code, "bold"), place, (times, "dim"))


def _caveat(fix: Fix) -> str:
    *rest, last = fix.caveats or ("",)
    return f"This {', '.join(rest)}{' and ' * bool(rest)}{last}." if last else ""
