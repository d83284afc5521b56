"""Finds why the ids from another program differ from a tokenizer's ids.

Each known cause (see `causes`) proposes changes to the tokenizer, the text or the options. The search encodes
again with those changes (a *replay*), and reports the causes that reproduce the given ids exactly.
"""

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
