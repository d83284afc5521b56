"""A debugger for tokenizers."""

from tokviz.analysis.compare import compare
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
    "compare",
    "compare_vocabularies",
    "load",
    "vocabulary",
]
