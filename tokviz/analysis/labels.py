"""Copies the label of each pre-split word to its tokens, as training for token classification needs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import index

from tokviz.display import Displayable
from tokviz.engine.encoding import Encoding
from tokviz.engine.pipeline import split_into_words
from tokviz.engine.stages.pre_tokenizers import ByteLevel
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError, counted, quote
from tokviz.formats.sources.resolve import Source
from tokviz.runtimes.load import as_tokenizer

Label = str | int

#: The label that PyTorch's cross-entropy loss skips.
IGNORED = -100
#: For each prefix of BIO, BIOES and BILOU, the prefixes of a word's first and last token.
_ENDS = {"B": "BI", "S": "BE", "U": "BL", "E": "IE", "L": "IL"}
_CHECKED_WORDS = 200


@dataclass(frozen=True)
class WordLabels(Displayable):
    """Pre-split words with their labels, and the label of each token."""

    encoding: Encoding = field(repr=False)
    words: list[str]
    word_labels: list[Label]
    #: One label for each token. Tokens that the loss should skip have -100.
    labels: list[Label]
    warnings: tuple[str, ...]


def label_words(
    tok: Tokenizer | Source,
    words: Sequence[str],
    labels: Iterable[Label],
    *,
    every_subword: bool = False,
    add_special_tokens: bool = True,
) -> WordLabels:
    """Encode pre-split words, and give each word's label to its first token, or to all its tokens."""
    if isinstance(words, str) or isinstance(labels, str):
        raise TokvizError(
            'Give the words and the labels as two lists, as in ["Ada", "wrote"], ["B-PER", "O"].'
        )
    encoding = as_tokenizer(tok).encode(list(words), add_special_tokens=add_special_tokens)
    return spread_labels(encoding, list(words), labels, every_subword=every_subword)


def spread_labels(
    encoding: Encoding, words: list[str], labels: Iterable[Label], *, every_subword: bool
) -> WordLabels:
    """Return the words' labels for each token of an encoding whose first text is `words`.

    The tokens of a pair's second text get -100.
    """
    given = list(map(_checked, labels))
    if len(given) != len(words):
        counts = f"{counted(len(words), 'word')} and {counted(len(given), 'label')}"
        raise TokvizError(f"There are {counts}. Give one label for each word.")
    aligned = align(first_word_ids(encoding), given, every_subword=every_subword)
    return WordLabels(encoding, words, given, aligned, tuple(pre_split_warnings(encoding, words)))


def _checked(label: Label) -> Label:
    try:
        return label if isinstance(label, str) else index(label)
    except TypeError:
        raise TokvizError(f"{quote(label)} is not a label. Give strings or whole numbers.") from None


def first_word_ids(encoding: Encoding) -> list[int | None]:
    """Return the word ids of the first text's tokens, and None for every other token."""
    pairs = zip(encoding.word_ids, encoding.sequence_ids, strict=True)
    return [word if sequence == 0 else None for word, sequence in pairs]


def align(word_ids: Iterable[int | None], labels: Sequence[Label], *, every_subword: bool) -> list[Label]:
    """Return a label for each token. The first subword of a word gets the word's label.

    Later subwords get `IGNORED` or, with `every_subword`, the word's label with B- changed to I-.
    """
    aligned: list[Label] = []
    for word, tokens in groupby(word_ids):
        count, label = len(list(tokens)), IGNORED if word is None else labels[word]
        aligned += _repeated(label, count) if every_subword else [label, *[IGNORED] * (count - 1)]
    return aligned


def _repeated(label: Label, count: int) -> list[Label]:
    """Return the labels of one word's tokens: "S-PER" for three tokens gives B-PER, I-PER and E-PER."""
    if count == 1 or not isinstance(label, str) or not re.match("[BSUEL][-_]", label):
        return [label] * count
    return [prefix + label[1:] for prefix in ("I" * (count - 2)).join(_ENDS[label[0]])]


def pre_split_warnings(encoding: Encoding, words: list[str]) -> Iterator[str]:
    """Yield a warning if a word gets no token, and if a byte-level model gets words without their spaces."""
    yield from lost_words(encoding, words)
    yield from _missing_spaces(encoding.tokenizer, words[:_CHECKED_WORDS])


def lost_words(encoding: Encoding, words: list[str]) -> Iterator[str]:
    """Yield a warning for the words that give no token, and one for the words that truncation removes."""
    if not (lost := set(range(len(words))).difference(first_word_ids(encoding))):
        return
    whole = encoding.tokenizer.without_length_limits().encode(words, add_special_tokens=False)
    truncated = lost.intersection(whole.word_ids)
    for numbers, fate in ((lost - truncated, "gives no token"), (truncated, "is removed by truncation")):
        if numbers:
            more = f" So are those of {counted(len(numbers) - 1, 'more word')}." * (len(numbers) > 1)
            yield f"Word {min(numbers)}, {quote(words[min(numbers)])}, {fate}, so its label is lost.{more}"


def _missing_spaces(tok: Tokenizer, words: list[str]) -> Iterator[str]:
    later = [word for word in words[1:] if word[:1].isalpha() and word not in tok.added.ids]
    if not tok.byte_level or not later or any(word[:1].isspace() for word in words):
        return
    plain = tok.without_length_limits()
    alone, spaced = (plain.encode([word], add_special_tokens=False) for word in (later[0], " " + later[0]))
    first = split_into_words(tok.parts, later[:1]).texts[:1].tolist()
    if alone.ids == spaced.ids or any(text.startswith(("Ġ", " ")) for text in first):
        return
    steps = tok.parts.pre_tokenizers
    has_option = len(steps) == 1 and isinstance(steps[0], ByteLevel)
    advice = "Set add_prefix_space to true" if has_option else "Put a space before each word but the first"
    yield (
        f"This byte-level tokenizer gets the words without their spaces: {quote(later[0])} becomes "
        f"{quote(alone.tokens)}, but in a sentence it is {quote(spaced.tokens)}. {advice}."
    )
