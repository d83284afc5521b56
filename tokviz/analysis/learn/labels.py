"""Reads a text in which each word is followed by its label, as the lesson on word labels takes it."""

import re
from collections.abc import Iterator

_SCHEME_LABEL = re.compile(r"O|[BIESLU][-_]\w[\w-]*")
#: Entity types, then the part-of-speech tags of Universal Dependencies and the Penn Treebank.
_KNOWN_TAG = re.compile(
    r"PER|PERSON|LOC|LOCATION|ORG|MISC|GPE|DATE"
    r"|ADJ|ADP|ADV|AUX|[CS]CONJ|DET|INTJ|NOUN|NUM|PART|PRON|PROPN|PUNCT|SYM|VERB"
    r"|NNP?S?|VB[DGNPZ]?|JJ[RS]?|RB[RS]?|PRP\$?|WP\$?|WDT|WRB|DT|IN|CC|CD|MD|TO"
)
_TAG = re.compile(r"(?<=.)/([A-Z][\w$]*(?:-\w+)*)(?![\w/-])")
_OPENING = '(["“‘«¿¡'


def read_labelled(text: str) -> tuple[list[str], list[str]]:
    """Return the words and labels of a text: "Ada/B-PER wrote" -> ["Ada", "wrote"], ["B-PER", "O"].

    Punctuation after a label is a word of its own. A slash starts a label only if a known label follows,
    or if every word has a label, so "TCP/IP" is one word.
    """
    items = text.split()
    all_tagged = len(items) > 1 and all(_TAG.search(item) for item in items if any(map(str.isalnum, item)))
    pairs = [pair for item in items for pair in _labelled_words(item, any_tag=all_tagged)]
    return [word for word, _ in pairs], [label for _, label in pairs]


def _labelled_words(item: str, *, any_tag: bool) -> Iterator[tuple[str, str]]:
    """Yield the words and labels of a text without spaces, such as "(Paris/B-LOC),"."""
    start = 0
    for tag in _TAG.finditer(item):
        word = item[start : tag.start()]
        is_known = _SCHEME_LABEL.fullmatch(tag[1]) or _KNOWN_TAG.fullmatch(tag[1])
        if word and (any_tag or (is_known and word + tag[0] != "I/O")):
            bare = word.lstrip(_OPENING + ",;" * (start > 0)) or word
            if bare != word:
                yield word.removesuffix(bare), "O"
            yield bare, tag[1]
            start = tag.end()
    if item[start:]:
        yield item[start:], "O"
