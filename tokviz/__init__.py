"""A debugger for tokenizers.

Each public name is imported on first use, so that `import tokviz` and `tokviz --help` are quick.
"""

import importlib
from typing import TYPE_CHECKING

from tokviz.errors import TokvizError

if TYPE_CHECKING:
    from tokviz.analysis.chat import (
        chat,
        check_response_marker,
        compare_chats,
        compare_labels,
        variable_effects,
    )
    from tokviz.analysis.check import check, repair
    from tokviz.analysis.compare.comparison import compare
    from tokviz.analysis.decode.diagnosis import diagnose_decoded
    from tokviz.analysis.diagnose import diagnose
    from tokviz.analysis.diagnose.second_opinion import second_opinion
    from tokviz.analysis.diff import diff
    from tokviz.analysis.explain.ladder import ladder
    from tokviz.analysis.explain.one_token import why_not_one_token
    from tokviz.analysis.labels import label_words
    from tokviz.analysis.parity import parity
    from tokviz.analysis.savings import savings
    from tokviz.analysis.stats import stats
    from tokviz.analysis.verify import golden_file, verify
    from tokviz.analysis.vocabulary import compare_vocabularies, vocabulary
    from tokviz.engine.encoding import Encoding
    from tokviz.engine.tokenizer import Tokenizer
    from tokviz.engine.trace import Trace
    from tokviz.runtimes.load import load
else:
    # Hidden from type checkers, which would otherwise accept any misspelled name.
    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'tokviz' has no attribute {name!r}")
        globals()[name] = value = getattr(importlib.import_module(_MODULES[name]), name)
        return value


def __dir__() -> list[str]:
    return sorted({*__all__, *(name for name in globals() if name.startswith("__"))})


_MODULES = {
    "chat": "tokviz.analysis.chat",
    "check_response_marker": "tokviz.analysis.chat",
    "compare_chats": "tokviz.analysis.chat",
    "compare_labels": "tokviz.analysis.chat",
    "variable_effects": "tokviz.analysis.chat",
    "check": "tokviz.analysis.check",
    "repair": "tokviz.analysis.check",
    "compare": "tokviz.analysis.compare.comparison",
    "diagnose": "tokviz.analysis.diagnose",
    "diagnose_decoded": "tokviz.analysis.decode.diagnosis",
    "second_opinion": "tokviz.analysis.diagnose.second_opinion",
    "diff": "tokviz.analysis.diff",
    "ladder": "tokviz.analysis.explain.ladder",
    "why_not_one_token": "tokviz.analysis.explain.one_token",
    "label_words": "tokviz.analysis.labels",
    "savings": "tokviz.analysis.savings",
    "parity": "tokviz.analysis.parity",
    "stats": "tokviz.analysis.stats",
    "golden_file": "tokviz.analysis.verify",
    "verify": "tokviz.analysis.verify",
    "compare_vocabularies": "tokviz.analysis.vocabulary",
    "vocabulary": "tokviz.analysis.vocabulary",
    "Encoding": "tokviz.engine.encoding",
    "Tokenizer": "tokviz.engine.tokenizer",
    "load": "tokviz.runtimes.load",
    "Trace": "tokviz.engine.trace",
}

__all__ = [
    "Encoding",
    "Tokenizer",
    "TokvizError",
    "Trace",
    "chat",
    "check",
    "check_response_marker",
    "compare",
    "compare_chats",
    "compare_labels",
    "compare_vocabularies",
    "diagnose",
    "diagnose_decoded",
    "diff",
    "golden_file",
    "label_words",
    "ladder",
    "load",
    "parity",
    "repair",
    "savings",
    "second_opinion",
    "stats",
    "variable_effects",
    "verify",
    "vocabulary",
    "why_not_one_token",
]
