"""The dialects of tiktoken, and of mistral-common, which runs tiktoken inside."""

from dataclasses import replace

from tokviz.engine.config.dialect import Dialect
from tokviz.engine.dialects.tiktoken import components  # noqa: F401 (registers the components)

# tiktoken and tokenizers 1.0 use the same regex library, and the tests show that their tables are equal.
DIALECT = Dialect(
    "tiktoken", "0.14", "tokenizers-1.0", keeps_stated_ids=True, marks_added_tokens_for_decoders=True
)
MISTRAL_DIALECT = replace(DIALECT, runtime="mistral-common", version="1.13", matches_special_tokens=False)
