"""Checks whether all the programs that can read a model give the same ids."""

from tokviz.analysis.parity.result import Disagreement, Parity, ParityRow
from tokviz.analysis.parity.run import compare_readings, first_disagreements, parity

__all__ = ["Disagreement", "Parity", "ParityRow", "compare_readings", "first_disagreements", "parity"]
