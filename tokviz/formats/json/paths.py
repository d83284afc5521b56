"""JSON paths, written as `pre_tokenizer.pretokenizers[1].invert` or `model.vocab["a b"]`."""

import json
import re
from typing import Any

from tokviz.errors import TokvizError, quote

Keys = tuple[str | int, ...]

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_KEY = re.compile(rf'(?:^|\.)({_NAME})|\[(\d{{1,18}})\]|\.(\d{{1,18}})|\[("(?:[^"\\]|\\.)*")\]')


def format_path(keys: Keys) -> str:
    """Return the keys as a path: `("added_tokens", 2, "id")` gives `added_tokens[2].id`."""
    parts = (
        f".{key}"
        if isinstance(key, str) and re.fullmatch(_NAME, key)
        else f"[{json.dumps(key, ensure_ascii=not str(key).isprintable())}]"
        for key in keys
    )
    return "".join(parts).removeprefix(".")


def parse_path(path: str) -> Keys:
    """Return the keys of a path. A list index may also follow a dot, as in `added_tokens.2.id`."""
    matches = list(_KEY.finditer(path))
    try:
        if matches and "".join(match[0] for match in matches) == path:
            return tuple(match[1] or json.loads(match[2] or match[3] or match[4]) for match in matches)
    except ValueError:
        pass
    raise TokvizError(f"{quote(path)} is not a JSON path; write one like normalizer.normalizers[0].lowercase")


def value_at(document: Any, keys: Keys) -> Any:
    """Return the value at a path, or None if the document has no such path."""
    for key in keys:
        if isinstance(document, dict):
            document = document.get(key)
        elif isinstance(document, list) and isinstance(key, int) and key < len(document):
            document = document[key]
        else:
            return None
    return document
