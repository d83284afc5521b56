"""Every bound on input. docs/limits.md states them for users."""

MAX_FILE_BYTES = 100_000_000
MAX_APP_TEXT_CHARS = 2_000_000
MAX_SEQUENCE_NESTING = 63


def max_pipeline_chars(input_chars: int) -> int:
    """How long a text may grow inside the pipeline. NFKD alone can turn one character into 33 bytes."""
    return 100_000 + 40 * input_chars


def max_padded_tokens(tokens: int) -> int:
    return 1_000_000 + 2 * tokens


def max_overflow_tokens(tokens: int) -> int:
    """How many tokens all overflow windows of one encoding may hold together."""
    return 2_000_000 + 10 * tokens
