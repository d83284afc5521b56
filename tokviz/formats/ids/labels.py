"""Finds the `labels` of a training row in pasted text. Unlike ids, labels can be -100."""

import re

from tokviz.errors import TokvizError, quote

_NAMED = re.compile(r"""\blabels['"]?\s*[:=]\s*(?:[\w.]+\()?\s*(\[[^A-Za-z]*\])""")
_BRACKETED = re.compile(r"\[[^A-Za-z]*\]")
_LABEL = re.compile(r"-?[0-9]{1,10}")


def named_labels(text: str) -> list[int] | None:
    """Return the list that the text names `labels`, as a printed batch does, or None if it names none."""
    match = _NAMED.search(text)
    return _one_row(match[1]) if match else None


def read_labels(text: str) -> list[int]:
    """Return the labels in a list, a tensor, a printed batch, or numbers with spaces between."""
    if (named := named_labels(text)) is not None:
        return named
    lists = _BRACKETED.findall(text)
    if len(lists) > 1:
        raise TokvizError("There are several lists, and none is named labels. Give only the labels.")
    return _one_row(lists[0] if lists else text)


def _one_row(text: str) -> list[int]:
    if "..." in text or "…" in text:
        raise TokvizError('The labels were shortened with "...". Print labels.tolist() instead.')
    if re.search(r"\][\s,]*\[", text):
        raise TokvizError("The labels have several rows. Give one row, such as labels[0].")
    items = re.findall(r"[^\s,;\[\]()]+", text.replace("\u2212", "-"))
    for place, item in enumerate(items, 1):
        if not _LABEL.fullmatch(item):
            raise TokvizError(f"Label {place} is {quote(item)}, which is not a whole number. Correct it.")
    if not items:
        raise TokvizError("There are no labels. Give a list such as [-100, -100, 9906].")
    return list(map(int, items))
