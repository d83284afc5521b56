"""The `sentencepiece` runtime. Importing this package registers its private components."""

from tokviz.engine.config.dialect import Dialect
from tokviz.engine.dialects.sentencepiece import bpe, decoders, explain, lookup, normalizers, unigram  # noqa: F401

#: No step uses the Unicode tables, because the model's file contains its own character map.
DIALECT = Dialect(
    "sentencepiece",
    "0.2",
    "tokenizers-0.23",
    reports_offsets=True,
    matches_special_tokens=False,
    marks_added_tokens_for_decoders=True,
)
