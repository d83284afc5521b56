"""Every known cause of a mismatch. A cause is one function with `@cause` in a module of this package."""

from tokviz.analysis.diagnose.cause import Cause
from tokviz.analysis.diagnose.causes import (
    added,
    characters,
    inferred,
    model,
    normalization,
    outside,
    post_processing,
    pre_tokenization,
    spaces,
    steps,
    text,
    versions,
)

#: This order, then the order within a module, is the last tie-breaker between causes that give the same ids.
_MODULES = (
    *(added, pre_tokenization, post_processing, inferred, model, normalization),
    *(text, spaces, characters, steps, versions, outside),
)
CAUSES: dict[str, Cause] = {
    cause.name: cause for module in _MODULES for cause in vars(module).values() if isinstance(cause, Cause)
}
