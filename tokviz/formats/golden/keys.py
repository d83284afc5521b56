"""The keys that golden files use, and the check that no string in a file is silently ignored."""

import functools
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from tokviz.errors import TokvizError, quote

#: The keys of id lists, and whether each key means that special tokens were added. None is unknown.
IDS: dict[str, bool | None] = {
    **dict.fromkeys(("ids", "input_ids", "token_ids", "expected_ids", "expected_token_ids")),
    **dict.fromkeys(("ids_with_special", "encode_with_special"), True),
    **dict.fromkeys(("ids_no_special", "ids_without_special", "encode_no_special"), False),
}
#: Keys that contain ids in some files, and something else in others.
MAYBE_IDS = ("tokens", "expected_tokens", "encoded", "expected", "output")
#: The other fields that can be compared, by the names that files give them.
FIELDS = {
    **dict.fromkeys(("tokens", "bpe_tokens", "expected_tokens", "pieces"), "tokens"),
    **dict.fromkeys(("offsets", "offset_mapping"), "offsets"),
    **dict.fromkeys(("type_ids", "token_type_ids"), "type_ids"),
    **dict.fromkeys(("decoded", "decoded_text"), "decoded"),
    **{name: name for name in ("word_ids", "attention_mask", "special_tokens_mask")},
}
#: If a case has several of these keys, the first one has its text.
TEXTS = (
    *("text", "input", "texts", "inputs", "input_text", "prompt", "prompts", "sentence", "sentences"),
    *("content", "string", "str", "text_a", "text1", "sentence1"),
)
PAIRS = ("text_pair", "pair", "text_pairs", "pairs", "pair_text", "text_b", "text2", "sentence2")

#: Keys that describe a file or its tokenizer, and never contain a text.
_FILE_METADATA = re.compile(
    r"format|\w*version|offset_unit|\w*(model|tokenizer|library|encoding|revision)(_name|_id|_class|_type)?"
    r"|tokenizer_sha256"
    r"|(pad|unk|bos|eos|cls|sep|mask)_token|generated\w*|generator|created\w*|date|license|padding|truncation"
)
#: Keys that describe a case. They are accepted only beside a text, because they could be the text.
_CASE_METADATA = re.compile(
    r"_.*|((test|case)_)?(name|id|title|desc|description|label|category|type|kind|group)|case|test|tags?"
    r"|notes?|comments?|remarks?|reason|why|lang|language|script|source|url"
)


class UnusedStringsError(TokvizError):
    """The error for a golden file with strings under unknown `keys`, which may be texts that go untested."""

    def __init__(self, name: str, keys: Sequence[str]) -> None:
        super().__init__(
            f"{name} has strings under {', '.join(map(quote, keys[:10]))} that would not be checked. "
            'If they are the texts, rename the key to "text", or to "text_pair" for the second text of a '
            "pair. If they are not, choose to ignore the key."
        )
        self.keys = tuple(keys)


@functools.lru_cache(maxsize=256)
def normalized(key: str) -> str:
    """Return a key in snake_case: `inputIds`, `InputIDs` and `Input ids` all give `input_ids`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", key.strip()).lower()


def unused_in_case(case: dict[str, Any], texts: Collection[object]) -> Iterator[str]:
    """Yield the keys of a case that contain strings which are neither its `texts` nor known metadata."""
    for key, value in case.items():
        is_text = (tuple(value) if isinstance(value, list) else value) in texts
        if not is_text and not _CASE_METADATA.fullmatch(key):
            yield from keys_with_strings({key: value})


def keys_with_strings(value: Any, key: str = "") -> Iterator[str]:
    """Yield the key of each string in a JSON value, except in compared fields and in the file's metadata."""
    if isinstance(value, str):
        yield key
    elif isinstance(value, list):
        for item in value:
            if isinstance(item, str | list | dict):
                yield from keys_with_strings(item, key)
    elif isinstance(value, dict):
        for name, item in value.items():
            plain = normalized(name)
            if not (plain in IDS or plain in FIELDS or _FILE_METADATA.fullmatch(plain)):
                yield from keys_with_strings(item, name)
