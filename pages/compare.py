"""Compare: two tokenizers on one text."""

from tokviz.ui.pages.compare import diff, overlap, parity, side_by_side, stats
from tokviz.ui.shell.sections import sections
from tokviz.ui.widgets.options import encode_options

encode_options(("a", "b"))

# Only the open section runs. A section that needs the text draws `editor.text_input()` itself.
sections(
    "compare",
    {
        "Side by side": side_by_side.side_by_side,
        "Why they differ": diff.why_they_differ,
        "Vocabularies": overlap.vocabularies,
        "Corpus": stats.on_a_corpus,
        "Parity": parity.parity,
    },
)
