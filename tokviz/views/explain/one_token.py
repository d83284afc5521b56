"""The view of the answer to "why is this not one token?"."""

from tokviz.analysis.explain.one_token import OneTokenAnswer
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import token_record

_GATES = {
    "added_tokens": "Added tokens",
    "normalizer": "Normalizer",
    "pre_tokenizer": "Pre-tokenizer",
    "vocabulary": "Vocabulary",
    "model": "Model",
}
_SHOWN_CHARS, _SHOWN_TOKENS = 60, 24


def answer_view(answer: OneTokenAnswer) -> View:
    checks = sorted(answer.checks, key=lambda check: list(_GATES).index(check.gate))
    payload = {
        "text": answer.text[:_SHOWN_CHARS] + ("…" if len(answer.text) > _SHOWN_CHARS else ""),
        "tokens": [token_record(answer.tokenizer, id_) for id_ in answer.ids[:_SHOWN_TOKENS]],
        "more": max(0, len(answer.ids) - _SHOWN_TOKENS),
        "summary": answer.summary,
        "checks": [
            {"gate": _GATES[check.gate], "blocks": check.blocks, "message": check.message}
            | {"path": check.path if "[" in check.path else ""}
            for check in checks
        ],
    }
    return View("explain/one_token", payload, "Why is this not one token?")
