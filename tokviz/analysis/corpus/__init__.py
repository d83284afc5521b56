"""Tokenizers measured on corpora of any size."""

from tokviz.analysis.corpus.figures import Figures, Line, Stats
from tokviz.analysis.corpus.run import measure, stats

__all__ = ["Figures", "Line", "Stats", "measure", "stats"]
