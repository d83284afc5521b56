"""Every known cause of a mismatch. Importing a module registers its causes."""

# The order of these imports is the last tie-breaker between causes that give the same ids.
# ruff: noqa: I001
from tokviz.analysis.diagnose.cause import CAUSES
from tokviz.analysis.diagnose.causes import added, pre_tokenization, inferred, post_processing, model
from tokviz.analysis.diagnose.causes import normalization, spaces, text, versions

__all__ = [
    "CAUSES",
    "added",
    "inferred",
    "model",
    "normalization",
    "post_processing",
    "pre_tokenization",
    "spaces",
    "text",
    "versions",
]
