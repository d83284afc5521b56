"""The titles of the Learn page's lessons."""

LESSONS = (
    "Why subwords",
    "Bytes and Ġ",
    "BPE",
    "Train BPE",
    "WordPiece",
    "Unigram",
    "Special tokens",
    "Word labels",
    "What a chat model really reads",
)
