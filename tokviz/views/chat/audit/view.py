"""The view of an audit's findings and rejected rows."""

import itertools

from tokviz.analysis.chat.audit.result import Audit, RowGroup
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record


def groups_of(audit: Audit) -> tuple[RowGroup, ...]:
    return (*audit.rejected, *audit.findings)


def audit_view(audit: Audit, rendered_rows: int) -> View:
    """Return the view. In the app, a click emits "open" with an index into all the groups' examples."""
    return View("chat/audit/view", audit_record(audit, rendered_rows), "Rows by finding")


def audit_record(audit: Audit, rendered_rows: int) -> Record:
    groups, numbers = groups_of(audit), itertools.count()
    has_several_files = len({example.corpus for group in groups for example in group.examples}) > 1
    records = [
        {
            "code": group.code,
            "severity": group.severity,
            "message": group.message,
            "rows": group.rows,
            "examples": [
                {"index": next(numbers), "place": f"{each.corpus}:" * has_several_files + str(each.line)}
                for each in group.examples
            ],
        }
        for group in groups
    ]
    return {"rows": rendered_rows + audit.rejected_rows, "groups": records}
