"""Read a corpus file as a stream of rows: plain text, CSV, TSV, JSON or Parquet."""

from tokviz.formats.corpus.columns import ColumnError
from tokviz.formats.corpus.file import FORMATS, Corpus, CorpusPass
from tokviz.formats.corpus.rows import Row

__all__ = ["FORMATS", "ColumnError", "Corpus", "CorpusPass", "Row"]
