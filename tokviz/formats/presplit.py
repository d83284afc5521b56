"""Read pre-split input as users type it."""

import json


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
