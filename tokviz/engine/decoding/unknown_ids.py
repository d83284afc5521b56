"""Describes the ids that decoding drops because no token has them."""

import warnings
from collections.abc import Iterable

from tokviz.engine.pipeline_parts import PipelineParts
from tokviz.formats.sources.model_info import ModelInfo

_LISTED = 8
#: These programs raise an error for such an id. tokviz drops the id there too, so that the rest can be read.
_REFUSING_RUNTIMES = ("sentencepiece", "tiktoken")


class UnknownIdWarning(UserWarning):
    """`Tokenizer.decode` dropped an id that no token has."""


# tokviz's own callers report these ids in their results.
warnings.filterwarnings("ignore", category=UnknownIdWarning, module=r"tokviz\.")


def unknown_ids(parts: PipelineParts, ids: Iterable[int]) -> list[int]:
    """Return each id that no token has, once, in the order of its first occurrence."""
    return [id for id in dict.fromkeys(ids) if parts.id_to_token(id) is None]


def unknown_id_notice(parts: PipelineParts, info: ModelInfo, ids: Iterable[int]) -> str:
    """Return some sentences on the ids that decoding drops, or "" if it drops none."""
    if not (unknown := unknown_ids(parts, ids)):
        return ""
    runtime = parts.dialect.runtime
    sentences = [
        f"Skipped {_listed(unknown)}, which the vocabulary does not have.",
        f"{runtime} itself raises an error instead." if runtime in _REFUSING_RUNTIMES else "",
        info.spare_rows_note(unknown) or "The ids may come from another tokenizer.",
    ]
    return " ".join(filter(None, sentences))


def _listed(ids: list[int]) -> str:
    more = f" and {len(ids) - _LISTED:,} more" if len(ids) > _LISTED else ""
    return f"{'id' if len(ids) == 1 else 'ids'} {', '.join(map(str, ids[:_LISTED]))}{more}"
