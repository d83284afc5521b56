"""The view of a golden file's cases, one group and one page at a time."""

from tokviz.analysis.verify import CaseResult, Verification
from tokviz.views.core.view import View

_ROWS = 100
_CHARS = 160
ALL = "all"


def verification_view(result: Verification, *, group: str = ALL, page: int = 0, heading: bool = True) -> View:
    """Return a view of one page of a group's cases, with the failures first.

    The script emits "group", "page", and "open" with the index of a case.
    """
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
        "text": _shortened(case.message if decoded else case_input(case)),
        "cause": case.group if case.status == "fail" else None,
        "message": None if decoded else case.message,
        "opens": case.text is not None,
    }


def case_input(case: CaseResult) -> str:
    """Return the input of a case as one line. `‖` separates a pair, and `|` separates pre-split words."""
    texts = (text for text in (case.text, case.pair) if text is not None)
    return " ‖ ".join(text if isinstance(text, str) else " | ".join(text[:_CHARS]) for text in texts)


def _shortened(text: str) -> str:
    return text if len(text) <= _CHARS else text[: _CHARS - 1] + "…"
