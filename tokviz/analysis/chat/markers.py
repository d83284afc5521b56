"""Markers: the strings such as `<|im_start|>` and `[INST]` that give a chat its structure."""

import re

from rapidfuzz.distance import Prefix

_FULLWIDTH_BAR = "\N{FULLWIDTH VERTICAL LINE}"
_BARS = f"|{_FULLWIDTH_BAR}"
MARKER = re.compile(
    rf"<[{_BARS}][^<>\n]{{1,60}}>|<</?[A-Z]+>>|</?[^\W\d][\w:.\-▁]{{0,60}}[{_BARS}]?>|\[/?[A-Za-z][A-Z_]{{2,40}}\]"
)
_LONGEST = 70


def has_bars(marker: str) -> bool:
    """Return whether a marker is written like `<|user|>`, a form that is meant for a special token."""
    return any(bar in marker for bar in _BARS)


def shared_length(first: str, second: str) -> int:
    """Return the length of the texts' common prefix, shortened so that it does not end inside a marker.

    `a<|end|>` and `a<|user|>` give 1, not 3.
    """
    length = Prefix.similarity(first, second)
    for text in (first, second):
        for marker in MARKER.finditer(text, max(0, length - _LONGEST), length + _LONGEST):
            if marker.start() < length < marker.end():
                return marker.start()
    return length
