"""Chooses the view that a notebook shows for each type of result. `Displayable` loads this module."""

from functools import singledispatch

from tokviz.analysis.chat.differences import ChatComparison
from tokviz.analysis.chat.labels import LabelComparison
from tokviz.analysis.chat.result import Chat
from tokviz.analysis.check.findings import Findings
from tokviz.analysis.check.repairs import Repair
from tokviz.analysis.compare.comparison import Comparison
from tokviz.analysis.decode.diagnosis import DecodedDiagnosis
from tokviz.analysis.diagnose.result import Diagnosis
from tokviz.analysis.diff import Diff
from tokviz.analysis.explain.ladder import Ladder
from tokviz.analysis.explain.one_token import OneTokenAnswer
from tokviz.analysis.labels import WordLabels
from tokviz.analysis.parity import Parity
from tokviz.analysis.savings import Savings
from tokviz.analysis.stats.figures import Stats
from tokviz.analysis.verify.result import Verification
from tokviz.analysis.vocabulary.card import Card
from tokviz.analysis.vocabulary.listing import Listing
from tokviz.analysis.vocabulary.overlap import VocabularyComparison
from tokviz.engine.decoding.trace import DecodeTrace
from tokviz.engine.encoding import Encoding
from tokviz.engine.explain import Explanation
from tokviz.engine.trace import Trace
from tokviz.views.chat import view as chat
from tokviz.views.chat.aligned import view as aligned
from tokviz.views.check.view import findings_view, repair_view
from tokviz.views.compare import view as compare
from tokviz.views.core.view import View
from tokviz.views.decode import diagnosis as decoded
from tokviz.views.decode.view import decode_view
from tokviz.views.diagnose import view as diagnose
from tokviz.views.diff import view as diff
from tokviz.views.encode import tokens
from tokviz.views.encode.labels import word_labels_view
from tokviz.views.explain.ladder import ladder_view
from tokviz.views.explain.model import view as model
from tokviz.views.explain.one_token import answer_view
from tokviz.views.parity.view import parity_view
from tokviz.views.savings.view import savings_view
from tokviz.views.stats import view as stats
from tokviz.views.trace import view as trace
from tokviz.views.verify.view import verification_view
from tokviz.views.vocabulary.card import card_view
from tokviz.views.vocabulary.overlap import overlap_view
from tokviz.views.vocabulary.table import table_view


@singledispatch
def to_view(result: object) -> View:
    """Return the view of a result."""
    raise TypeError(f"There is no view of a {type(result).__name__}.")


to_view.register(Card, card_view)
to_view.register(Chat, chat.notebook_view)
to_view.register(ChatComparison, aligned.comparison_view)
to_view.register(LabelComparison, aligned.labels_view)
to_view.register(Comparison, compare.notebook_view)
to_view.register(DecodedDiagnosis, decoded.diagnosis_view)
to_view.register(DecodeTrace, decode_view)
to_view.register(Diagnosis, diagnose.notebook_view)
to_view.register(Diff, diff.notebook_view)
to_view.register(Encoding, tokens.notebook_view)
to_view.register(Explanation, model.notebook_view)
to_view.register(Findings, findings_view)
to_view.register(Ladder, ladder_view)
to_view.register(Listing, table_view)
to_view.register(OneTokenAnswer, answer_view)
to_view.register(Parity, parity_view)
to_view.register(Repair, repair_view)
to_view.register(Savings, savings_view)
to_view.register(Stats, stats.notebook_view)
to_view.register(Trace, trace.notebook_view)
to_view.register(Verification, verification_view)
to_view.register(VocabularyComparison, overlap_view)
to_view.register(WordLabels, word_labels_view)
