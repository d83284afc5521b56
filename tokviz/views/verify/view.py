"""A golden file's cases, a group and a page at a time."""

from collections.abc import Iterator

from tokviz.analysis.verify import CaseResult, Verification
from tokviz.errors import quote
from tokviz.views.core.view import View

_ROWS = 100
_CHARS = 160
_PRINTED = 5
ALL = "all"


def verification_view(result: Verification, *, group: str = ALL, page: int = 0, heading: bool = True) -> View:
    """Failures come first. The script emits "group", "page", and "open" with the index of a case."""
    rows = [(index, case) for index, case in enumerate(result.cases) if group in (ALL, case.group)]
    rows.sort(key=lambda row: row[1].status != "fail")
    pages = max(-(-len(rows) // _ROWS), 1)
    page = min(max(page, 0), pages - 1)
    groups = (
        {ALL: result.total}
        | result.groups
        | ({"pass": result.matched} if result.failed and result.matched else {})
    )
    payload = {
        "heading": [result.summary, *result.notes] if heading else None,
        "groups": list(groups.items()) if len(groups) > 1 else [],
        "group": group,
        "search": group,
        "page": page,
        "pages": pages,
        "first": page * _ROWS,
        "severalLists": len({case.key for case in result.cases}) > 1,
        "rows": [_row(index, case) for index, case in rows[page * _ROWS :][:_ROWS]],
    }
    return View("verify/view", payload, "Golden file")


def _row(index: int, case: CaseResult) -> dict[str, object]:
    decoded = case.status == "decoded"
    return {
        "index": index,
        "number": case.number,
        "key": case.key,
        "status": case.status,
        "text": _shortened(case.message if decoded else _input(case)),
        "cause": case.group if case.status == "fail" else None,
        "message": None if decoded else case.message,
        "opens": case.text is not None,
    }


def _input(case: CaseResult) -> str:
    texts = (text for text in (case.text, case.pair) if text is not None)
    return " ‖ ".join(text if isinstance(text, str) else " | ".join(text[:_CHARS]) for text in texts)


def _shortened(text: str) -> str:
    return text if len(text) <= _CHARS else text[: _CHARS - 1] + "…"


def verification_lines(result: Verification, *, every_case: bool) -> Iterator[str]:
    """The same as plain text, with a few cases of each group."""
    yield result.summary
    yield from result.notes
    groups = [*result.groups, "decoded", *(["pass"] if every_case else [])]
    for group in groups:
        cases = [case for case in result.cases if case.group == group]
        if cases:
            yield from ("", f"{group}: {len(cases):,}")
        for case in cases if every_case else cases[:_PRINTED]:
            shown = quote(case.message if group == "decoded" else _input(case), width=90)
            yield f"  case {case.number} ({case.key}): {shown}"
            if case.status == "fail":
                yield f"    {case.message}"
        if not every_case and len(cases) > _PRINTED:
            yield f"  … and {len(cases) - _PRINTED:,} more (--all shows them)"
