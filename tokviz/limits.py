"""Every bound on input. docs/reference/limits.md states them for users, under the same headings."""

# Files and the Hub

MAX_FILE_BYTES = 100_000_000
MAX_JSON_DEPTH = 200  # above the deepest Sequence that loads, and well below Python's recursion limit
MAX_SEQUENCE_NESTING = 63
HUB_ANSWER_SECONDS = 8.0


def hub_download_seconds(size_bytes: int) -> float:
    return 60 + size_bytes / 50_000


# Encoding

MAX_CHARSMAP_REPLACEMENT_CHARS = 1_000
MAX_PATTERN_CHARS = 100_000
MAX_PATTERN_NESTING = 64
MAX_PATTERN_CLASSES = 1_000
MAX_PATTERN_SIZE = 200_000  # parts, once counted repeats are written out


def max_pattern_seconds(input_chars: int, matches: int) -> float:
    """The CPU time that one pattern may take, having found this many matches."""
    return 2 + input_chars / 500_000 + matches / 200_000


def max_pipeline_chars(input_chars: int) -> int:
    """How long a text may grow inside the pipeline. NFKD alone can turn one character into 33 bytes."""
    return 100_000 + 40 * input_chars


def max_padded_tokens(tokens: int) -> int:
    return 1_000_000 + 2 * tokens


def max_overflow_tokens(tokens: int) -> int:
    """How many tokens all overflow windows of one encoding may hold together."""
    return 2_000_000 + 10 * tokens


# Searches. Their seconds are CPU time.

MAX_DIAGNOSIS_CHARS = 16_000_000  # what the replays of one diagnosis encode together
MAX_EXHAUSTIVE_DIAGNOSIS_CHARS = 1_500  # past this, only causes that help at the first difference are paired
MAX_GOLDEN_DIAGNOSIS_SECONDS = 60.0
MAX_COUNTEREXAMPLE_SECONDS = 20.0
MAX_SEARCH_CHARS = 1_000
MAX_SEARCH_SECONDS = 3.0  # a regex over one vocabulary

# The real library, in a child process

MAX_CHILDREN = 4
CHILD_QUEUE_SECONDS = 60.0
CHILD_START_SECONDS = {"tokenizers": 30.0, "transformers": 180.0}  # transformers also downloads


def child_seconds(input_chars: int) -> float:
    """How long the real library may take to load a file, or to answer a batch, of this size."""
    return 10 + input_chars / 50_000


def child_memory_bytes(file_chars: int, text_chars: int) -> int:
    """`text_chars` is the most text that the child holds at once. transformers gets twice this."""
    return 1_500_000_000 + 60 * file_chars + 1_000 * text_chars


def child_reply_bytes(message_bytes: int) -> int:
    return 50_000_000 + 100 * message_bytes


# Corpora

MAX_CORPUS_RECORD_CHARS = 10_000_000  # of CSV or JSON Lines; a line of a text file may have any length
MAX_CORPUS_PART_CHARS = 50_000  # a longer row is encoded in parts
MAX_CORPUS_UPLOADS = 20
MAX_CORPUS_UPLOAD_BYTES = 100_000_000  # one visitor's together
MAX_UNPACKED_CORPUS_CHARS = 300_000_000  # of one upload

# The app

MAX_APP_TEXT_CHARS = 2_000_000
MAX_TRAINING_BYTES = 2_000_000
MAX_TRAINING_MERGES = 2_000
MAX_LINK_CHARS = 8_000  # many servers and proxies refuse a longer address
MAX_LINK_BYTES = 200_000  # once unpacked
MAX_LINK_EDITS = 100
MAX_VISITOR_FILES = 16
MAX_VISITOR_BYTES = 120_000_000

# The server's memory: estimates, for all visitors together

MAX_CACHE_BYTES = 1_000_000_000
MAX_RESULT_BYTES = 1_500_000_000
MAX_WORD_CACHE_BYTES = 100_000_000
