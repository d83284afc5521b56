"""Findings as HTML. The HTML is built in Python, so it also shows in a notebook that is not trusted."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tokviz.analysis.check import RULES, Finding, Findings, Fix, Repair
from tokviz.analysis.check.findings import SEVERITIES
from tokviz.errors import counted
from tokviz.views.core.bundle import VIEWS
from tokviz.views.core.marks import visible
from tokviz.views.core.view import View

DIFF_PLACES = 8
#: One rule can report thousands of findings, and only this many are shown.
SHOWN_PER_CODE = 12
_TEXT_SHOWN = 40


def tally(findings: Findings) -> str:
    """Return the number of findings of each severity, such as `2 errors, 1 note`."""
    counts = {severity: len(findings.of(severity)) for severity in SEVERITIES}
    return ", ".join(counted(n, name) for name, n in counts.items() if n) or "no findings"


def by_code(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    groups: dict[str, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(finding.code, []).append(finding)
    return groups


def shown_texts(finding: Finding) -> list[str]:
    """Return the texts that show the problem, shortened and with invisible characters marked."""
    texts = [text for text in (finding.text, finding.pair) if text is not None]
    return [
        f"{visible(text[:_TEXT_SHOWN])}… ({len(text):,} characters)"
        if len(text) > _TEXT_SHOWN
        else visible(text) or "(an empty text)"
        for text in texts
    ]


def printable(text: str) -> str:
    """Return `text` with marks for unprintable characters. Ordinary spaces are kept."""
    return "".join(char if char.isprintable() else visible(char) for char in text)


def stylesheet() -> str:
    return f"<style>{(VIEWS / 'check/view.css').read_text(encoding='utf-8')}</style>"


def _tag(name: str, kind: str, text: str) -> str:
    """Return an element with escaped `text`. All text enters the HTML through this function."""
    return f'<{name} class="tf-{kind}">{html.escape(printable(text))}</{name}>'


def group_html(findings: Sequence[Finding]) -> str:
    """Return the findings of one rule, under the rule's title."""
    first, hidden = findings[0], len(findings[SHOWN_PER_CODE:])
    rule = RULES[first.code]
    head = (
        _badge(first) + _tag("strong", "title", rule.title.replace("`", "")) + _tag("code", "code", rule.code)
    )
    items = "".join(_item(finding, first) for finding in findings[:SHOWN_PER_CODE])
    more = _tag("p", "muted", f"… and {hidden:,} more") if hidden else ""
    return f'<div class="tf" data-code="{rule.code}"><div class="tf-head">{head}</div>{items}{more}</div>'


def _badge(finding: Finding) -> str:
    return _tag("span", f"badge tf-{finding.severity}", finding.severity)


def _place(finding: Finding) -> str:
    times = _tag("span", "count", f"× {finding.count:,}") if finding.count > 1 else ""
    return (_tag("code", "path", finding.place) if finding.place else "") + times


def _item(finding: Finding, first: Finding) -> str:
    badge = _badge(finding) if finding.severity != first.severity else ""
    words = _tag("span", "message", finding.message) + " " + _tag("span", "muted", finding.effect)
    texts = " with ".join(_tag("code", "text", text) for text in shown_texts(finding))
    shows = f"Shown by {texts}{' once the errors above are fixed' * bool(finding.assumes)}" if texts else ""
    lines = [badge + _place(finding) + words, shows]
    body = "".join(f"<p>{line}</p>" for line in lines if line)
    return f'<div class="tf-item">{body}{_fix(finding.fix) if finding.fix else ""}</div>'


def _fix(fix: Fix, lead: str = "") -> str:
    words = (lead or _tag("b", "label", "Fix")) + _tag("span", "message", fix.description)
    words += "".join(_tag("span", "caveat", caveat) for caveat in fix.caveats)
    kinds = {"-": "before", "+": "after"}
    lines = fix.diff(limit=DIFF_PLACES)
    rows = [_tag("div", kinds.get(line[0], "muted"), line) for line in lines]
    more = f"<details><summary>More changes</summary>{''.join(rows[2:])}</details>" if rows[4:] else ""
    diff = f'<div class="tf-diff">{"".join(rows[:2] if more else rows)}{more}</div>' if rows else ""
    return f"<p>{words}</p>{diff}"


def applied_html(findings: Iterable[Finding]) -> str:
    fixes = (_fix(f.fix, _tag("code", "path", f.path or f.code)) for f in findings if f.fix)
    return '<div class="tf">' + "".join(f'<div class="tf-item">{fix}</div>' for fix in fixes) + "</div>"


def brief_html(findings: Findings) -> str:
    """Return one line for each finding."""
    lines = [_badge(f) + _tag("span", "message", f.message) for f in findings[:SHOWN_PER_CODE]]
    if hidden := len(findings[SHOWN_PER_CODE:]):
        lines.append(_tag("span", "muted", f"… and {hidden:,} more"))
    return '<div class="tf">' + "".join(f"<p>{line}</p>" for line in lines) + "</div>"


@dataclass(frozen=True, repr=False)
class _StaticView(View):
    """A view whose payload is finished HTML, so it needs no script."""

    def to_html(self) -> str:
        return f'{stylesheet()}<div class="tf tf-report">{self.payload["html"]}</div>'


def _report(lead: str, findings: Findings) -> str:
    return _tag("strong", "title", f"{lead}: {tally(findings)}") + "".join(
        map(group_html, by_code(findings).values())
    )


def findings_view(findings: Findings) -> View:
    return _StaticView("findings", {"html": _report("Check", findings)}, "Check")


def repair_view(repair: Repair) -> View:
    applied = _tag("strong", "title", f"Fixes applied: {len(repair.applied)}") + applied_html(repair.applied)
    return _StaticView("findings", {"html": applied + _report("Remaining", repair.remaining)}, "Repair")
