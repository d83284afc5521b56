"""Remove the parts of printed output that have numbers or brackets but are not ids."""

import re

STRING = "~"  # replaces a quoted string, whose digits and brackets mean nothing

_SURROUNDINGS = re.compile(
    r"\x1b\[[0-9;]*m|[\ufeff\u200b]"  # terminal colours and invisible characters
    r"|^[ \t]*(?:```|>>> |\$ |In ?\[\d+\]:|(?:julia|scala|iex\(\d+\))> |> [A-Za-z]).*$"  # fences and prompts
    r"|^Out ?\[\d+\]:",
    re.MULTILINE,
)
_QUOTED = re.compile(r"""(?<!\\)"(?:[^"\\\n]|\\.)*+"|(?<![\w\\])[bu]?'(?:[^'\\\n]|\\.)*+'""")
_KEY_END = re.compile(r"\s{0,8}(?::|=>)")

#: Each pattern and its replacement, in the order in which they are applied.
_SYNTAX = [
    (re.compile(pattern, re.MULTILINE), replacement)
    for pattern, replacement in [
        (r"<tf\.Tensor:[^\[]{0,200}?numpy=", ""),
        (r"torch\.Size\([^()]*\)|\bTensor\[[^\n]{0,80}\]", ""),  # PyTorch's and candle's shapes
        (r", buffer: ArrayBuffer[^\]]{0,300}", ""),  # the end of a typed array in Chrome
        (r"\bsize=\d+ (?=\{)", ""),  # lldb: size=4 {
        (r"^[ \t]*[-▿]? ?\d+[ -](?:tokens?|ids|items?|elements?)\b", "tokens"),  # a count: 4 tokens
        (r"(?<=\w)\(\)|\[\](?=\w)|(?<=\w)\[\]|(?<=\w)\[\d*\](?= ?\{)", " "),  # ids(), int[4] {
        (r"\(\d+\)(?= ?[\[{:])", " "),  # a length before a list: BigInt64Array(4) [
        (r"\[(\d+)\] ?(?:=>|=|:)", r" \1:"),  # PHP and debuggers: [0] => 101
        (r"^[ \t]*(?:\[\d+\]|-)[ \t]+(?=\d)", ""),  # R: [1] 101 7592, and YAML: - 101
        (r"(?<![\w.])[A-Za-z_][\w.]{0,40}\((-?\d+)(?:, \w+=[^()]*)?\)", r"\1"),  # np.int64(101), Token(101)
    ]
]


def without_surroundings(text: str) -> str:
    """Return the text without code fences, prompts, colours, and quotes around the whole of it."""
    text = _SURROUNDINGS.sub("", text.replace("\r\n", "\n").replace("\r", "\n")).strip().strip("`")
    if len(text) > 1 and text[0] == text[-1] in "'\"" and text[0] not in text[1:-1].replace('\\"', ""):
        return text[1:-1].replace('\\"', '"')
    return text


def simplified(text: str) -> str:
    """Return the text with only labels, numbers and brackets left.

    `{'ids': [np.int64(1), "2"], 'text': 'a [3]'}` gives `{ids: [1, 2], text: ~}`.
    """
    text = _QUOTED.sub(_unquoted, text)
    for pattern, replacement in _SYNTAX:
        text = pattern.sub(replacement, text)
    return text


def _unquoted(string: re.Match[str]) -> str:
    """Return the content of a key, a quoted number or a quoted list, and `STRING` for any other string."""
    content = string[0].lstrip("bu")[1:-1]
    is_key = re.fullmatch(r"[\w .-]+", content) and _KEY_END.match(string.string, string.end())
    return content if is_key or re.fullmatch(r"\d+|\[[\d, ]+\]", content) else STRING
