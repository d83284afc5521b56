"""Compare: two tokenizers on one text."""

from tokviz.ui import compare, corpus, diff, overlap
from tokviz.ui.options import encode_options
from tokviz.ui.sections import sections

encode_options(("a", "b"))

# Only the open section runs. One that needs the text is `@live` and draws `editor.text_input()` itself.
sections(
    "compare",
    {
        "Side by side": compare.side_by_side,
        "Why they differ": diff.why_they_differ,
        "Vocabularies": overlap.vocabularies,
        "Corpus": corpus.on_a_corpus,
    },
)
