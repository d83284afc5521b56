"""Formats an explanation as terminal text and as JSON."""

from tokviz.engine.explain import (
    Explanation,
)
from tokviz.views.elements.token_chip import Record
from tokviz.views.explain.model.base import presenter
from tokviz.views.explain.terminal import first_lines, joined


def explanation_lines(explanation: Explanation, *, whole: bool = False) -> list[str]:
    """Return a heading followed by its lines. Pass each through `literal` before printing it."""
    heading = f"{joined([explanation.word])} → {joined(explanation.tokens) or 'no tokens'}"
    decisions = first_lines(iter(presenter(explanation).lines()), whole)
    return [heading, explanation.summary, *explanation.notes, *decisions]


def explanation_fields(explanation: Explanation) -> Record:
    shown = presenter(explanation)
    fields = {name: getattr(explanation, name) for name in ("word", "tokens", "ids", "summary", "notes")}
    return {"model": shown.model, **fields, **shown.fields()}
