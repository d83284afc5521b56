"""A golden file of tricky texts, for people who port a tokenizer."""

import json
from collections.abc import Iterator
from itertools import islice

from tokviz.analysis.example_texts import EXAMPLES
from tokviz.engine.tokenizer import Tokenizer, as_tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.golden.cases import FORMAT, VERSION
from tokviz.formats.sources.resolve import Source

_EDGES = (
    *("", " ", "   ", "\n", "\n\n\n", "\t", "a", " leading", "trailing ", "two  spaces", "final newline\n"),
    *("a\\nb", "\x00\x01\x7f", "\ufffd", "\U00013000\U00013001", "a" * 120, "1234567890", "«Ça va?» — oui…"),
    *("▁marker Ġ ##ing <0x41>", "ΟΔΟΣ", "e\u0323\u0301 e\u0301\u0323", "a\u2028b\x85c\u3000d"),
)
_FIELDS = {
    "1.0": ("ids", "tokens", "offsets", "word_ids", "type_ids", "attention_mask", "special_tokens_mask"),
    "2.0": ("ids", "type_ids"),  # version 1.0 of the library has no more to hold a port to
}


def golden_file(tok: Tokenizer | Source) -> str:
    """JSON that `verify` reads, with a case a line. Texts on which the tokenizer fails are left out."""
    tok = as_tokenizer(tok)
    head = {"format": FORMAT, "version": VERSION, "tokenizer": tok.name, "offset_unit": "code points"}
    cases = ",\n".join(json.dumps(case) for case in _cases(tok))
    if not cases:
        tok.decode(tok.encode("a").ids)  # raises the reason
    return f'{json.dumps(head)[:-1]}, "cases": [\n{cases}\n]}}\n'


def _cases(tok: Tokenizer) -> Iterator[dict[str, object]]:
    texts = [*EXAMPLES.values(), *_EDGES]
    for token in islice(tok.added.ids, 8):
        texts += [token, f"a {token} b", f"a{token}b{token}{token}"]
    if tok.truncation and tok.truncation.max_length <= 4096:
        texts.append("word " * (tok.truncation.max_length + 5))
    inputs = [(text, None, True) for text in texts] + [(text, None, False) for text in texts[:2]]
    for text, pair, special in [*inputs, ("Is it a pair?", "Yes, it is.", True)]:
        try:
            encoding = tok.encode(text, pair, add_special_tokens=special)
            decoded = tok.decode(encoding.ids, skip_special_tokens=False)
        except TokvizError:
            continue
        given = {"text": text, **({} if pair is None else {"text_pair": pair}), "add_special_tokens": special}
        yield given | {name: getattr(encoding, name) for name in _FIELDS[tok.format]} | {"decoded": decoded}
