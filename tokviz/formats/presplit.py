"""Read pre-split input as users type it."""

import json
import re

_LISTED_LABEL = re.compile(r"\"([^\"]*)\"|'([^']*)'|([^\s,]+)")


def split_words(text: str) -> list[str]:
    """Return the words of a text. `New York` gives two words, and the JSON list `["New York"]` gives one."""
    try:
        words = json.loads(text)
        if isinstance(words, list) and all(isinstance(word, str) for word in words):
            "".join(words).encode()  # half a surrogate pair is valid JSON, but is not text
            return words
    except (ValueError, RecursionError):
        pass
    return text.split()


def split_labels(text: str) -> list[str] | list[int]:
    """Return the labels in `B-PER O`, `B-PER,O` or `['B-PER', 'O']`. Whole numbers become ints."""
    labels = text.split()
    if text.lstrip().startswith("[") and text.rstrip().endswith("]"):
        labels = ["".join(parts) for parts in _LISTED_LABEL.findall(text.strip()[1:-1])]
    elif "," not in labels:  # a comma on its own is a label, as in the Penn Treebank
        labels = text.replace(",", " ").split()
    return list(map(int, labels)) if all(re.fullmatch("-?[0-9]{1,18}", each) for each in labels) else labels
