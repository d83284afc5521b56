"""A debugger for tokenizers."""

from tokviz.analysis.check import check, repair
from tokviz.analysis.compare.comparison import compare
from tokviz.analysis.diagnose import diagnose, second_opinion
from tokviz.analysis.diff import diff
from tokviz.analysis.explain.ladder import ladder
from tokviz.analysis.explain.one_token import why_not_one_token
from tokviz.analysis.stats import stats
from tokviz.analysis.verify import golden_file, verify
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
    "golden_file",
    "ladder",
    "load",
    "repair",
    "second_opinion",
    "stats",
    "verify",
    "vocabulary",
    "why_not_one_token",
]
