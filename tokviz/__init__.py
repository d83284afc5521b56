"""A debugger for tokenizers."""

from tokviz.analysis.check import check, repair
from tokviz.analysis.compare import compare
from tokviz.analysis.diagnose import diagnose, second_opinion
from tokviz.analysis.diff import diff
from tokviz.analysis.ladder import ladder
from tokviz.analysis.one_token import why_not_one_token
from tokviz.analysis.vocabulary import compare_vocabularies, vocabulary
from tokviz.engine.encoding import Encoding
from tokviz.engine.tokenizer import Tokenizer, load
from tokviz.engine.trace import Trace
from tokviz.errors import TokvizError

__all__ = [
    "Encoding",
    "Tokenizer",
    "TokvizError",
    "Trace",
    "check",
    "compare",
    "compare_vocabularies",
    "diagnose",
    "diff",
    "ladder",
    "load",
    "repair",
    "second_opinion",
    "vocabulary",
    "why_not_one_token",
]
