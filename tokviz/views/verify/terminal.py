"""Formats the result of running a golden file, as terminal text."""

from collections.abc import Iterator

from tokviz.analysis.verify import Verification
from tokviz.errors import quote
from tokviz.views.verify.view import case_input

_SHOWN_CASES = 5


def verification_lines(result: Verification, *, every_case: bool) -> Iterator[str]:
    """Yield the summary, and then the first few cases of each group, or every case."""
    yield result.summary
    yield from result.notes
    groups = [*result.groups, "decoded", *(["pass"] if every_case else [])]
    for group in groups:
        cases = [case for case in result.cases if case.group == group]
        if cases:
            yield from ("", f"{group}: {len(cases):,}")
        for case in cases if every_case else cases[:_SHOWN_CASES]:
            shown = quote(case.message if group == "decoded" else case_input(case), width=90)
            yield f"  case {case.number} ({case.key}): {shown}"
            if case.status == "fail":
                yield f"    {case.message}"
        if not every_case and len(cases) > _SHOWN_CASES:
            yield f"  … and {len(cases) - _SHOWN_CASES:,} more (--all shows them)"
