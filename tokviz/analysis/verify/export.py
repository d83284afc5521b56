"""Writes a golden file of difficult texts, for people who port a tokenizer to another language."""

import hashlib
import json
from collections.abc import Iterator
from itertools import islice

from tokviz.analysis.example_texts import EXAMPLES
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.golden.cases import FORMAT, VERSION
from tokviz.formats.sources.resolve import Source
from tokviz.runtimes.load import as_tokenizer

_EDGE_CASES = (
    *("", " ", "   ", "\n", "\n\n\n", "\t", "a", " leading", "trailing ", "two  spaces", "final newline\n"),
    *("a\\nb", "\x00\x01\x7f", "\ufffd", "\U00013000\U00013001", "a" * 120, "1234567890", "«Ça va?» — oui…"),
    *("▁marker Ġ ##ing <0x41>", "ΟΔΟΣ", "e\u0323\u0301 e\u0301\u0323", "a\u2028b\x85c\u3000d"),
)
_ALL_FIELDS = ("ids", "tokens", "offsets", "word_ids", "type_ids", "attention_mask", "special_tokens_mask")


def golden_file(tok: Tokenizer | Source) -> str:
    """Return a golden file for the tokenizer, as JSON that `verify` reads.

    Each case is on its own line. Texts that the tokenizer cannot encode are left out.
    """
    tok = as_tokenizer(tok)
    header = {"format": FORMAT, "version": VERSION, "tokenizer": tok.name}
    header |= {"tokenizer_sha256": config_digest(tok), "offset_unit": "code points"}
    cases = ",\n".join(json.dumps(case) for case in _cases(tok))
    if not cases:
        tok.decode(tok.encode("a").ids)  # raises the error that made every case fail
    return f'{json.dumps(header)[:-1]}, "cases": [\n{cases}\n]}}\n'


def config_digest(tok: Tokenizer) -> str:
    """Return a hash of the tokenizer's settings and vocabulary. The file's layout does not affect it."""
    return hashlib.sha256(json.dumps(tok.config, sort_keys=True).encode()).hexdigest()


def _cases(tok: Tokenizer) -> Iterator[dict[str, object]]:
    texts = [*EXAMPLES.values(), *_EDGE_CASES]
    for token in islice(tok.added.ids, 8):
        texts += [token, f"a {token} b", f"a{token}b{token}{token}"]
    if tok.truncation and tok.truncation.max_length <= 4096:
        texts.append("word " * (tok.truncation.max_length + 5))
    # A file has only the fields that the reference implementation returns.
    fields = _ALL_FIELDS if tok.dialect.reports_offsets else ("ids", "type_ids")
    inputs = [(text, None, True) for text in texts] + [(text, None, False) for text in texts[:2]]
    for text, pair, special in [*inputs, ("Is it a pair?", "Yes, it is.", True)]:
        try:
            encoding = tok.encode(text, pair, add_special_tokens=special)
            decoded = tok.decode(encoding.ids, skip_special_tokens=False)
        except TokvizError:
            continue
        given = {"text": text, **({} if pair is None else {"text_pair": pair}), "add_special_tokens": special}
        yield given | {name: getattr(encoding, name) for name in fields} | {"decoded": decoded}
