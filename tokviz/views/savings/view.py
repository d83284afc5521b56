"""The view of new tokens, with the hits and the net saving of each."""

from dataclasses import asdict

from tokviz.analysis.savings import Savings
from tokviz.views.core.view import View

METHOD = "Net saving: how many more tokens the text would have without this token."


def savings_view(savings: Savings) -> View:
    rows = [
        {key: value for key, value in asdict(row).items() if key != "is_new_id"} | {"isNewId": row.is_new_id}
        for row in savings.rows
    ]
    return View("savings/view", {"summary": savings.summary, "rows": rows, "method": METHOD}, "New tokens")
