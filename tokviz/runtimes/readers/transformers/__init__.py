"""Reads a model's folder as transformers' AutoTokenizer does.

tokviz imitates no tokenizer class. It asks the real class for the pipeline that it built (`ask`), checks that
pipeline against the class's own results (`pipeline`), and lists what the class changed (`changes`).
"""

from dataclasses import replace

from tokviz.formats.sources.bundle import Bundle
from tokviz.formats.sources.document import Document
from tokviz.runtimes.readers.base import Reader
from tokviz.runtimes.readers.transformers.ask import answer_for
from tokviz.runtimes.readers.transformers.files import find_file, folder_of
from tokviz.runtimes.readers.transformers.live import bundle_of
from tokviz.runtimes.readers.transformers.pipeline import document_of


def _read(bundle: Bundle, file: str) -> Document:
    folder = folder_of(bundle, file)
    document = document_of(answer_for(folder), folder)
    return replace(document, notices=folder.notices + document.notices)


_NEEDS = "a vocabulary with its tokenizer_config.json or config.json"
READER = Reader("transformers", _NEEDS, find_file, _read, bundle_of, options=("env",))
