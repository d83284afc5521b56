"""Token ids as people paste them: a list, a printed tensor, array or dict, or bare numbers."""

import re

from tokviz.errors import TokvizError, quote
from tokviz.formats.json.schema import MAX_ID

_KEY = re.compile(r"""(?<![\w.])["']?(input_ids|token_ids|inputIds|tokenIds|ids)["']?\s*[:=]\s*""")
_LABEL = re.compile(r"[A-Za-z][\w .'\"-]{0,80}(\[\d+\])?\s*[:=]\s*")
_FENCE = re.compile(r"^[ \t]*(```|>>> ).*$", re.MULTILINE)
# What a print puts before its list: tensor(, np.array(, vec!, <tf.Tensor: shape=(1, 3), numpy=array(
_WRAPPER = re.compile(
    r"(?:<tf\.Tensor:[^\[]*?numpy=|new\s+\w+\[\]\s*|(?:\[\]\w+|\w*Array\(\d+\)\s*|\(\d+\)\s*)(?=[\[{])"
    r"|[A-Za-z_][\w.]*[(!]\s*)*"
)
_SCALAR = re.compile(r"\b(?:(?:np|numpy)\.u?int\d+|tensor)\((-?\d+)(?:,[^()]*)?\)")
_AFTER_LIST = re.compile(r"(?:[\s,;)>]|\w+=(?:\([^()]*\)|[^\s,()]++))*+")
_BETWEEN_LISTS = re.compile(r"(?:[\s,]|\w+=[^\s,]++)*+(?:[A-Za-z_][\w.]*)?")
_ITEM = re.compile(r"[^\s,;]+")
_NUMBER = re.compile(r"([0-9]{1,20})(?:\.0*|[nL])?")
_EXAMPLE = "Give whole numbers, such as [101, 7592, 102] or 101 7592 102."


def parse_ids(text: str) -> list[int]:
    """`"tensor([[101, 7592]], device='cuda:0')"` gives `[101, 7592]`. `"[]"` gives no ids."""
    text = _SCALAR.sub(r"\1", _FENCE.sub("", text.removeprefix("\ufeff"))).strip().strip("`")
    if not text:
        raise TokvizError(f"There are no ids. {_EXAMPLE}")
    if len(text) > 1 and text[0] == text[-1] in "'\"" and text[0] not in text[1:-1]:
        text = text[1:-1]
    keys = list(_KEY.finditer(text))
    keys = [key for key in keys if key[1] == keys[0][1]]
    if len(keys) > 1:
        raise TokvizError(
            f"There are {len(keys)} lists under {quote(keys[0][1])}. Give the one for your text."
        )
    label = keys[0] if keys else _LABEL.match(text)
    rows, rest = _rows(text[label.end() :] if label else text)
    if not keys and not _AFTER_LIST.fullmatch(rest):
        raise TokvizError(
            f"The list of ids is followed by {quote(rest.strip(), width=30)}. Give one list only."
        )
    if any("..." in row or "…" in row for row in rows):
        raise TokvizError(
            'This print was shortened with "...", so some ids are missing. Print ids.tolist() instead.'
        )
    if len(rows) > 1:
        raise TokvizError(
            f"This is a batch of {len(rows)} lists of ids. Give the one for your text, as ids[0]."
        )
    return [_id(item, place) for place, item in enumerate(_ITEM.findall(rows[0]), 1)]


def _rows(text: str) -> tuple[list[str], str]:
    """The insides of the innermost brackets of the first list, and the text after that list."""
    wrapper = _WRAPPER.match(text)
    assert wrapper
    body = text[wrapper.end() :]
    if re.match(r"""\{\s*["']?[A-Za-z_]""", body):
        keys = re.findall(r"""(\w+)["']?\s*:""", body[:2000])
        raise TokvizError(
            f'There is no "input_ids" or "ids" among {quote(keys)}. Give the list of ids alone.'
        )
    if not body.startswith(("[", "(", "{")):
        return [body.removesuffix(")") if wrapper[0] else body], ""
    rows: list[str] = []
    depth, position, opened = 0, 0, False
    for bracket in re.finditer(r"[\[\](){}]", body):
        between, position = body[position : bracket.start()], bracket.end()
        opens = bracket[0] in "[({"
        if opened and not opens:
            rows.append(between)
        elif "..." in between:
            rows.append("...")
        elif not _BETWEEN_LISTS.fullmatch(between):
            raise TokvizError(f"{quote(between.strip(', '), width=30)} stands between lists. {_EXAMPLE}")
        depth, opened = depth + (1 if opens else -1), opens
        if depth == 0:
            return rows, body[position:]
    if "..." in body or "…" in body:
        return ["..."], ""
    raise TokvizError("The list of ids has no closing bracket, so its end may be missing. Copy all of it.")


def _id(item: str, place: int) -> int:
    number = _NUMBER.fullmatch(item.strip("'\""))
    if number and int(number[1]) <= MAX_ID:
        return int(number[1])
    if item == "-100":
        raise TokvizError(f"Item {place} is -100, which marks an ignored label. Give input_ids, not labels.")
    step = f"Ids run from 0 to {MAX_ID:,}." if re.fullmatch(r"-?[0-9]+", item) else _EXAMPLE
    raise TokvizError(f"Item {place}, {quote(item, width=30)}, is not a token id. {step}")
