"""The dialect of transformers. Most of its classes run a pipeline of the `tokenizers` library."""

from dataclasses import replace

from tokviz.engine.config.dialect import Dialect
from tokviz.engine.dialects.transformers import ctc, untraced
from tokviz.formats.runtime_key import RuntimeKey

__all__ = ["ctc", "transformers_dialect", "untraced"]


def transformers_dialect(library: Dialect, key: RuntimeKey) -> Dialect:
    """Return the dialect of the `tokenizers` library with the quirks that transformers adds to it."""
    dialect = replace(
        library,
        runtime=key.runtime,
        version=key.runtime_version or "",
        prefixes_pre_split_words=key.prefixes_pre_split_words,
        skips_whisper_prompt=key.skips_whisper_prompt,
    )
    if key.python_class:
        return replace(dialect, strips_separators=True, splits_every_added_token=True, reports_offsets=False)
    return replace(dialect, ignores_empty_pair=True)
