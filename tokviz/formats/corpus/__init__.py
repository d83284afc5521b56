"""Corpus files as a stream of rows: text, a column of CSV or TSV, JSON Lines and Parquet."""

from tokviz.formats.corpus.file import FORMATS, Corpus, CorpusPass
from tokviz.formats.corpus.rows import ColumnError, Row

__all__ = ["FORMATS", "ColumnError", "Corpus", "CorpusPass", "Row"]
