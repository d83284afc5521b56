"""A debugger for tokenizers.

Each public name is imported on first use, so that `import tokviz` and `tokviz --help` are quick.
"""

import importlib
from typing import TYPE_CHECKING

from tokviz.errors import TokvizError as TokvizError

#: The module of each public name. Type checkers and editors read the imports below instead.
_MODULES = {
    "chat": "analysis.chat",
    "check_response_marker": "analysis.chat",
    "compare_chats": "analysis.chat",
    "compare_labels": "analysis.chat",
    "variable_effects": "analysis.chat",
    "check": "analysis.check",
    "repair": "analysis.check",
    "compare": "analysis.compare.comparison",
    "diagnose_decoded": "analysis.decode.diagnosis",
    "diagnose": "analysis.diagnose",
    "second_opinion": "analysis.diagnose.second_opinion",
    "diff": "analysis.diff",
    "ladder": "analysis.explain.ladder",
    "why_not_one_token": "analysis.explain.one_token",
    "label_words": "analysis.labels",
    "parity": "analysis.parity",
    "savings": "analysis.savings",
    "stats": "analysis.stats",
    "golden_file": "analysis.verify",
    "verify": "analysis.verify",
    "compare_vocabularies": "analysis.vocabulary",
    "vocabulary": "analysis.vocabulary",
    "Encoding": "engine.encoding",
    "Tokenizer": "engine.tokenizer",
    "Trace": "engine.trace",
    "load": "runtimes.load",
}

if TYPE_CHECKING:
    from tokviz.analysis.chat import chat as chat
    from tokviz.analysis.chat import check_response_marker as check_response_marker
    from tokviz.analysis.chat import compare_chats as compare_chats
    from tokviz.analysis.chat import compare_labels as compare_labels
    from tokviz.analysis.chat import variable_effects as variable_effects
    from tokviz.analysis.check import check as check
    from tokviz.analysis.check import repair as repair
    from tokviz.analysis.compare.comparison import compare as compare
    from tokviz.analysis.decode.diagnosis import diagnose_decoded as diagnose_decoded
    from tokviz.analysis.diagnose import diagnose as diagnose
    from tokviz.analysis.diagnose.second_opinion import second_opinion as second_opinion
    from tokviz.analysis.diff import diff as diff
    from tokviz.analysis.explain.ladder import ladder as ladder
    from tokviz.analysis.explain.one_token import why_not_one_token as why_not_one_token
    from tokviz.analysis.labels import label_words as label_words
    from tokviz.analysis.parity import parity as parity
    from tokviz.analysis.savings import savings as savings
    from tokviz.analysis.stats import stats as stats
    from tokviz.analysis.verify import golden_file as golden_file
    from tokviz.analysis.verify import verify as verify
    from tokviz.analysis.vocabulary import compare_vocabularies as compare_vocabularies
    from tokviz.analysis.vocabulary import vocabulary as vocabulary
    from tokviz.engine.encoding import Encoding as Encoding
    from tokviz.engine.tokenizer import Tokenizer as Tokenizer
    from tokviz.engine.trace import Trace as Trace
    from tokviz.runtimes.load import load as load
else:
    # Hidden from type checkers, which would otherwise accept any misspelled name.
    __all__ = sorted(["TokvizError", *_MODULES])

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'tokviz' has no attribute {name!r}")
        globals()[name] = value = getattr(importlib.import_module(f"tokviz.{_MODULES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*__all__, *(name for name in globals() if name.startswith("__"))})
