"""Why ids from elsewhere differ from a tokenizer's own."""

from tokviz.analysis.diagnose.diagnosis import diagnose
from tokviz.analysis.diagnose.result import Change, Clues, Diagnosis, FirstDifference, Hypothesis
from tokviz.analysis.diagnose.second_opinion import Opinion, second_opinion

__all__ = [
    "Change",
    "Clues",
    "Diagnosis",
    "FirstDifference",
    "Hypothesis",
    "Opinion",
    "diagnose",
    "second_opinion",
]
