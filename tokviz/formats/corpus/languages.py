"""The sample corpus: the same model-written sentences in each language."""

import functools

from tokviz.formats.corpus.file import Corpus
from tokviz.formats.sources.files import read_file
from tokviz.formats.sources.samples import app_folder


@functools.cache
def language_sample() -> tuple[Corpus, ...]:
    """Return one corpus for each language of sample_configs/languages.txt, English first."""
    data = read_file(app_folder() / "sample_configs" / "languages.txt").data
    paragraphs = (block.partition("\n") for block in "\n".join(data.decode().splitlines()).split("\n\n"))
    return tuple(Corpus(name.removeprefix("# "), text.encode()) for name, _, text in paragraphs)
