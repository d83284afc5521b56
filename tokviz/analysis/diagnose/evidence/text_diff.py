"""Compares the texts that two lists of ids represent."""

import re
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from tokviz.errors import quote

_CONTEXT_CHARS = 20
_LONGEST_SHOWN = 80
_MOST_CHANGES = 6
_COMPARED_WORDS = 3_000
_WORD = re.compile(r"\w+|\W")


@dataclass(frozen=True)
class TextChange:
    """One place at which two texts differ, with the text around it."""

    before: str
    ours: str
    theirs: str
    after: str

    @property
    def sentence(self) -> str:
        place = f"After {quote(self.before)}" if self.before else "At the start"
        ours, theirs = quote(self.ours, width=100), quote(self.theirs, width=100)
        if not (self.ours and self.theirs):
            return f"{place}, the other text {f'lacks {ours}' if self.ours else f'also has {theirs}'}."
        return f"{place}, the other text has {theirs} in place of {ours}."


def text_changes(ours: str, theirs: str) -> tuple[TextChange, ...]:
    """Return the first few places at which two texts differ, word by word."""
    a, b = _WORD.findall(ours), _WORD.findall(theirs)
    same = next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
    start = max(same - _CONTEXT_CHARS, 0)
    a, b = (words[start : start + _COMPARED_WORDS] for words in (a, b))
    spans: list[list[int]] = []
    for step in Levenshtein.opcodes(a, b):
        if step.tag == "equal":
            continue
        if spans and a[spans[-1][1] : step.src_start] in ([], [" "]):
            spans[-1][1::2] = step.src_end, step.dest_end
        else:
            spans.append([step.src_start, step.src_end, step.dest_start, step.dest_end])
    return tuple(
        TextChange(
            "".join(a[:i])[-_CONTEXT_CHARS:], _short(a[i:j]), _short(b[k:m]), "".join(a[j:])[:_CONTEXT_CHARS]
        )
        for i, j, k, m in spans[:_MOST_CHANGES]
    )


def _short(words: list[str]) -> str:
    text = "".join(words)
    return text if len(text) <= _LONGEST_SHOWN else text[: _LONGEST_SHOWN - 1] + "…"
