"""Every known cause of a mismatch. Importing a module registers its causes."""

from tokviz.analysis.diagnose.cause import CAUSES
from tokviz.analysis.diagnose.causes import (
    added,
    cutting,
    fitted,
    frame,
    model,
    normalizing,
    spaces,
    text,
    versions,
)

__all__ = [
    "CAUSES",
    "added",
    "cutting",
    "fitted",
    "frame",
    "model",
    "normalizing",
    "spaces",
    "text",
    "versions",
]
