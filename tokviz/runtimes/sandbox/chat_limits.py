"""The limits on chat templates and conversations."""

# Chat templates

#: The length of a chat template.
MAX_TEMPLATE_CHARS = 300_000
#: The number of messages in one conversation.
MAX_CHAT_MESSAGES = 5_000
#: The length of one rendered conversation.
MAX_CHAT_CHARS = 2_000_000
#: The length, as JSON, of the messages that the sandbox receives at one time.
MAX_TEMPLATE_INPUT_CHARS = 80_000_000
#: The memory of one sandbox process. Windows has no limit.
MAX_TEMPLATE_MEMORY_BYTES = 600_000_000
#: The number of templates that run at the same time. They do not count as child processes of the library.
MAX_SANDBOXES = 8
#: The time to search for the chat causes of a mismatch.
MAX_CHAT_DIAGNOSIS_SECONDS = 20.0


def template_seconds(input_chars: int) -> float:
    """Return the CPU time allowed for compiling a template, or for rendering one batch of conversations."""
    return 2 + input_chars / 1_000_000


def template_wait_seconds(input_chars: int) -> float:
    """Return the wait for a sandbox process. It applies if the process cannot stop the template itself."""
    return 10 + input_chars / 200_000


def max_template_output_chars(input_chars: int) -> int:
    """Return the length allowed for the output of one batch of conversations."""
    return 2_000_000 + 10 * input_chars
