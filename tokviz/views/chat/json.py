"""Writes a rendered conversation, and the results of checking it, as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from tokviz.analysis.chat.differences import ChatComparison
from tokviz.analysis.chat.labels import LabelComparison
from tokviz.analysis.chat.response_marker import MarkerCheck
from tokviz.analysis.chat.result import Chat, ChatFinding
from tokviz.analysis.chat.variables import VariableEffects
from tokviz.analysis.check.findings import Findings
from tokviz.views.check.json import finding_fields

_SPAN_FIELDS = ("start", "end", "kind", "line", "path", "turn", "role", "injected", "generation_prompt")
_LOSS_FIELDS = ("kind", "path", "start", "end", "text")


def chat_fields(chat: Chat) -> dict[str, Any]:
    return {
        "text": chat.text,
        "ids": chat.ids,
        "tokens": chat.tokens,
        "offsets": chat.encoding.offsets,
        "assistant_mask": chat.assistant_mask,
        "mask_inferred": chat.mask_inferred,
        "labels": chat.labels,
        "findings": _findings(chat.findings),
        "runtime": chat.tokenizer.runtime,
        "template": chat.template.name,
        "spans": [_picked(span, _SPAN_FIELDS) for span in chat.spans],
        "origins_exact": chat.origins_exact,
        "losses": [_picked(loss, _LOSS_FIELDS) for loss in chat.losses],
    }


def check_fields(
    effects: Sequence[VariableEffects],
    labels: LabelComparison | None,
    marker: MarkerCheck | None,
    comparison: ChatComparison | None,
) -> dict[str, Any]:
    """Return the JSON fields for the template's variables, and for each optional check that was run."""
    result: dict[str, Any] = {"variables": list(map(asdict, effects))}
    if labels:
        result["your_labels"] = {"same": labels.same, "findings": _findings(labels.findings)}
    if marker:
        result["response_marker"] = asdict(marker)
    if comparison:
        result["comparison"] = {
            **_picked(comparison, ("same", "same_text", "same_ids")),
            "other": chat_fields(comparison.second),
            "text_blocks": list(map(asdict, comparison.text_blocks)),
            "token_blocks": list(map(asdict, comparison.token_blocks)),
        }
    return result


def _findings(findings: Findings) -> list[dict[str, Any]]:
    places = ("tokens", "lines", "messages")
    return [finding_fields(f) | _picked(f, places) for f in findings if isinstance(f, ChatFinding)]


def _picked(record: object, names: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(record, name) for name in names}
