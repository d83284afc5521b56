"""Compare: two tokenizers on one text."""

from tokviz.ui.pages.compare import diff, overlap, parity, side_by_side, stats
from tokviz.ui.shell.sections import sections
from tokviz.ui.widgets.options import with_options

# Only the open section runs. A section that needs the text draws `editor.text_input()` itself.
sections(
    "compare",
    {
        "Side by side": with_options(side_by_side.side_by_side, ("a", "b")),
        "Why they differ": with_options(diff.why_they_differ, ("a", "b")),
        "Vocabularies": overlap.vocabularies,
        "Corpus": stats.on_a_corpus,
        parity.SECTION: parity.parity,
    },
)
