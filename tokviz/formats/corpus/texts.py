"""Turn texts that are given in Python, such as a pandas Series, into a corpus."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from tokviz.errors import TokvizError, quote
from tokviz.formats.corpus.file import Corpus

_MISSING = ("None", "nan", "<NA>")  # how Python, NumPy, pandas and Arrow print a missing value


def corpus_of_texts(texts: Iterable[object], spare: Path, *, skip_bad_rows: bool = False) -> Corpus:
    """Write the texts to the temporary file `spare`, and return that file as a corpus.

    A file is needed because a corpus is read once for each tokenizer.
    """
    if not isinstance(texts, Iterable) or isinstance(texts, bytes | Mapping) or hasattr(texts, "columns"):
        raise TokvizError(
            f"A {type(texts).__name__} is not a series of texts. "
            'Give a list of strings, or one column, as in table["text"].'
        )
    with spare.open("w", encoding="ascii") as file:
        for number, item in enumerate([texts] if isinstance(texts, str) else texts, 1):
            text = item.as_py() if hasattr(item, "as_py") else item  # an Arrow scalar
            if not isinstance(text, str) and str(text) not in _MISSING:
                raise TokvizError(f"Item {number:,} of the texts is {quote(text)}, not a string. Remove it.")
            print(json.dumps(text) if isinstance(text, str) else "", file=file)
    return Corpus("texts", spare, format="jsonl", skip_bad_rows=skip_bad_rows)
