"""Explains why two tokenizers differ: in their files, in their vocabularies, and on a text."""

from tokviz.analysis.diff.blame import Blame, Case
from tokviz.analysis.diff.config import ConfigDifference
from tokviz.analysis.diff.result import Diff, diff

__all__ = ["Blame", "Case", "ConfigDifference", "Diff", "diff"]
