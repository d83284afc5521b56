"""Marks for characters that cannot be seen, in plain text: table cells, chart labels, messages."""

import json

import regex

from tokviz.views.core.bundle import VIEWS

_MARKS: dict[str, list[str]] = json.loads((VIEWS / "core/marks.json").read_text(encoding="utf-8"))
_INVISIBLE = regex.compile(r"[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}]")


def visible(text: str) -> str:
    r"""`" a\n"` gives `␣a↵`; a no-break space gives `⟨NBSP⟩`, and a rarer character `⟨U+0001⟩`."""
    return _INVISIBLE.sub(lambda match: _mark(match[0]), text)


def visible_bytes(data: bytes) -> str:
    r"""Like `visible`, with the bytes of a split character in hex: `b" \xe6\x9d"` gives `␣⟨E6⟩⟨9D⟩`."""
    text = data.decode("utf-8", "surrogateescape")
    return visible(regex.sub(r"[\udc80-\udcff]", lambda match: f"⟨{ord(match[0]) - 0xDC00:02X}⟩", text))


def _mark(char: str) -> str:
    label = _MARKS[char][0] if char in _MARKS else f"U+{ord(char):04X}"
    return label if len(label) == 1 else f"⟨{label}⟩"
