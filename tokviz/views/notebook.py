"""Draws results in a notebook. A result's `_repr_html_` imports this module and calls `to_html(self)`."""

import importlib

from tokviz.views.view import View

# A notebook is saved with its outputs, so it gets the first few parts of a long text and says so.
NOTEBOOK_PAGES = 3

# The name of a result's class, and the function that makes a View of it. Modules load when they are needed.
_BUILDERS = {
    "Answer": "tokviz.views.one_token:answer_view",
    "Card": "tokviz.views.vocabulary:card_view",
    "Comparison": "tokviz.views.comparison:notebook_view",
    "Diff": "tokviz.views.diff:notebook_view",
    "Diagnosis": "tokviz.views.diagnosis:notebook_view",
    "Encoding": "tokviz.views.tokens:notebook_view",
    "Explanation": "tokviz.views.explanation:notebook_view",
    "Findings": "tokviz.views.findings:findings_view",
    "Ladder": "tokviz.views.ladder:ladder_view",
    "Listing": "tokviz.views.vocabulary:table_view",
    "Repair": "tokviz.views.findings:repair_view",
    "Stats": "tokviz.views.corpus:notebook_view",
    "Trace": "tokviz.views.trace:notebook_view",
    "Verification": "tokviz.views.verification:verification_view",
    "VocabularyComparison": "tokviz.views.overlap:overlap_view",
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
