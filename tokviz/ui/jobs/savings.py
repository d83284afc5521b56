"""The job that counts what new tokens save."""

from collections.abc import Iterable, Sequence

from tokviz import limits
from tokviz.analysis.savings import measure_savings, text_rows
from tokviz.formats.corpus import Corpus, CorpusPass, Row
from tokviz.formats.json.schema import Json
from tokviz.ui.session.workspace import Choice
from tokviz.views.core.view import View
from tokviz.views.savings.view import savings_view


def savings(
    base: Choice, tokens: list[Json], corpora: Sequence[Corpus], texts: Sequence[str]
) -> tuple[tuple[str, ...], View]:
    """Return the notices on the corpora, and the view of the savings."""
    rows: list[Iterable[Row]] = [*map(CorpusPass, corpora), text_rows(texts)]
    found = measure_savings(base.tokenizer(), tokens, rows, seconds=limits.MAX_APP_SAVINGS_SECONDS)
    return found.notices, savings_view(found)
