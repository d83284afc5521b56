"""The page of rules, from their docstrings and decorators."""

import json
import textwrap

from tokviz.analysis.check import RULES, check
from tokviz.analysis.check.rule import EXAMPLE_BASE, Rule

_WIDTH = 120
_LONGEST_EXAMPLE = 700

_INTRODUCTION = """# The rules of `tokviz check`

[Check and repair](../guide/check.md) explains the severities and the fixes. `python -m scripts.write_docs`
writes this page from the rules. Each example is a whole file, or replaces some keys of this valid tokenizer:
"""


def _block(value: object) -> str:
    if isinstance(value, dict):
        lines = [f"{json.dumps(key)}: {json.dumps(v, ensure_ascii=False)}" for key, v in value.items()]
        value = ",\n".join(line if len(line) < _LONGEST_EXAMPLE else line[:100] + "…" for line in lines)
    wrapped = (textwrap.fill(line, _WIDTH, subsequent_indent="  ") for line in str(value).splitlines())
    return "```text\n" + "\n".join(wrapped) + "\n```"


def _section(rule: Rule) -> str:
    findings = check(rule.example_folder, slow=rule.phase == "slow")
    finding = next(finding for finding in findings if finding.code == rule.code)
    place = f"{finding.place}: " if finding.place else ""
    lines = [f"{place}{finding.message} {finding.effect}"]
    if fix := finding.fix:
        notes = ", ".join([*fix.caveats, *["optional"] * fix.optional])
        lines.append(f"Fix: {fix.description}" + (f" ({notes})" if notes else ""))
    why = textwrap.fill(f"**{rule.title}.** {rule.why}", _WIDTH, break_on_hyphens=False)
    example = [_block(rule.example)] if rule.example else []
    example += [part for name, text in rule.files.items() for part in (f"{name}:", _block(text))]
    return "\n\n".join([f"## {rule.code}", why, *example, "gives", _block("\n".join(lines))])


def page() -> str:
    rows = [f"| [{r.code}](#{r.code}) | {r.severity} | {r.title} |" for r in RULES.values()]
    table = "\n".join(["| code | usual severity | finds |", "|---|---|---|", *rows])
    return (
        "\n\n".join([_INTRODUCTION.strip(), _block(EXAMPLE_BASE), table, *map(_section, RULES.values())])
        + "\n"
    )
