"""Generates test texts on which two tokenizers may differ. The most likely texts come first."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice, product

from tokviz.analysis.diff.config import ConfigDifference
from tokviz.analysis.example_texts import EXAMPLES
from tokviz.analysis.reachability.search import reach
from tokviz.engine.models import BPE, WordPiece
from tokviz.engine.stages.pattern_field import PatternField
from tokviz.engine.tokenizer import Tokenizer

_GUIDING_TOKENS = 40
_NEIGHBOURS = ("", " ", "q", "a", "\n", "  ", "!", "1")
_PLAIN = (
    "a",
    "A",
    "the",
    " the",
    "the ",
    " ",
    "\n",
    "\t",
    "a  b",
    "é",
    "É",
    "e\u0301",
    "中文",
    "ꙮꙮ",
    "1234",
    "a.b",
)
_CONTROLS = (
    "a\x00b",
    "a\x01b",
    "a\x7fb",
    "a\u200bb",
    "a\ufffdb",
    "a\xa0b",
    "a\u3000b",
    "a\r\nb",
    "...",
    "ﬁ",
    "²",
    "１",
)
#: The planes that have characters. Ideographs all behave the same, so most of them are skipped.
_CODE_POINTS = (
    range(0xD800),
    range(0xF900, 0x20000),
    range(0x2A600, 0x2D000, 16),
    range(0x2F800, 0x2FA20),
    range(0xE0000, 0xE0200),
)


def batches(a: Tokenizer, b: Tokenizer, differences: Sequence[ConfigDifference]) -> Iterator[list[str]]:
    """Yield lists of texts to try: common texts, texts built from the differences, then broad sweeps."""
    stages = {difference.stage for difference in differences}
    yield [*_PLAIN, *_CONTROLS, *EXAMPLES.values()]
    guides = [token for difference in differences for token in difference.tokens[:_GUIDING_TOKENS]]
    for tok in (a, b):
        yield [text for token in guides for text in _texts_around_token(tok, token)]
        yield list(_texts_from_patterns(tok))
        yield list(_overlapping_added(tok, guides))
        yield list(_competing_merges(tok, guides))
        if isinstance(tok.model, WordPiece) and (longest := tok.model.max_input_chars_per_word or 0) < 20_000:
            yield [text * (longest + 1) for text in _letters(tok)]
    if differences or a.dialect != b.dialect:
        for tok in (a, b) if "model" in stages else (a,):
            yield from _vocabulary(tok)
    if a.dialect != b.dialect or stages & {"normalizer", "pre_tokenizer"}:
        chars = [chr(point) for points in _CODE_POINTS for point in points]
        for start in range(0, len(chars), 8192):
            yield [
                " ".join(f"a{char}a" for char in chars[i : i + 512]) for i in range(start, start + 8192, 512)
            ]


def text_of(tok: Tokenizer, token: str) -> str:
    return tok.spelling.read(token).data.decode(errors="ignore")


def _texts_around_token(tok: Tokenizer, token: str) -> Iterator[str]:
    """Yield a token's text with various neighbours, and in various cases and Unicode forms."""
    id = tok.token_to_id(token)
    if id is None:
        return
    text = text_of(tok, token)
    yield reach(tok, id).text or text
    yield from (before + text + after for before, after in product(_NEIGHBOURS, repeat=2))
    yield from (text.strip(), text * 2, f"{text} {text}", text.upper(), text.lower(), text.swapcase())
    yield from (
        unicodedata.normalize("NFD", text),
        f"{text[:1]}\u0301{text[1:]}",
        f"{text[:1]}\x01{text[1:]}",
    )
    yield "".join(chr(ord(char) + 0xFEE0) if "!" <= char <= "~" else char for char in text)  # full width


def _texts_from_patterns(tok: Tokenizer) -> Iterator[str]:
    """Yield the literal parts of each pattern, alone and repeated."""
    for component in tok.parts.components:
        if isinstance(component, PatternField):
            source = component.literal or re.sub(r"\\(\W)", r"\1", component.expression or "")
            parts = dict.fromkeys([source, *re.split(r"[][(){}|?*+^$]", source), *source])
            for part, count in product(islice(filter(None, parts), 100), (1, 2, 3, 4, 11, 33)):
                yield from (part * count, f"a{part * count}a")


def _overlapping_added(tok: Tokenizer, guides: Sequence[str]) -> Iterator[str]:
    """Yield texts in which two added tokens touch or overlap, so that the order of matching matters."""
    for token, other in product([t for t in guides if t in tok.added.ids][:8], islice(tok.added.ids, 100)):
        yield from (token + other, other + token, f"{token} {other}", f"{other} {token}")
        for x, y in ((token, other), (other, token)):
            yield from (x + y[size:] for size in range(1, min(len(x), len(y), 8) + 1) if x.endswith(y[:size]))


def _competing_merges(tok: Tokenizer, guides: Sequence[str]) -> Iterator[str]:
    """Yield texts in which two merges compete for a symbol. Only then does a merge's rank matter."""
    if not isinstance(tok.model, BPE) or not guides:
        return
    table, wanted = tok.model.table, set(map(tok.token_to_id, guides[:_GUIDING_TOKENS]))
    merges = list(zip(table.lefts, table.rights, strict=True))
    for left, right in islice((m for m, id in zip(merges, table.results, strict=True) if id in wanted), 12):
        rivals = [(x, left, right) for x, y in merges if y == left] + [
            (left, right, y) for x, y in merges if x == right
        ]
        for tokens in rivals[:2000]:
            text = b"".join(tok.spelling.read(token).data for token in tokens).decode(errors="ignore")
            yield from (text, f"q{text}")


def _letters(tok: Tokenizer) -> list[str]:
    return list(islice((t for t in tok.model.vocabulary.ids if len(t) == 1 and t.isalpha()), 5))


def _vocabulary(tok: Tokenizer) -> Iterator[list[str]]:
    """Yield batches that contain the text of every token."""
    tokens = [*tok.added.ids, *tok.model.vocabulary.ids]
    for start in range(0, len(tokens), 4000):
        texts = [text_of(tok, token) for token in tokens[start : start + 4000]]
        # Joined, because one long text is much quicker than many short ones.
        yield ["".join(f" {text.removeprefix(' ')}" for text in texts), "\n".join(texts), "".join(texts[::4])]
