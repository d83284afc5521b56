"""Replaces invisible characters with marks in plain text, such as table cells, labels and messages."""

import json

import regex

from tokviz.views.core.bundle import VIEWS

_MARKS: dict[str, list[str]] = json.loads((VIEWS / "core/marks.json").read_text(encoding="utf-8"))
_INVISIBLE = regex.compile(r"[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}]")


def visible(text: str) -> str:
    r"""Return `text` with a mark for each invisible character.

    `" a\n"` gives `␣a↵`. A no-break space gives `⟨NBSP⟩`, and a character without a name gives `⟨U+0001⟩`.
    """
    return _INVISIBLE.sub(lambda match: _mark(match[0]), text)


def visible_bytes(data: bytes) -> str:
    r"""Decode `data` and mark it as `visible` does. The bytes of an incomplete character are shown in hex.

    `b" \xe6\x9d"` gives `␣⟨E6⟩⟨9D⟩`.
    """
    text = data.decode("utf-8", "surrogateescape")
    return visible(regex.sub(r"[\udc80-\udcff]", lambda match: f"⟨{ord(match[0]) - 0xDC00:02X}⟩", text))


def _mark(char: str) -> str:
    label = _MARKS[char][0] if char in _MARKS else f"U+{ord(char):04X}"
    return label if len(label) == 1 else f"⟨{label}⟩"
