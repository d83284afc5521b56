"""Draws results in a notebook. A result's `_repr_html_` imports this module and calls `to_html(self)`."""

import importlib

from tokviz.views.core.view import View

# A notebook is saved with its outputs, so it gets the first few parts of a long text and says so.
NOTEBOOK_PAGES = 3

# The name of a result's class, and the function that makes a View of it. Modules load when they are needed.
_BUILDERS = {
    "Answer": "tokviz.views.explain.one_token:answer_view",
    "Card": "tokviz.views.vocabulary.table:card_view",
    "Comparison": "tokviz.views.compare.view:notebook_view",
    "Diff": "tokviz.views.diff.view:notebook_view",
    "Diagnosis": "tokviz.views.diagnose.view:notebook_view",
    "Encoding": "tokviz.views.encode.tokens:notebook_view",
    "Explanation": "tokviz.views.explain.model.view:notebook_view",
    "Findings": "tokviz.views.check.view:findings_view",
    "Ladder": "tokviz.views.explain.ladder:ladder_view",
    "Listing": "tokviz.views.vocabulary.table:table_view",
    "Repair": "tokviz.views.check.view:repair_view",
    "Stats": "tokviz.views.stats.view:notebook_view",
    "Trace": "tokviz.views.trace.view:notebook_view",
    "Verification": "tokviz.views.verify.view:verification_view",
    "VocabularyComparison": "tokviz.views.vocabulary.overlap:overlap_view",
}


def to_view(result: object) -> View:
    for cls in type(result).__mro__:
        if cls.__name__ in _BUILDERS:
            module, _, function = _BUILDERS[cls.__name__].partition(":")
            view: View = getattr(importlib.import_module(module), function)(result)
            return view
    raise TypeError(f"There is no view of a {type(result).__name__}.")


def to_html(result: object) -> str:
    return to_view(result).to_html()
