"""Measures tokenizers on corpora of any size."""

from tokviz.analysis.stats.figures import Figures, Line, Stats
from tokviz.analysis.stats.run import measure, stats

__all__ = ["Figures", "Line", "Stats", "measure", "stats"]
