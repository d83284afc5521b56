"""The dialects of the runtimes that do not use the `tokenizers` library, with their private components.

Each subpackage defines one `DIALECT`. Importing it also registers its components.
"""

from tokviz.engine.config.dialect import DIALECT_OF_FORMAT, Dialect
from tokviz.engine.dialects import llama_cpp, sentencepiece, tiktoken
from tokviz.engine.dialects.transformers import transformers_dialect
from tokviz.formats.json.schema import Format
from tokviz.formats.runtime_key import RuntimeKey

DIALECTS: dict[str, Dialect] = {
    dialect.runtime: dialect
    for dialect in (
        sentencepiece.DIALECT,
        tiktoken.DIALECT,
        tiktoken.MISTRAL_DIALECT,
        llama_cpp.DIALECT,
    )
}
#: transformers builds a pipeline of the `tokenizers` library, so it has the same quirks.
LIBRARY_RUNTIMES = ("tokenizers", "transformers")


def dialect_of(key: RuntimeKey, format: Format) -> Dialect | None:
    """Return the dialect that a pipeline runs in, or None if its runtime is unknown."""
    if key.runtime not in LIBRARY_RUNTIMES:
        return DIALECTS.get(key.runtime)
    dialect = DIALECT_OF_FORMAT[format]
    return dialect if key.runtime == dialect.runtime else transformers_dialect(dialect, key)
